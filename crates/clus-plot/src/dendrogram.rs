//! The top of a tree of merges. A large tree shows its last merges, and each leaf then stands for a whole branch.

use clus_core::{Error, Result};
use clus_hier::Dendrogram;

use crate::Figure;
use crate::draw::{Anchor, Axis, Chart, Colour, Mark, Pen, Text, brief};

const MOST_LEAVES: usize = 50;
const NAME_ROOM: f64 = 80.0;

/// What a [`dendrogram`] shows besides the tree.
#[derive(Debug, Clone, Copy, Default)]
pub struct DendrogramOptions<'a> {
    /// The cluster of each item. A branch inside one cluster gets its colour.
    pub labels: Option<&'a [i32]>,
    /// The name of each item; the default is its number from 0.
    pub names: Option<&'a [String]>,
    /// The height to mark. The default is one that gives the labels, if there is any.
    pub cut: Option<f64>,
}

/// Draws a tree, truncated to 50 leaves.
pub fn dendrogram(tree: &Dendrogram, options: DendrogramOptions<'_>) -> Result<Figure> {
    options.labels.map_or(Ok(()), |labels| Error::check_shape("labels", tree.len(), labels.len()))?;
    options.names.map_or(Ok(()), |names| Error::check_shape("leaf names", tree.len(), names.len()))?;
    options.cut.map_or(Ok(()), |cut| Error::check_non_negative("the cut", cut))?;
    let clusters = options.labels.map(|labels| cluster_of_nodes(tree, labels));
    let colour = |node: usize| clusters.as_ref().and_then(|it| it[node]).map_or(Colour::INK, Colour::of);
    let height = |node: usize| tree.merge_of(node).map_or(0.0, |merge| merge.height);
    let cut = options.cut.or_else(|| cut_between(tree, clusters.as_ref()?));

    let first_shown = tree.root() + 2 - tree.len().min(MOST_LEAVES);
    let leaves = leaves_below(tree, first_shown);
    let name = |leaf: usize| match (tree.merge_of(leaf), options.names) {
        (Some(merge), _) => format!("({})", merge.size),
        (None, Some(names)) => names[leaf].clone(),
        (None, None) => leaf.to_string(),
    };
    let text = |leaf, place| Text::new(&name(leaf), place, Anchor::End, 9.0).within(NAME_ROOM).upright();
    let footer = leaves.iter().map(|&leaf| text(leaf, [0.0; 2]).width() - 14.0).fold(0.0, f64::max);
    let is_truncated = leaves.len() < tree.len();
    let x = Axis::counting(if is_truncated { "Rows, or (rows in a branch)" } else { "Rows" }, leaves.len()).bare();
    let y = Axis::from_zero("Height of merge", (first_shown..=tree.root()).map(height).chain(cut));
    let mut chart = Chart::with_footer(x, y, footer);

    // Where the stem of each node starts.
    let mut feet = vec![[0.0; 2]; tree.root() + 1];
    for (position, &leaf) in leaves.iter().enumerate() {
        feet[leaf] = [position as f64 + 0.5, 0.0];
        let [x, y] = chart.place(feet[leaf]);
        chart.text(text(leaf, [x + 3.0, y + 5.0]));
    }
    let mut lines = Vec::new();
    for (node, merge) in (first_shown..=tree.root()).filter_map(|node| Some((node, tree.merge_of(node)?))) {
        let tops = merge.children.map(|child| [feet[child][0], merge.height]);
        lines.push((colour(node), chart.places(tops)));
        lines.extend(
            merge.children.iter().zip(tops).map(|(&child, top)| (colour(child), chart.places([feet[child], top]))),
        );
        feet[node] = [tops[0][0].midpoint(tops[1][0]), merge.height];
    }
    chart.add_by_colour(lines, |lines, colour| Mark::Lines(lines, Pen::solid(colour, 1.4)));
    if let Some(cut) = cut {
        chart.level(cut, &format!("cut at {}", brief(cut)));
    }
    if is_truncated {
        chart.note(format!("The last {} of {} merges.", leaves.len() - 1, tree.merges().len()));
    }
    Ok(chart.finish("Dendrogram"))
}

/// From left to right, the nodes below `first_shown` whose parents are not.
fn leaves_below(tree: &Dendrogram, first_shown: usize) -> Vec<usize> {
    let (mut leaves, mut waiting) = (Vec::new(), vec![tree.root()]);
    while let Some(node) = waiting.pop() {
        match tree.merge_of(node).filter(|_| node >= first_shown) {
            Some(merge) => waiting.extend(merge.children.iter().rev()),
            None => leaves.push(node),
        }
    }
    leaves
}

/// For each node, the label that all its items share.
fn cluster_of_nodes(tree: &Dendrogram, labels: &[i32]) -> Vec<Option<i32>> {
    let mut clusters: Vec<_> = labels.iter().copied().map(Some).collect();
    for merge in tree.merges() {
        let [left, right] = merge.children.map(|child| clusters[child]);
        clusters.push(left.filter(|_| left == right));
    }
    clusters
}

/// Halfway from the highest merge inside a cluster to the lowest between two, if that is higher.
fn cut_between(tree: &Dendrogram, clusters: &[Option<i32>]) -> Option<f64> {
    let heights = |is_inside: bool| {
        let merges = tree.merges().iter().zip(&clusters[tree.len()..]);
        merges.filter(move |(_, cluster)| cluster.is_some() == is_inside).map(|(merge, _)| merge.height)
    };
    let (inside, between) = (heights(true).fold(0.0, f64::max), heights(false).reduce(f64::min)?);
    (inside < between).then(|| inside.midpoint(between))
}
