//! What the graph subcommands share: the options that say how rows are joined, and the graph that comes of them.

use anyhow::Result;
use clap::Args;
use clus::graph::{Graph, Similarity};
use clus::metric::Metric;
use clus::plot::{Figure, Layout, Link, Scatter};

use crate::edges::Nodes;
use crate::figures;
use crate::job::Job;
use crate::options::ClusterOptions;
use crate::output::say;
use crate::report::Report;
use crate::space::{Choice, MetricOptions, Space};
use crate::words::count;

/// The most nearest neighbours that a row gets by default.
const DEFAULT_NEIGHBORS: usize = 10;

#[derive(Debug, Args)]
#[command(next_help_heading = "Graph")]
pub struct GraphOptions {
    /// Join the rows at this distance or less
    #[arg(long, conflicts_with_all = ["neighbors", "threshold", "gamma", "edges"])]
    radius: Option<f64>,
    /// Join each row to this many nearest others [default: 10, or fewer in a small table]
    #[arg(long, alias = "n-neighbors", value_name = "ROWS", conflicts_with_all = ["threshold", "gamma", "edges"])]
    neighbors: Option<usize>,
    /// Join the rows whose similarity is above this: the cosine, or 1 - distance under another --metric than euclidean
    #[arg(long, value_name = "SIMILARITY")]
    threshold: Option<f64>,
    /// Use the similarity exp(-GAMMA * distance^2); without --threshold it joins all pairs
    #[arg(long, conflicts_with = "edges")]
    gamma: Option<f64>,
    /// The table is a list of edges: two columns of node names, and perhaps one of weights
    #[arg(long, conflicts_with_all = ["metric", "p", "scale"])]
    edges: bool,
    #[command(flatten)]
    metric: MetricOptions,
}

/// A graph, and what its nodes stand for.
pub struct Network {
    pub graph: Graph,
    source: Source,
}

enum Source {
    Rows(Space),
    Edges(Nodes),
}

impl GraphOptions {
    /// `clusters` is the number that the graph should have room for, if it is left to the default.
    pub fn read(&self, job: &mut Job, options: &ClusterOptions, clusters: usize) -> Result<Network> {
        let network = if self.edges {
            let (nodes, graph) = Nodes::read(job, options)?;
            Network { graph: self.threshold.into_iter().try_fold(graph, Graph::above)?, source: Source::Edges(nodes) }
        } else {
            self.join_rows(job, options, clusters)?
        };
        let graph = &network.graph;
        let alone = (0..graph.node_count()).filter(|&node| graph.neighbours(node).len() == 0).count();
        let note = if alone > 0 { format!("; {} without any", count(alone, "node")) } else { String::new() };
        say(format!("Graph: {} and {}{note}.", count(graph.node_count(), "node"), count(graph.edge_count(), "edge")));
        Ok(network)
    }

    fn join_rows(&self, job: &mut Job, options: &ClusterOptions, clusters: usize) -> Result<Network> {
        let is_cosine = self.threshold.is_some()
            && self.gamma.is_none()
            && self.metric.choice()? == Choice::Numbers(Metric::Euclidean);
        let cosine = MetricOptions::of(Metric::Cosine);
        let space = Space::read(job, &options.columns, if is_cosine { &cosine } else { &self.metric })?;
        let items = space.items();
        let default = (items.len() / clusters.max(1)).saturating_sub(1).clamp(1, DEFAULT_NEIGHBORS);
        let graph = job.run(|control| match (self.radius, self.threshold, self.gamma) {
            (Some(radius), ..) => Graph::within(items, radius, control),
            (_, Some(threshold), None) => Graph::similar(items, Similarity::Complement, threshold, control),
            (_, Some(threshold), Some(gamma)) => Graph::similar(items, Similarity::Rbf { gamma }, threshold, control),
            (_, None, Some(gamma)) => Graph::rbf(items, gamma, control),
            (None, None, None) => Graph::nearest(items, self.neighbors.unwrap_or(default), control),
        })?;
        Ok(Network { graph, source: Source::Rows(space) })
    }
}

impl Network {
    /// Writes the figure and the labelled table, or for an edge list the labelled nodes.
    pub fn write(&self, job: &Job, report: Report) -> Result<()> {
        figures::draw(&job.plot, || self.figure(job, &report.labels))?;
        match &self.source {
            Source::Edges(nodes) => nodes.write(job, report),
            Source::Rows(_) => report.write(job),
        }
    }

    fn figure(&self, job: &Job, labels: &[i32]) -> Result<Figure> {
        let links = || self.graph.edges().map(|edge| Link { ends: [edge.a, edge.b], weight: edge.weight });
        let (layout, names) = match &self.source {
            Source::Rows(space) => (figures::layout(job, space)?, space.texts()),
            Source::Edges(nodes) => (job.run(|control| Layout::of_graph(labels, links(), control))?, &nodes.names[..]),
        };
        Ok(Scatter::new(&layout, labels)?.names(names)?.edges(links())?.figure())
    }
}
