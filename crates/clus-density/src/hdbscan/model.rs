//! Labelling new items without changing the tree.

use clus_core::{Control, Error, Labels, NOISE, Queries, Result};
use clus_index::Index;

use super::Hierarchy;

/// Labels queries that are measured against the fitted items.
///
/// A query joins the cluster of the item that it has the least mutual reachability with, among its 2 × `min_samples`
/// nearest, if the cluster exists at that distance. A fitted item gets its own label back.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Parts", into = "Parts"))]
pub struct HdbscanModel(Parts);

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Parts {
    #[cfg(feature = "serde")]
    format: clus_core::FormatVersion,
    min_samples: usize,
    alpha: f64,
    core_distances: Vec<f64>,
    labels: Labels,
    /// Per cluster: the largest mutual reachability at which an item is in it.
    reaches: Vec<f64>,
}

impl HdbscanModel {
    pub(super) fn new(hierarchy: &Hierarchy, labels: &Labels, reaches: Vec<f64>) -> Self {
        Self(Parts {
            #[cfg(feature = "serde")]
            format: clus_core::FormatVersion,
            min_samples: hierarchy.min_samples,
            alpha: hierarchy.alpha,
            core_distances: hierarchy.core_distances.clone(),
            labels: labels.clone(),
            reaches,
        })
    }

    fn label(&self, queries: &dyn Queries, control: &Control) -> Result<Labels> {
        let Parts { min_samples, alpha, core_distances, labels, reaches, .. } = &self.0;
        Error::check_shape("stored items behind the queries", labels.len(), queries.stored_len())?;
        let index = Index::behind(queries, control)?;
        let (search, curve) = (index.search(queries)?, index.curve());
        let k = labels.len().min(2 * min_samples);
        let runs = search.for_shortlists(
            k,
            f64::INFINITY,
            control,
            |_| Vec::new(),
            |found, _, list| {
                // A copy of a fitted item takes its core distance, which alpha may have rounded.
                let is_copy = list[0].key() == 0.0;
                let core =
                    if is_copy { core_distances[list[0].row()] } else { curve.distance(list[min_samples - 1].key()) };
                let mutual = list.iter().map(|near| {
                    ((curve.distance(near.key()) / alpha).max(core).max(core_distances[near.row()]), near.row())
                });
                let best = mutual.min_by(|a, b| a.0.total_cmp(&b.0));
                let cluster = best
                    .and_then(|(distance, row)| labels.cluster(row).filter(|&cluster| distance <= reaches[cluster]));
                found.push(cluster.map_or(NOISE, |cluster| cluster as i32));
            },
        )?;
        search.by_query(&runs.concat()).try_into()
    }
}

clus_core::predict_queries!(HdbscanModel, HdbscanModel::label);

#[cfg(feature = "serde")]
impl From<HdbscanModel> for Parts {
    fn from(model: HdbscanModel) -> Self {
        model.0
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Parts> for HdbscanModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let check = || {
            Error::check_count("min_samples", parts.min_samples, parts.labels.len())?;
            super::check_alpha(parts.alpha)?;
            Error::check_shape("core distances", parts.labels.len(), parts.core_distances.len())?;
            Error::check_shape("reaches", parts.labels.cluster_count(), parts.reaches.len())?;
            parts
                .core_distances
                .iter()
                .chain(&parts.reaches)
                .try_for_each(|&value| Error::check_non_negative("a distance", value))
        };
        check().map_err(|cause| Error::Model(cause.to_string()))?;
        Ok(Self(parts))
    }
}
