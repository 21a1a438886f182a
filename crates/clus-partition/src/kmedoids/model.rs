//! Fitted medoids, and what they say of new items.

use std::ops::Range;

use clus_core::{Control, Error, Labels, Queries, Result};

use crate::closest::Closest;

/// The medoids of a fit. A new item belongs to the nearest, and to the lowest-numbered one on a tie.
///
/// It predicts from [`Queries`] against either all the fitted items or the medoids alone, in order. So a saved model
/// needs only `stored.select(model.medoids())` beside it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unchecked"))]
pub struct KMedoidsModel {
    #[cfg(feature = "serde")]
    format: clus_core::FormatVersion,
    medoids: Vec<usize>,
    items: usize,
}

impl KMedoidsModel {
    /// A model whose medoids, ascending, are among so many items.
    pub fn new(medoids: Vec<usize>, items: usize) -> Result<Self> {
        if !medoids.is_sorted_by(|a, b| a < b) || medoids.last().is_none_or(|&last| last >= items) {
            return Err(Error::Model(format!("it needs one or more medoids, ascending and below {items}")));
        }
        Ok(Self {
            #[cfg(feature = "serde")]
            format: clus_core::FormatVersion,
            medoids,
            items,
        })
    }

    /// The item at the centre of each cluster, ascending.
    pub fn medoids(&self) -> &[usize] {
        &self.medoids
    }

    fn label(&self, queries: &dyn Queries, control: &Control) -> Result<Labels> {
        Ok(self.closest(queries, control)?.labels.iter().map(|&label| label as usize).collect())
    }

    pub(super) fn closest(&self, queries: &dyn Queries, control: &Control) -> Result<Closest> {
        let clusters: Vec<usize> = (0..self.medoids.len()).collect();
        let stored = match queries.stored_len() {
            len if len == clusters.len() => &clusters,
            len => Error::check_shape("stored items", self.items, len).map(|()| &self.medoids)?,
        };
        let block = |medoids: &[usize], new: Range<usize>, out: &mut [f64]| {
            let new: Vec<usize> = new.collect();
            let mut lines = out.chunks_exact_mut(new.len());
            for run in medoids.chunk_by(|a, b| a + 1 == *b) {
                let mut tile = vec![0.0; new.len() * run.len()];
                queries.block(&new, run[0]..run[0] + run.len(), &mut tile)?;
                for (column, line) in (0..run.len()).zip(&mut lines) {
                    line.iter_mut().zip(tile.chunks_exact(run.len())).for_each(|(out, row)| *out = row[column]);
                }
            }
            Ok(())
        };
        Closest::find(stored, queries.len(), &block, control)
    }
}

clus_core::predict_queries!(KMedoidsModel, KMedoidsModel::label);

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    #[serde(rename = "format")]
    _format: clus_core::FormatVersion,
    medoids: Vec<usize>,
    items: usize,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for KMedoidsModel {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self> {
        Self::new(stored.medoids, stored.items)
    }
}
