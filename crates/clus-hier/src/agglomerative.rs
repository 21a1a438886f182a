//! Choosing how to agglomerate. Every way gives the tree of the textbook algorithm, up to the order of ties.

use clus_core::{AnyPoints, Control, Curve, Dissimilarity, Error, Geometry, Norm, Result, with_points};
use clus_index::{Edge, Index};
use clus_metric::engine::memory::DEFAULT_BUDGET;

use crate::free::Clusters;
use crate::{Dendrogram, Linkage, matrix};

/// Up to this many dimensions, a tree of cluster means rules out nearly all pairs.
const FEW_DIMS: usize = 8;
/// Up to this many, measuring small clusters item by item can cost less than a matrix that outgrows the cache.
const SEARCHED_DIMS: usize = 64;
const WIDE_DIMS: usize = 200;

/// The parameters of agglomerative clustering. It fits any [`Dissimilarity`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Agglomerative {
    linkage: Linkage,
    memory_budget: usize,
}

impl Agglomerative {
    /// A fit refuses distances that the linkage does not [suit](Linkage::suits).
    pub fn new(linkage: Linkage) -> Self {
        Self { linkage, memory_budget: DEFAULT_BUDGET }
    }

    /// The most bytes for a matrix of cluster distances; 2 GB by default. It changes the time, not the tree.
    ///
    /// Precomputed distances are always copied to a square matrix, except for single linkage.
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { memory_budget: bytes, ..self }
    }

    fn agglomerate(&self, data: &dyn Dissimilarity, control: &Control) -> Result<Dendrogram> {
        self.linkage.check(data)?;
        if let Some(geometry) = data.geometry() {
            refuse_distance_matrix(&geometry.points)?;
        }
        if self.linkage == Linkage::Single {
            return Dendrogram::from_edges(&Index::new_with(data, control)?.spanning_tree(1, control)?.edges);
        }

        let cell_bytes = if matrix::is_narrow(data, self.linkage) { 4 } else { 8 };
        let most = if data.is_precomputed() { usize::MAX } else { (self.memory_budget / cell_bytes).isqrt().max(1) };
        let (fastest, is_sure) = self.fastest_matrix(data);
        let mut history = History::new(self.linkage, data.len(), control);
        if data.len() <= fastest.min(most) {
            matrix::merge_items(data, &mut history)?;
        } else {
            let mut clusters = Clusters::new(data, self.linkage, &mut history)?;
            if !is_sure {
                clusters.merge_while_cheap(fastest, &mut history)?;
            }
            clusters.merge_down_to(if is_sure { fastest.min(most) } else { most }, &mut history)?;
            clusters.merge_in_matrix(&mut history)?;
        }
        history.finish()
    }

    /// The number of clusters from which a matrix is the faster way, and whether that holds for any such data.
    fn fastest_matrix(&self, data: &dyn Dissimilarity) -> (usize, bool) {
        let geometry = data.geometry().filter(|geometry| geometry.curve != Curve::LowerBound);
        let Some(Geometry { points, norm, .. }) = geometry else { return (usize::MAX, true) };
        match (self.linkage, points.dims()) {
            (Linkage::Ward | Linkage::Centroid | Linkage::Median, ..=FEW_DIMS) => (128, true),
            // Without a matrix, getting down to m clusters costs about n²/m distances; the matrix costs about m².
            (_, ..=FEW_DIMS) => (10 * data.len().isqrt(), true),
            // Indexing very wide rows costs as much as a matrix of some thousands of them.
            (Linkage::Ward | Linkage::Centroid | Linkage::Median, WIDE_DIMS..) => (8000, false),
            (Linkage::Ward, _) => (2500, false),
            (Linkage::Centroid | Linkage::Median, _) => (1000, false),
            (_, ..=SEARCHED_DIMS) if norm == Norm::Euclidean => (2500.max(data.len() / 3), false),
            _ => (usize::MAX, true),
        }
    }
}

clus_core::fit_distances!(Agglomerative => Dendrogram, Agglomerative::agglomerate);

/// Fails if the points are square, symmetric, not negative and zero on the diagonal: distances passed by mistake.
#[doc(hidden)]
pub fn refuse_distance_matrix(points: &AnyPoints<'_>) -> Result<()> {
    let looks_like_distances = with_points!(points, points => {
        let (len, rounding) = (points.len(), 1e-6 * points.magnitude());
        let cell = |row: usize, column: usize| clus_core::Real::to_f64(points.row(row)[column]);
        let mirrors = |row: usize, column: usize| cell(row, column) >= 0.0 && (cell(row, column) - cell(column, row)).abs() <= rounding;
        len == points.dims()
            && points.magnitude() > 0.0
            && (0..len).all(|row| cell(row, row).abs() <= rounding && (0..row).all(|column| mirrors(row, column)))
    });
    let message = "the points look like a square matrix of distances; pass it with the metric \"precomputed\"";
    if looks_like_distances { Err(Error::Data(message.into())) } else { Ok(()) }
}

/// The merges so far, in the order in which they were found. A cluster is named by one of its items.
pub(crate) struct History<'a> {
    pub linkage: Linkage,
    pub control: &'a Control,
    stage: clus_core::Stage<'a>,
    edges: Vec<Edge>,
    /// By item: the height of the cluster that it names.
    heights: Vec<f64>,
    /// Whether no merge can be lower than its parts, so that merges may come in any order.
    is_sorted_later: bool,
}

impl<'a> History<'a> {
    pub fn new(linkage: Linkage, items: usize, control: &'a Control) -> Self {
        let stage = control.stage("merges", items - 1);
        let (edges, heights) = (Vec::with_capacity(items), vec![0.0; items]);
        Self { linkage, control, stage, edges, heights, is_sorted_later: linkage.is_reducible() }
    }

    /// Keeps the merges as they come, whatever the linkage.
    pub fn in_given_order(self) -> Self {
        Self { is_sorted_later: false, ..self }
    }

    /// Notes that `gone` has joined `kept`, which names the merged cluster.
    pub fn record(&mut self, kept: usize, gone: usize, mut height: f64) -> Result<()> {
        if self.is_sorted_later {
            // Rounding must not put a merge below its parts, since the merges are sorted at the end.
            height = height.max(self.heights[kept]).max(self.heights[gone]);
            self.heights[kept] = height;
        }
        self.edges.push(Edge { ends: [kept, gone], weight: height });
        if self.edges.len().is_multiple_of(256) { self.stage.advance(256) } else { self.control.check() }
    }

    pub fn finish(mut self) -> Result<Dendrogram> {
        if self.is_sorted_later {
            self.edges.sort_by_key(|edge| edge.weight.abs().to_bits());
        }
        Dendrogram::from_edges(&self.edges)
    }
}
