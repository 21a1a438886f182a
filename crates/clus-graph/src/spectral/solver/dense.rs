//! The small dense steps.

use std::ops::Range;

use clus_core::{Error, Result};
use nalgebra::{DMatrix, DVector};

use super::{Eigenpairs, Laplacian};

/// Solves a small graph outright, in the symmetric form I − D^-½ W D^-½.
pub(super) fn lowest(laplacian: &Laplacian, components: &[Range<usize>], wanted: usize) -> Result<Eigenpairs> {
    let roots: Vec<_> = laplacian.masses.iter().map(|mass| mass.sqrt()).collect();
    let mut matrix = laplacian.to_dense(0.0).map_with_location(|a, b, value| value / roots[a] / roots[b]);
    // No eigenvalue is above 2, so lifting the known vectors to 3 puts them last.
    for component in components {
        let known = DVector::from_column_slice(&roots[component.clone()]).normalize();
        matrix.view_range_mut(component.clone(), component.clone()).ger(3.0, &known, &known, 1.0);
    }
    let (mut values, vectors) = ascending_eigenpairs(matrix)?;
    values.truncate(wanted);
    let unscaled = |at| vectors.column(at).iter().zip(&roots).map(|(value, root)| value / root).collect();
    Ok(Eigenpairs { values, vectors: (0..wanted).map(unscaled).collect(), rounds: 0, converged: true })
}

/// Of a symmetric matrix with entries of about 1 or less.
pub(super) fn ascending_eigenpairs(matrix: DMatrix<f64>) -> Result<(Vec<f64>, DMatrix<f64>)> {
    let order = matrix.nrows();
    let failed = || Error::Data("the eigensolver broke down; the weights may span too many orders of magnitude".into());
    let is_usable = order > 0 && matrix.iter().all(|value| value.is_finite());
    let pairs =
        is_usable.then(|| matrix.try_symmetric_eigen(f64::EPSILON, 100 * order)).flatten().ok_or_else(failed)?;
    let mut ranking: Vec<_> = (0..order).collect();
    ranking.sort_by(|&a, &b| pairs.eigenvalues[a].total_cmp(&pairs.eigenvalues[b]));
    Ok((ranking.iter().map(|&at| pairs.eigenvalues[at]).collect(), pairs.eigenvectors.select_columns(&ranking)))
}

/// Gram–Schmidt on vectors known by their inner products (the upper triangle of `gram`). Column j of the result
/// combines the first j + 1 into a unit vector that is orthogonal to the earlier ones.
///
/// It is zero if the squared length of what vector j adds is not above `least` of its own squared length.
pub(super) fn orthonormalising(gram: &DMatrix<f64>, least: impl Fn(f64) -> f64) -> DMatrix<f64> {
    let mut result = DMatrix::zeros(gram.nrows(), gram.nrows());
    for at in 0..gram.nrows() {
        let earlier = result.view((0, 0), (at, at));
        let along = earlier.tr_mul(&gram.view_range(..at, at));
        let added = gram[(at, at)] - along.norm_squared();
        if added > least(gram[(at, at)]) {
            let combination = (earlier * along).push(-1.0) / -added.sqrt();
            result.view_range_mut(..at + 1, at).copy_from(&combination);
        }
    }
    result
}
