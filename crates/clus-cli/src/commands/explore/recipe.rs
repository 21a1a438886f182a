//! The clusterings that explore tries. Each is also a command, which gives the same labels.

use std::sync::Arc;

use clus::density::{Extraction, Hdbscan, Hierarchy, Selection};
use clus::graph::{Graph, Spectral};
use clus::hier::{Agglomerative, Dendrogram, Linkage};
use clus::mixture::GaussianMixture;
use clus::partition::{KMeans, KMedoids, MedoidMethod};
use clus::{Control, Error, Fit, Labels, Predict, Result};

use super::view::Rows;

/// The most clusters that any method may find, and that the costlier ones are asked for.
pub const MOST_CLUSTERS: usize = 60;
const FEW_CLUSTERS: usize = 10;
const RESTARTS: usize = 3;
const NEIGHBOURS: usize = 10;
/// From following every thread to smoothing over noise.
const MIN_SAMPLES: [usize; 3] = [2, 5, 15];
/// A full covariance needs many rows for each column, and time that is quadratic in the columns.
const MOST_MIXTURE_DIMS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Recipe {
    KMeans(usize),
    Medoids(usize),
    Tree(Linkage, usize),
    Mixture(usize),
    Spectral(usize),
    Density { min_samples: usize, min_cluster_size: usize, selection: Selection },
}

impl Recipe {
    /// Those that suit the rows, simplest first. Recipes that share a tree or a graph are next to each other.
    pub fn suiting(rows: &Rows<'_>) -> Vec<Self> {
        let (len, has_points) = (rows.len(), rows.points.is_some());
        let most = len.isqrt().min(MOST_CLUSTERS);
        let (many, few) = (2..=most, 2..=most.min(FEW_CLUSTERS));
        let mut recipes: Vec<_> = match has_points {
            true => many.clone().map(Self::KMeans).chain(many.clone().map(|k| Self::Tree(Linkage::Ward, k))).collect(),
            false => few.clone().map(Self::Medoids).collect(),
        };
        recipes.extend(many.map(|k| Self::Tree(Linkage::Average, k)));
        let has_room = |k: &usize| has_points && rows.dims <= MOST_MIXTURE_DIMS && 3 * k * rows.dims <= len;
        recipes.extend(few.clone().filter(has_room).map(Self::Mixture));
        recipes.extend(few.filter(|k| k * (NEIGHBOURS + 1) <= len).map(Self::Spectral));
        for min_samples in MIN_SAMPLES.into_iter().filter(|min_samples| 3 * min_samples <= len) {
            let sizes = std::iter::successors(Some(5), |size| Some(2 * size)).take_while(|size| 2 * size <= len);
            recipes.extend(sizes.flat_map(|size| Self::densities(min_samples, size)));
        }
        recipes
    }

    fn densities(min_samples: usize, min_cluster_size: usize) -> [Self; 2] {
        [Selection::ExcessOfMass, Selection::Leaf].map(|selection| Self::Density {
            min_samples,
            min_cluster_size,
            selection,
        })
    }

    /// What to try on `growth` times the rows that this recipe did well on.
    pub fn grown(self, growth: f64) -> Vec<Self> {
        let grow = |count: usize, factor: f64| (count as f64 * factor).round() as usize;
        match self {
            // More rows bring more outliers, which take clusters of their own.
            Self::Tree(Linkage::Average, k) => (k..2 * k).map(|k| Self::Tree(Linkage::Average, k)).collect(),
            Self::Density { min_samples, min_cluster_size, .. } => {
                let min_samples = grow(min_samples, growth.sqrt()).min(2 * MIN_SAMPLES[2]);
                let sizes = [1.0, 0.5, 2.0, 4.0].map(|factor| grow(min_cluster_size, factor * growth));
                sizes.into_iter().flat_map(|size| Self::densities(min_samples, size)).collect()
            }
            other => vec![other],
        }
    }

    /// Whether a fit takes seconds rather than minutes. A search in more than a few dimensions may meet every pair.
    pub fn is_affordable(self, rows: &Rows<'_>) -> bool {
        let (len, has_geometry) = (rows.len() as f64, rows.items.geometry().is_some());
        let pair_cost = if has_geometry { rows.dims + 10 } else { 500 } as f64;
        let is_quick = |passes: f64| passes * len * len * pair_cost <= 2e12;
        match self {
            Self::KMeans(_) | Self::Medoids(_) | Self::Mixture(_) => true,
            Self::Tree(Linkage::Average, _) => len <= 20_000.0 && is_quick(1.0),
            Self::Spectral(_) => len <= 200_000.0 && is_quick(2.0),
            _ => (has_geometry && rows.dims <= 4) || is_quick(3.0),
        }
    }

    pub fn family(self) -> &'static str {
        match self {
            Self::KMeans(_) => "k-means",
            Self::Medoids(_) => "k-medoids",
            Self::Tree(Linkage::Ward, _) => "Ward's linkage",
            Self::Tree(..) => "Average linkage",
            Self::Mixture(_) => "Gaussian mixture",
            Self::Spectral(_) => "Spectral clustering",
            Self::Density { .. } => "HDBSCAN",
        }
    }

    /// The subcommand and its options.
    pub fn command(self) -> (&'static str, String) {
        match self {
            Self::KMeans(k) => ("kmeans", format!("-k {k} --restarts {RESTARTS}")),
            Self::Medoids(k) => ("kmedoids", format!("-k {k} --method clara")),
            Self::Tree(linkage, k) => ("hier", format!("-k {k} --linkage {linkage}")),
            Self::Mixture(k) => ("gmm", format!("-k {k} --restarts {RESTARTS}")),
            Self::Spectral(k) => ("spectral", format!("-k {k} --neighbors {NEIGHBOURS} --restarts {RESTARTS}")),
            Self::Density { min_samples, min_cluster_size, selection } => {
                let leaf = if selection == Selection::Leaf { " --leaf" } else { "" };
                let sizes = format!("--min-cluster-size {min_cluster_size} --min-samples {min_samples}");
                ("hdbscan", format!("{sizes}{leaf} --assign-noise"))
            }
        }
    }
}

/// Fits recipes to one set of rows, and keeps what the next one can use again.
pub struct Fitter<'a> {
    rows: &'a Rows<'a>,
    seed: u64,
    tree: Option<(Linkage, Arc<Dendrogram>)>,
    graph: Option<Graph>,
    hierarchy: Option<Hierarchy>,
}

impl<'a> Fitter<'a> {
    pub fn new(rows: &'a Rows<'a>, seed: u64) -> Self {
        Self { rows, seed, tree: None, graph: None, hierarchy: None }
    }

    /// The tree that the last linkage cut.
    pub fn tree(&self) -> Option<Arc<Dendrogram>> {
        self.tree.as_ref().map(|(_, tree)| tree.clone())
    }

    /// The labels, with the noise still in them.
    pub fn fit(&mut self, recipe: Recipe, control: &Control) -> Result<Labels> {
        let (items, seed) = (&*self.rows.items, self.seed);
        let points = || self.rows.points.as_ref().ok_or(Error::Empty("coordinates"));
        match recipe {
            Recipe::KMeans(k) => Ok(KMeans::new(k).restarts(RESTARTS).seed(seed).fit_with(points()?, control)?.labels),
            Recipe::Medoids(k) => {
                let clara = KMedoids::new(k).method(MedoidMethod::Clara { samples: None, sample_size: None });
                Ok(clara.seed(seed).fit_with(items, control)?.labels)
            }
            Recipe::Mixture(k) => {
                let fit = GaussianMixture::new(k).restarts(RESTARTS).seed(seed).fit_with(points()?, control)?;
                fit.model.predict_with(points()?, control)
            }
            Recipe::Tree(linkage, k) => {
                let kept = self.tree.take().filter(|(kept, _)| *kept == linkage).map(|(_, tree)| Ok(tree));
                let tree =
                    kept.unwrap_or_else(|| Agglomerative::new(linkage).fit_with(items, control).map(Arc::new))?;
                self.tree.insert((linkage, tree)).1.cut_count(k)
            }
            Recipe::Spectral(k) => {
                let graph = self.graph.take().map_or_else(|| Graph::nearest(items, NEIGHBOURS, control), Ok)?;
                Ok(Spectral::new(k).restarts(RESTARTS).seed(seed).fit_with(self.graph.insert(graph), control)?.labels)
            }
            Recipe::Density { min_samples, min_cluster_size, selection } => {
                let extraction = Extraction { selection, ..Extraction::new(min_cluster_size) };
                let fit = match self.hierarchy.take().filter(|kept| kept.min_samples() == min_samples) {
                    Some(hierarchy) => hierarchy.extract(extraction)?,
                    None => Hdbscan::with_extraction(extraction).min_samples(min_samples).fit_with(items, control)?,
                };
                self.hierarchy = Some(fit.hierarchy);
                Ok(fit.labels)
            }
        }
    }
}
