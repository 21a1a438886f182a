use std::ops::Deref;

use crate::{Error, Result};

/// The label of a row that belongs to no cluster.
pub const NOISE: i32 = -1;

/// One cluster number per row, counting from 0, with [`NOISE`] for rows in no cluster.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Vec<i32>"))]
pub struct Labels(Vec<i32>);

impl Labels {
    /// Numbers the groups by first appearance. Each group is below `group_count`, and `None` is noise.
    pub fn by_first_appearance(groups: impl IntoIterator<Item = Option<usize>>, group_count: usize) -> Self {
        let (mut numbers, mut next) = (vec![NOISE; group_count], 0);
        let mut number = |group: usize| {
            if numbers[group] == NOISE {
                numbers[group] = next;
                next += 1;
            }
            numbers[group]
        };
        Self(groups.into_iter().map(|group| group.map_or(NOISE, &mut number)).collect())
    }

    /// One more than the highest label.
    pub fn cluster_count(&self) -> usize {
        self.0.iter().max().map_or(0, |&highest| (i64::from(highest) + 1) as usize)
    }

    /// The number of rows in no cluster.
    pub fn noise_count(&self) -> usize {
        self.0.iter().filter(|&&label| label == NOISE).count()
    }

    /// The cluster of one row, or `None` for noise. Panics if there is no such row.
    pub fn cluster(&self, row: usize) -> Option<usize> {
        usize::try_from(self.0[row]).ok()
    }

    /// The cluster of each row, with `None` for noise.
    pub fn clusters(&self) -> impl ExactSizeIterator<Item = Option<usize>> + '_ {
        self.0.iter().map(|&label| usize::try_from(label).ok())
    }

    /// The number of rows in each cluster.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.cluster_count()];
        self.clusters().flatten().for_each(|cluster| sizes[cluster] += 1);
        sizes
    }

    /// The rows of each cluster, ascending.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.cluster_count()];
        for (row, cluster) in self.clusters().enumerate() {
            if let Some(cluster) = cluster {
                members[cluster].push(row);
            }
        }
        members
    }

    /// The labels of the given rows, in the given order. Panics if one does not exist.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(rows.iter().map(|&row| self.0[row]).collect())
    }

    /// The labels as plain numbers.
    pub fn into_vec(self) -> Vec<i32> {
        self.0
    }
}

impl Deref for Labels {
    type Target = [i32];

    fn deref(&self) -> &[i32] {
        &self.0
    }
}

impl FromIterator<usize> for Labels {
    fn from_iter<I: IntoIterator<Item = usize>>(clusters: I) -> Self {
        clusters.into_iter().map(Some).collect()
    }
}

impl FromIterator<Option<usize>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<usize>>>(clusters: I) -> Self {
        Self(clusters.into_iter().map(|cluster| cluster.map_or(NOISE, |cluster| cluster as i32)).collect())
    }
}

impl TryFrom<Vec<i32>> for Labels {
    type Error = Error;

    fn try_from(labels: Vec<i32>) -> Result<Self> {
        match labels.iter().position(|&label| label < NOISE) {
            Some(row) => Err(Error::row(row, format!("has the label {}; labels are -1 or above", labels[row]))),
            None => Ok(Self(labels)),
        }
    }
}
