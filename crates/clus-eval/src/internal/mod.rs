//! Scores that judge labels by the data alone.

mod dbcv;
mod dispersion;
mod silhouette;

use std::collections::BTreeSet;

use clus_core::{Error, Labels, Result};

pub use self::dbcv::{Dbcv, dbcv};
pub(crate) use self::dispersion::Dispersion;
pub use self::dispersion::{calinski_harabasz, davies_bouldin};
pub use self::silhouette::{Silhouette, silhouette};

/// The rows that are not noise, cluster after cluster. Clusters with no row are left out.
pub(crate) struct Groups {
    /// The labels, numbered without gaps.
    pub clusters: Labels,
    pub rows: Vec<usize>,
    /// Where each cluster starts among the rows, and where the last one ends.
    pub bounds: Vec<usize>,
}

impl Groups {
    pub fn new(labels: &Labels, len: usize) -> Result<Self> {
        Error::check_shape("labels (one per row)", len, labels.len())?;
        let clusters = numbered(labels);
        let mut bounds = vec![0];
        bounds.extend(clusters.sizes().into_iter().scan(0, |end, size| Some(*end + size).inspect(|&sum| *end = sum)));
        let (mut rows, mut next) = (vec![0; bounds[bounds.len() - 1]], bounds.clone());
        for (row, cluster) in clusters.clusters().enumerate() {
            if let Some(cluster) = cluster {
                rows[next[cluster]] = row;
                next[cluster] += 1;
            }
        }
        Ok(Self { clusters, rows, bounds })
    }

    /// Like [`new`](Self::new), for a `score` that compares the spread within clusters to that between them.
    pub fn to_compare(labels: &Labels, len: usize, score: &str) -> Result<Self> {
        let groups = Self::new(labels, len)?;
        match groups.count() {
            found @ ..2 => Err(Error::Data(format!("{score} needs at least 2 clusters, but the labels have {found}"))),
            found if found == groups.rows.len() => {
                Err(Error::Data(format!("{score} needs a cluster of 2 or more rows, but each row is alone in its own")))
            }
            _ => Ok(groups),
        }
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn members(&self, cluster: usize) -> &[usize] {
        &self.rows[self.bounds[cluster]..self.bounds[cluster + 1]]
    }
}

/// The labels in the same order, without the numbers that no row has.
fn numbered(labels: &Labels) -> Labels {
    if labels.cluster_count() <= labels.len() && !labels.sizes().contains(&0) {
        return labels.clone();
    }
    let used: Vec<_> = BTreeSet::from_iter(labels.clusters().flatten()).into_iter().collect();
    labels.clusters().map(|cluster| used.binary_search(&cluster?).ok()).collect()
}
