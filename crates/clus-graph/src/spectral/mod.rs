//! Spectral clustering (Shi and Malik, 2000): place the nodes by the lowest eigenvectors of the normalised Laplacian,
//! and cluster those places.

mod embedding;
mod rotation;
mod solver;

use clus_core::{Control, Error, Fit, Labels, Result};
use clus_partition::KMeans;

pub use self::embedding::Embedding;
use self::solver::Settings;
use crate::Graph;

/// The parameters of spectral clustering. It fits a [`Graph`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Spectral {
    clusters: usize,
    dims: usize,
    eigenvalues: usize,
    assignment: Assignment,
    restarts: usize,
    solver: Settings,
}

/// How the embedding becomes labels. The last two give at most one cluster for each of its dimensions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Assignment {
    /// k-means.
    #[default]
    KMeans,
    /// Pivoted QR (Damle, Minden and Ying, 2019), which has no random start.
    PivotedQr,
    /// The rotation that brings the rows nearest to the axes (Yu and Shi, 2003).
    Discretize,
}

/// The result of spectral clustering.
#[derive(Debug, Clone, PartialEq)]
pub struct SpectralFit {
    /// Numbered by first appearance.
    pub labels: Labels,
    /// The places that were clustered, and the eigenvalues.
    pub embedding: Embedding,
}

impl Spectral {
    /// An eigenvector for each cluster, to a tolerance of 1e-4, and the best of 10 runs of k-means with seed 0.
    pub fn new(clusters: usize) -> Self {
        let solver = Settings { tolerance: 1e-4, max_iter: 500, seed: 0 };
        Self { clusters, dims: clusters, eigenvalues: 0, assignment: Assignment::KMeans, restarts: 10, solver }
    }

    /// The number of eigenvectors in the embedding.
    pub fn dims(self, dims: usize) -> Self {
        Self { dims, ..self }
    }

    /// Finds at least this many eigenvalues, to show the gaps beyond those of the embedding.
    pub fn eigenvalues(self, eigenvalues: usize) -> Self {
        Self { eigenvalues, ..self }
    }

    /// How the embedding becomes labels.
    pub fn assignment(self, assignment: Assignment) -> Self {
        Self { assignment, ..self }
    }

    /// How many runs k-means makes.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// About the angle by which an eigenvector may be off, where its eigenvalue stands clear of the later ones.
    /// With 0, the solver goes on until the eigenvalues are right to rounding.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { solver: Settings { tolerance, ..self.solver }, ..self }
    }

    /// The most rounds of the eigensolver, 500 by default.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { solver: Settings { max_iter, ..self.solver }, ..self }
    }

    /// The seed of the eigensolver's start, and of the assignment.
    pub fn seed(self, seed: u64) -> Self {
        Self { solver: Settings { seed, ..self.solver }, ..self }
    }

    /// The embedding alone, without labels.
    pub fn embed(&self, graph: &Graph, control: &Control) -> Result<Embedding> {
        Error::check_count("the number of eigenvectors", self.dims, graph.node_count())?;
        let eigenvalues = self.eigenvalues.max(self.dims);
        Error::check_count("the number of eigenvalues", eigenvalues, graph.node_count())?;
        Error::check_non_negative("the tolerance", self.solver.tolerance)?;
        Error::check_positive("max_iter", self.solver.max_iter)?;
        Embedding::new(graph, self.dims, eigenvalues, self.solver, control)
    }
}

impl Fit<Graph> for Spectral {
    type Model = SpectralFit;

    fn fit_with(&self, graph: &Graph, control: &Control) -> Result<SpectralFit> {
        Error::check_count("the number of clusters", self.clusters, graph.node_count())?;
        Error::check_repeats("restarts", self.restarts)?;
        let embedding = self.embed(graph, control)?;
        // Faint edges give huge coordinates, whose squares would overflow.
        let places = embedding.points.scaled::<f64>(1.0 / embedding.points.magnitude())?;
        let seed = self.solver.seed;
        let labels = match self.assignment {
            Assignment::KMeans => {
                KMeans::new(self.clusters).restarts(self.restarts).seed(seed).fit_with(&places, control)?.labels
            }
            Assignment::PivotedQr => rotation::label(&places, control, rotation::pivoted_qr)?,
            Assignment::Discretize => {
                rotation::label(&places, control, move |nodes, control| rotation::discretize(nodes, seed, control))?
            }
        };
        Ok(SpectralFit { labels: Labels::by_first_appearance(labels.clusters(), labels.cluster_count()), embedding })
    }
}
