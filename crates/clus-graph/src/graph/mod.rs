//! Weighted, undirected graphs, and the ways to bring one in from outside.

mod adjacency;
mod nearest;
mod radius;
mod similarity;

use clus_core::{Control, Error, Labels, MAX_ROWS, Real, Result};
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::visit::{EdgeRef, IntoEdgeReferences, NodeIndexable};

pub use self::adjacency::Adjacency;
pub use self::similarity::Similarity;

/// A link between two nodes, which count from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    /// One end.
    pub a: usize,
    /// The other end.
    pub b: usize,
    /// How alike the ends are.
    pub weight: f64,
}

/// An undirected graph with at least one node, positive weights, and no loops or repeated edges.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph(Adjacency);

impl Graph {
    /// Repeated edges add up, in either direction. Loops and weights of 0 are left out.
    pub fn from_edges(nodes: usize, edges: &[Edge], control: &Control) -> Result<Self> {
        const PART: usize = 1 << 16;
        check_nodes(nodes)?;
        for &edge in edges {
            if edge.a.max(edge.b) >= nodes {
                return Err(Error::parameter("each end of an edge", format!("below {nodes}"), edge.a.max(edge.b)));
            }
            check_weight(edge)?;
        }
        let part = |part: usize| edges[part * PART..].iter().take(PART).copied();
        let unsorted = Adjacency::scatter(nodes, edges.len().div_ceil(PART), part, control)?;
        let sorted = unsorted.renumbered(&(0..nodes as u32).collect::<Vec<_>>(), control)?;
        Self(sorted.merged_above(0.0)).with_finite_total()
    }

    /// From a square matrix of weights, row after row. An edge gets the mean of its two entries.
    pub fn from_matrix<F: Real>(values: &[F], columns: usize, control: &Control) -> Result<Self> {
        check_nodes(columns)?;
        if columns.checked_mul(columns) != Some(values.len()) {
            let shape = format!("{} by {columns}", values.len() / columns);
            return Err(Error::parameter("a matrix of weights", "square", shape));
        }
        let at = |a: usize, b: usize| values[a * columns + b].to_f64();
        (0..columns).try_for_each(|a| (0..columns).try_for_each(|b| check_weight(Edge { a, b, weight: at(a, b) })))?;
        let row = |a: usize| (a + 1..columns).map(move |b| Edge { a, b, weight: at(a, b).midpoint(at(b, a)) });
        Self(Adjacency::scatter(columns, columns, row, control)?).with_finite_total()
    }

    /// Like [`from_matrix`](Self::from_matrix), from the stored entries of a sparse matrix. Repeated entries add up.
    pub fn from_entries(nodes: usize, mut entries: Vec<Edge>, control: &Control) -> Result<Self> {
        entries.iter_mut().try_for_each(|entry| check_weight(*entry).map(|()| entry.weight /= 2.0))?;
        Self::from_edges(nodes, &entries, control)
    }

    /// From any petgraph graph, whose node indices are kept. Directions are ignored, as in
    /// [`from_edges`](Self::from_edges).
    pub fn from_petgraph<G>(graph: G, weight: impl Fn(&G::EdgeWeight) -> f64) -> Result<Self>
    where
        G: IntoEdgeReferences + NodeIndexable,
    {
        let edges = graph.edge_references().map(|edge| Edge {
            a: graph.to_index(edge.source()),
            b: graph.to_index(edge.target()),
            weight: weight(edge.weight()),
        });
        Self::from_edges(graph.node_bound(), &edges.collect::<Vec<_>>(), &Control::new())
    }

    /// The same nodes and edges as a petgraph graph.
    pub fn to_petgraph(&self) -> UnGraph<(), f64, usize> {
        let mut graph = UnGraph::with_capacity(self.node_count(), self.edge_count());
        for _ in 0..self.node_count() {
            graph.add_node(());
        }
        graph.extend_with_edges(self.edges().map(|edge| (NodeIndex::new(edge.a), NodeIndex::new(edge.b), edge.weight)));
        graph
    }

    /// Only the edges that weigh more than `threshold`.
    pub fn above(self, threshold: f64) -> Result<Self> {
        Error::check_non_negative("the threshold", threshold)?;
        Ok(Self(self.0.merged_above(threshold)))
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.0.len()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.0.neighbours.len() / 2
    }

    /// The neighbours of a node, ascending, each with its edge's weight. Panics if there is no such node.
    pub fn neighbours(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + '_ {
        self.0.row(node)
    }

    /// Each edge once, with `a < b`, ascending.
    pub fn edges(&self) -> impl Iterator<Item = Edge> + '_ {
        let from = |a| self.0.row(a).filter(move |&(b, _)| a < b).map(move |(b, weight)| Edge { a, b, weight });
        (0..self.node_count()).flat_map(from)
    }

    /// The connected component of each node, numbered by first appearance.
    pub fn components(&self) -> Labels {
        let (order, components) = self.0.breadth_first();
        let mut labels = vec![0; order.len()];
        for (label, places) in components.into_iter().enumerate() {
            order[places].iter().for_each(|&node| labels[node as usize] = label);
        }
        labels.into_iter().collect()
    }

    /// The symmetric matrix of the weights. Each row ascends.
    pub fn adjacency(&self) -> &Adjacency {
        &self.0
    }

    /// Like [`adjacency`](Self::adjacency), but hands the matrix over.
    pub fn into_adjacency(self) -> Adjacency {
        self.0
    }

    /// A finite total keeps every sum of votes finite.
    fn with_finite_total(self) -> Result<Self> {
        match self.0.weights.iter().sum::<f64>().is_finite() {
            true => Ok(self),
            false => Err(Error::Data("the sum of the weights overflows; scale them down".into())),
        }
    }
}

fn check_nodes(nodes: usize) -> Result<()> {
    match nodes {
        0 => Err(Error::Empty("nodes")),
        1..=MAX_ROWS => Ok(()),
        _ => Err(Error::parameter("the number of nodes", format!("at most {MAX_ROWS}"), nodes)),
    }
}

#[inline]
fn check_weight(Edge { a, b, weight }: Edge) -> Result<()> {
    if (0.0..f64::INFINITY).contains(&weight) {
        return Ok(());
    }
    let problem = format!("the weight between nodes {a} and {b} is {weight}; weights must be finite and not negative");
    Err(Error::Data(problem))
}
