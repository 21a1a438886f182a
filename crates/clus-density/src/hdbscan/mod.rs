//! HDBSCAN (Campello, Moulavi and Sander, 2013): single linkage under mutual reachability, condensed to the splits
//! that leave two large sides, from which the most lasting clusters are selected.

mod condensed;
mod model;
mod selection;

use clus_core::{Control, Dissimilarity, Error, Labels, Result};
use clus_hier::Dendrogram;
use clus_index::Index;

pub use self::condensed::{CondensedEdge, CondensedTree};
pub use self::model::HdbscanModel;
pub use self::selection::{Extraction, Selection};

/// The parameters of HDBSCAN. It fits any [`Dissimilarity`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Hdbscan {
    min_samples: Option<usize>,
    alpha: f64,
    extraction: Extraction,
}

/// The costly part of a fit, from which clusters are extracted as often as needed.
#[derive(Debug, Clone, PartialEq)]
pub struct Hierarchy {
    dendrogram: Dendrogram,
    core_distances: Vec<f64>,
    min_samples: usize,
    alpha: f64,
}

/// Flat clusters, and how firmly each item is in its own.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Saved", into = "Saved"))]
pub struct HdbscanFit {
    /// Clusters are numbered by first appearance.
    pub labels: Labels,
    /// From 0 for noise to 1 for the items that stay in their cluster to its end.
    pub probabilities: Vec<f64>,
    /// GLOSH: from 0 at the densest spot of an item's part of the tree towards 1 far from it.
    pub outlier_scores: Vec<f64>,
    /// All the clusters that were candidates.
    pub condensed_tree: CondensedTree,
    /// Labels new items, and can be saved.
    pub model: HdbscanModel,
    /// Gives other clusterings without a refit.
    pub hierarchy: Hierarchy,
    /// The options that gave this one.
    pub extraction: Extraction,
}

impl Hdbscan {
    /// Groups of fewer than `min_cluster_size` items, which is at least 2, are noise.
    pub fn new(min_cluster_size: usize) -> Self {
        Self::with_extraction(Extraction::new(min_cluster_size))
    }

    /// With every option of the extraction.
    pub fn with_extraction(extraction: Extraction) -> Self {
        Self { min_samples: None, alpha: 1.0, extraction }
    }

    /// An item's density is judged by its `min_samples`th nearest item, itself included. The default is the least
    /// cluster size; more calls more items noise.
    pub fn min_samples(self, min_samples: usize) -> Self {
        Self { min_samples: Some(min_samples), ..self }
    }

    /// Mutual reachability is the largest of the two core distances and the distance over `alpha`, as in robust single
    /// linkage (Chaudhuri and Dasgupta, 2010). The default is 1; more joins clusters across wider gaps.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    fn cluster(&self, data: &dyn Dissimilarity, control: &Control) -> Result<HdbscanFit> {
        self.extraction.check()?;
        check_alpha(self.alpha)?;
        let min_samples = self.min_samples.unwrap_or(self.extraction.min_cluster_size.min(data.len()));
        let tree = Index::new_with(data, control)?.robust_spanning_tree(min_samples, self.alpha, control)?;
        let dendrogram = Dendrogram::from_edges(&tree.edges)?;
        Hierarchy { dendrogram, core_distances: tree.core_distances, min_samples, alpha: self.alpha }
            .extract(self.extraction)
    }
}

clus_core::fit_distances!(Hdbscan => HdbscanFit, Hdbscan::cluster);

fn check_alpha(alpha: f64) -> Result<()> {
    if (1e-6..=1e6).contains(&alpha) { Ok(()) } else { Err(Error::parameter("alpha", "between 1e-6 and 1e6", alpha)) }
}

impl Hierarchy {
    /// Single linkage under mutual reachability.
    pub fn dendrogram(&self) -> &Dendrogram {
        &self.dendrogram
    }

    /// Each item's distance to its `min_samples`th nearest item, itself included.
    pub fn core_distances(&self) -> &[f64] {
        &self.core_distances
    }

    /// The `min_samples` of the fit.
    pub fn min_samples(&self) -> usize {
        self.min_samples
    }

    /// Flat clusters under other options, in linear time.
    pub fn extract(self, extraction: Extraction) -> Result<HdbscanFit> {
        extraction.check()?;
        let tree = CondensedTree::new(&self.dendrogram, extraction.min_cluster_size);
        let flat = extraction.flatten(&tree);
        Ok(HdbscanFit {
            model: HdbscanModel::new(&self, &flat.labels, flat.reaches),
            labels: flat.labels,
            probabilities: flat.probabilities,
            outlier_scores: tree.outlier_scores(),
            condensed_tree: tree,
            hierarchy: self,
            extraction,
        })
    }

    /// DBSCAN*: the clusters of cores at `eps`, without borders, that have at least `min_cluster_size` items.
    pub fn cut(&self, eps: f64, min_cluster_size: usize) -> Result<Labels> {
        Error::check_non_negative("eps", eps)?;
        let groups = self.dendrogram.cut_height(eps)?;
        let sizes = groups.sizes();
        Ok(Labels::by_first_appearance(
            groups.clusters().map(|group| group.filter(|&group| sizes[group] >= min_cluster_size)),
            sizes.len(),
        ))
    }
}

/// The rest of a fit follows from these.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Saved {
    dendrogram: Dendrogram,
    core_distances: Vec<f64>,
    min_samples: usize,
    alpha: f64,
    extraction: Extraction,
}

#[cfg(feature = "serde")]
impl From<HdbscanFit> for Saved {
    fn from(HdbscanFit { hierarchy, mut extraction, .. }: HdbscanFit) -> Self {
        let Hierarchy { dendrogram, core_distances, min_samples, alpha } = hierarchy;
        // JSON has no infinity.
        extraction.epsilon = extraction.epsilon.min(f64::MAX);
        Self { dendrogram, core_distances, min_samples, alpha, extraction }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Saved> for HdbscanFit {
    type Error = Error;

    fn try_from(Saved { dendrogram, core_distances, min_samples, alpha, extraction }: Saved) -> Result<Self> {
        Error::check_shape("core distances (one per item)", dendrogram.len(), core_distances.len())
            .and(Error::check_count("min_samples", min_samples, dendrogram.len()))
            .and(check_alpha(alpha))
            .and_then(|()| Hierarchy { dendrogram, core_distances, min_samples, alpha }.extract(extraction))
            .map_err(|cause| Error::Model(cause.to_string()))
    }
}
