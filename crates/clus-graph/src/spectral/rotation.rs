//! Labels without k-means. The rows of well-parted clusters point in orthogonal directions, so a rotation puts each
//! cluster on an axis. Matrices here have a column for each node.

use clus_core::{Control, Error, Labels, Points, Result, generator};
use nalgebra::DMatrix;
use rand::RngExt;

/// Runs one of the methods below, whose products and factorisations cannot poll.
pub(super) fn label(
    places: &Points<'_, f64>,
    control: &Control,
    method: impl FnOnce(DMatrix<f64>, &Control) -> Result<Labels> + Send + 'static,
) -> Result<Labels> {
    let (nodes, inner) = (DMatrix::from_column_slice(places.dims(), places.len(), places.values()), control.silent());
    control.run_aside(nodes.len() as f64 * nodes.nrows() as f64, move || method(nodes, &inner))
}

/// Takes the axes from the nodes that a QR factorisation with column pivoting would choose.
pub(super) fn pivoted_qr(nodes: DMatrix<f64>, control: &Control) -> Result<Labels> {
    // nalgebra's own pivots by the largest entry, and the method needs the longest column.
    let (mut rest, mut pivots) = (nodes.clone(), Vec::new());
    for _ in 0..nodes.nrows() {
        control.check()?;
        let pivot = first_largest(rest.column_iter().map(|column| column.norm_squared()));
        if let Some(axis) = rest.column(pivot).try_normalize(0.0) {
            let along = rest.tr_mul(&axis);
            rest.ger(-1.0, &axis, &along, 1.0);
        }
        pivots.push(pivot);
    }
    let turned = nearest_rotation(nodes.select_columns(&pivots))?.transpose() * nodes;
    Ok(turned.column_iter().map(|node| first_largest(node.iter().map(|value| value.abs()))).collect())
}

/// Alternates between giving each direction its nearest axis, and turning the axes towards their directions.
pub(super) fn discretize(mut nodes: DMatrix<f64>, seed: u64, control: &Control) -> Result<Labels> {
    const MOST_ROUNDS: usize = 30;
    let (dims, len) = nodes.shape();
    for mut coordinate in nodes.row_iter_mut() {
        coordinate.try_normalize_mut(0.0);
    }
    for mut node in nodes.column_iter_mut() {
        node.try_normalize_mut(0.0);
    }

    // The first axes are directions as near to orthogonal as can be found. A node at the origin has none.
    let mut overlaps: Vec<_> =
        nodes.column_iter().map(|node| if node.amax() > 0.0 { 0.0 } else { f64::INFINITY }).collect();
    let (mut axes, mut next) = (DMatrix::zeros(dims, dims), generator(seed, 0).random_range(0..len));
    next = (next..len).chain(0..next).find(|&node| overlaps[node] == 0.0).unwrap_or(next);
    for mut axis in axes.column_iter_mut() {
        control.check()?;
        axis.copy_from(&nodes.column(next));
        overlaps.iter_mut().zip(&nodes.tr_mul(&axis)).for_each(|(overlap, along)| *overlap += along.abs());
        next = first_largest(overlaps.iter().map(|overlap| -overlap));
    }

    let mut labels = Vec::new();
    for _ in 0..MOST_ROUNDS {
        control.check()?;
        let nearest: Vec<_> =
            (axes.transpose() * &nodes).column_iter().map(|node| first_largest(node.iter().copied())).collect();
        if nearest == labels {
            break;
        }
        labels = nearest;
        let mut sums = DMatrix::zeros(dims, dims);
        nodes.column_iter().zip(&labels).for_each(|(node, &label)| sums.column_mut(label).axpy(1.0, &node, 1.0));
        axes = nearest_rotation(sums)?;
    }
    Ok(labels.into_iter().collect())
}

/// The orthogonal factor of the polar decomposition.
fn nearest_rotation(matrix: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let most_steps = 100 * matrix.nrows();
    let factors = matrix.try_svd(true, true, 5.0 * f64::EPSILON, most_steps).and_then(|svd| Some(svd.u? * svd.v_t?));
    factors.ok_or_else(|| Error::Data("no rotation of the embedding was found; assign the labels by k-means".into()))
}

fn first_largest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best }).0
}
