//! The scores that compare the spread round each cluster's mean with the distances between the means.

use clus_core::{AnyPoints, Control, Labels, Points, Real, Result, with_points};
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;
use rayon::prelude::*;

use super::Groups;

/// The rows of a cluster that one thread takes at a time.
const RUN: usize = 4096;

/// The Calinski-Harabasz index: the variance between the clusters over that within them. Higher is better. Noise
/// takes no part. If no cluster has any spread the ratio is undefined, and it is 1 by scikit-learn's convention.
pub fn calinski_harabasz<F: Real>(points: &Points<'_, F>, labels: &Labels) -> Result<f64> {
    let groups = Groups::to_compare(labels, points.len(), "the Calinski-Harabasz index")?;
    let dispersion = Dispersion::new(&points.erased(), &groups);
    let (within, clusters, rows) = (dispersion.within(), groups.count() as f64, groups.rows.len() as f64);
    Ok(if within > 0.0 { dispersion.between() * (rows - clusters) / (within * (clusters - 1.0)) } else { 1.0 })
}

/// The Davies-Bouldin index: the mean over the clusters of the worst ratio of two clusters' radii to the distance
/// between their means. Lower is better. Noise takes no part, nor does a pair of clusters with the same mean.
pub fn davies_bouldin<F: Real>(points: &Points<'_, F>, labels: &Labels, control: &Control) -> Result<f64> {
    let groups = Groups::to_compare(labels, points.len(), "the Davies-Bouldin index")?;
    Dispersion::new(&points.erased(), &groups).mean_worst_ratio(control)
}

/// The clusters' means and spreads, in a `unit` near the largest coordinate, so that no square overflows or vanishes.
pub(crate) struct Dispersion {
    pub unit: f64,
    pub clusters: Vec<Cluster>,
}

pub(crate) struct Cluster {
    pub size: f64,
    mean: Vec<f64>,
    /// The sum of the squared distances to the mean.
    squares: f64,
    /// The mean distance to the mean.
    radius: f64,
}

impl Dispersion {
    pub fn new(points: &AnyPoints<'_>, groups: &Groups) -> Self {
        // A power of two divides without rounding.
        let unit = with_points!(points, points => points.magnitude()).log2().floor().clamp(-1000.0, 1000.0).exp2();
        let cluster = |at| with_points!(points, points => Cluster::new(points, groups.members(at), unit.recip()));
        Self { unit, clusters: (0..groups.count()).into_par_iter().map(cluster).collect() }
    }

    /// The sum of the squared distances from the rows to their clusters' means.
    pub fn within(&self) -> f64 {
        self.clusters.iter().map(|cluster| cluster.squares).sum()
    }

    fn between(&self) -> f64 {
        let of_column = |column: usize| {
            let mut moments = clus_core::Moments::default();
            self.clusters.iter().for_each(|cluster| moments.add(cluster.mean[column], cluster.size));
            moments.squares
        };
        (0..self.clusters[0].mean.len()).map(of_column).sum()
    }

    fn mean_worst_ratio(&self, control: &Control) -> Result<f64> {
        let worst_ratio = |cluster: &Cluster| {
            let mut worst = 0.0_f64;
            vectorized!(simd => for other in &self.clusters {
                let apart = squared_distance(simd, &cluster.mean, &other.mean).sqrt();
                worst = if apart > 0.0 { worst.max((cluster.radius + other.radius) / apart) } else { worst };
            });
            control.check().map(|()| worst)
        };
        let ratios = self.clusters.par_iter().with_min_len(64).map(worst_ratio).collect::<Result<Vec<_>>>()?;
        Ok(ratios.iter().sum::<f64>() / ratios.len() as f64)
    }
}

impl Cluster {
    fn new<F: Real>(points: &Points<'_, F>, rows: &[usize], factor: f64) -> Self {
        let (size, scaled) = (rows.len() as f64, |row: usize| points.row(row).iter().map(|x| x.to_f64() * factor));
        // Sums of deviations from one member keep their digits far from the origin.
        let mut mean: Vec<_> = scaled(rows[0]).collect();
        let shift = |run: &[usize]| {
            let mut sums = vec![0.0; mean.len()];
            for &row in run {
                sums.iter_mut().zip(scaled(row).zip(&mean)).for_each(|(sum, (value, origin))| *sum += value - origin);
            }
            sums
        };
        for sums in rows.par_chunks(RUN).map(shift).collect::<Vec<_>>() {
            mean.iter_mut().zip(sums).for_each(|(mean, sum)| *mean += sum / size);
        }
        let spread = |run: &[usize]| {
            let square = |&row: &usize| scaled(row).zip(&mean).map(|(value, mean)| (value - mean).powi(2)).sum::<f64>();
            run.iter().map(square).fold((0.0, 0.0), |sums, square| (sums.0 + square, sums.1 + square.sqrt()))
        };
        let spreads: Vec<_> = rows.par_chunks(RUN).map(spread).collect();
        let radius = spreads.iter().map(|sums| sums.1).sum::<f64>() / size;
        Self { size, mean, squares: spreads.iter().map(|sums| sums.0).sum(), radius }
    }
}
