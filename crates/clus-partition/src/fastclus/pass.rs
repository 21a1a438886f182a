//! One pass over the rows: their labels, and the moments of each cluster. Blocks are summed in order.

use clus_core::threads::{self, OnThreads};
use clus_core::{Control, Labels, Moments, Points, Result};

use super::least::{midrange, weighted_median};
use super::{FastClusModel, Least, Observations};

/// One variable in one cluster.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    /// The frequency of the rows that have it.
    pub count: f64,
    pub moments: Moments,
}

impl Cell {
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.moments.merge(&other.moments);
    }
}

#[derive(Clone)]
pub(super) struct Cluster {
    pub frequency: f64,
    pub max_distance: f64,
    pub cells: Vec<Cell>,
    /// The weighted sum of the rows' keys.
    loss: f64,
}

pub(super) struct Pass {
    pub labels: Labels,
    pub distances: Vec<f64>,
    pub clusters: Vec<Cluster>,
    /// The typical deviation of a value from its seed, or under [`Least::Largest`] the largest.
    pub criterion: f64,
}

impl Pass {
    pub fn new(rows: &Observations<'_>, model: &FastClusModel, control: &Control) -> Result<Self> {
        let (labels, distances) = model.assign(rows, control)?;
        let empty =
            Cluster { frequency: 0.0, max_distance: f64::NAN, cells: vec![Cell::default(); rows.dims()], loss: 0.0 };
        let mut clusters = vec![empty; model.seeds.len()];
        // With 32 rows to a cluster, a block's sums stay small beside its rows.
        let block_rows = (32 * clusters.len()).max(8192);
        let of_block = |first: usize| {
            let mut clusters = clusters.clone();
            for at in (first..rows.len().min(first + block_rows)).filter(|&at| rows.mass(at) > 0.0) {
                let Some(label) = labels.cluster(at) else { continue };
                let (cluster, count, mass) = (&mut clusters[label], rows.frequency(at), rows.mass(at));
                cluster.frequency += count;
                cluster.max_distance = cluster.max_distance.max(distances[at]);
                cluster.loss += mass * model.least.key(rows.row(at), model.seeds.row(label));
                for (cell, &value) in cluster.cells.iter_mut().zip(rows.row(at)).filter(|(_, value)| !value.is_nan()) {
                    cell.count += count;
                    cell.moments.add(value, mass);
                }
            }
            control.check().map(|()| clusters)
        };
        for block in (0..rows.len()).step_by(block_rows).par_try_map(of_block)? {
            for (cluster, part) in clusters.iter_mut().zip(block) {
                cluster.frequency += part.frequency;
                cluster.max_distance = cluster.max_distance.max(part.max_distance);
                cluster.loss += part.loss;
                cluster.cells.iter_mut().zip(&part.cells).for_each(|(cell, part)| cell.merge(part));
            }
        }
        let mass: f64 = clusters.iter().flat_map(|cluster| &cluster.cells).map(|cell| cell.moments.weight).sum();
        let criterion = match model.least {
            Least::Largest => clusters.iter().map(|cluster| cluster.max_distance).fold(f64::NAN, f64::max),
            least => least.root(clusters.iter().map(|cluster| cluster.loss).sum::<f64>() / mass),
        };
        Ok(Self { labels, distances, clusters, criterion })
    }

    /// The centre of each cluster. Where a cluster has no value of a variable, its seed's stands.
    pub fn centres(&self, rows: &Observations<'_>, model: &FastClusModel) -> Result<Points<'static, f64>> {
        let members = if model.least == Least::Squares { Vec::new() } else { self.labels.members() };
        let values = |cluster: usize, column: usize| -> Vec<(f64, f64)> {
            let values = members.get(cluster).into_iter().flatten().map(|&at| (rows.row(at)[column], rows.mass(at)));
            values.filter(|&(value, mass)| mass > 0.0 && !value.is_nan()).collect()
        };
        let centre = |at: usize| {
            let (cluster, column) = (at / rows.dims(), at % rows.dims());
            let moments = self.clusters[cluster].cells[column].moments;
            match model.least {
                Least::Absolute => weighted_median(&mut values(cluster, column)),
                Least::Squares => (moments.weight > 0.0).then_some(moments.mean),
                Least::Largest => midrange(&values(cluster, column)),
            }
            .unwrap_or(model.seeds.values()[at])
        };
        let run = if members.is_empty() { 1 << 16 } else { 1 };
        Points::from_vec(threads::tabulate(model.seeds.values().len(), run, centre), rows.dims())
    }
}
