//! The forms of covariance, and their factors.
//!
//! The factor of a covariance Σ is the upper triangular U with U Uᵀ = Σ⁻¹, so a deviation times U is white. The
//! factor of a variance is one over its root.

use clus_core::threads::OnThreads;
use nalgebra::DMatrix;

/// About the work that is worth a thread.
const THREAD_STEPS: usize = 1 << 17;

/// The form of the components' covariances. Matrices are stored row after row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Covariance {
    /// A matrix for each component.
    #[default]
    Full,
    /// One matrix that all components share.
    Tied,
    /// A variance for each component and column.
    Diagonal,
    /// One variance for each component.
    Spherical,
}

impl Covariance {
    pub(crate) fn has_matrices(self) -> bool {
        matches!(self, Self::Full | Self::Tied)
    }

    /// The side of each matrix, where a lone variance is a matrix of side 1.
    pub(crate) fn side(self, dims: usize) -> usize {
        if self.has_matrices() { dims } else { 1 }
    }

    /// The number of such matrices.
    pub(crate) fn count(self, components: usize, dims: usize) -> usize {
        match self {
            Self::Full | Self::Spherical => components,
            Self::Tied => 1,
            Self::Diagonal => components * dims,
        }
    }
}

/// The factors of covariance matrices, if all are positive definite.
pub(crate) fn factors(covariances: &[f64], side: usize) -> Option<Vec<f64>> {
    let inverse_root = |matrix: DMatrix<f64>| inverse_of_lower(&matrix.cholesky()?.unpack());
    map_matrices(covariances, side, |variance| 1.0 / variance.sqrt(), inverse_root)
}

/// The inverses of matrices, if all are positive definite.
pub(crate) fn inverses(matrices: &[f64], side: usize) -> Option<Vec<f64>> {
    map_matrices(matrices, side, f64::recip, |matrix| Some(matrix.cholesky()?.inverse()))
}

/// The covariances that have these factors.
pub(crate) fn covariances(factors: &[f64], side: usize) -> Option<Vec<f64>> {
    let square = |factor: DMatrix<f64>| inverse_of_lower(&factor).map(|root| &root * root.transpose());
    map_matrices(factors, side, |factor| factor.recip().powi(2), square)
}

/// Whether each matrix equals its transpose, but for rounding in single precision.
pub(crate) fn are_symmetric(matrices: &[f64], side: usize) -> bool {
    matrices.chunks(side * side).all(|matrix| {
        let at = |row: usize, column: usize| matrix[row * side + column];
        let agree = |i, j| (at(i, j) - at(j, i)).abs() <= 1e-4 * at(i, i).abs().sqrt() * at(j, j).abs().sqrt();
        (0..side).all(|row| (0..row).all(|column| agree(row, column)))
    })
}

fn inverse_of_lower(lower: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    // A column of the inverse is 0 above the diagonal, which spares two thirds of the work.
    let mut inverse = DMatrix::identity(lower.nrows(), lower.nrows());
    let mut solve =
        |at: usize| lower.view_range(at.., at..).solve_lower_triangular_mut(&mut inverse.view_range_mut(at.., at));
    (0..lower.nrows()).all(&mut solve).then_some(inverse)
}

/// Maps each matrix, and refuses results that are not finite. nalgebra stores columns, so it sees the transposes.
fn map_matrices(
    values: &[f64],
    side: usize,
    scalar: impl Fn(f64) -> f64,
    matrix: impl Fn(DMatrix<f64>) -> Option<DMatrix<f64>> + Sync,
) -> Option<Vec<f64>> {
    let image = |values: &[f64]| Some(Vec::from(matrix(DMatrix::from_column_slice(side, side, values))?.data));
    let images = match side {
        1 => values.iter().map(|&value| scalar(value)).collect(),
        _ => {
            let runs = values.chunks((1 + THREAD_STEPS / side.pow(3)) * side * side);
            let images = runs.par_map(|run| run.chunks(side * side).map(image).collect::<Option<Vec<_>>>());
            images.into_iter().collect::<Option<Vec<_>>>()?.concat().concat()
        }
    };
    values.iter().chain(&images).all(|value| value.is_finite()).then_some(images)
}
