//! Density-based clustering validation (Moulavi, Jaskowiak, Campello, Zimek and Sander, 2014).
//!
//! Each cluster gets a spanning tree by mutual reachability. Its *sparseness* is the longest edge between inner nodes,
//! and its *separation* the least reachability from an inner node to one of another cluster. Many edges tie, and the
//! tree decides which nodes are inner; ties go to the shorter distance, so that the order of the rows does not count.

use clus_core::{Control, Dissimilarity, Error, Labels, Result, Subset};
use rayon::prelude::*;

use super::Groups;

/// The rows that are measured against all columns at once.
const BAND: usize = 8;
/// The most columns that one thread relaxes in a step of Prim's algorithm.
const RUN: usize = 4096;

/// How much denser clusters are than the space between them, from -1 to 1. Higher is better, for any shape.
#[derive(Debug, Clone, PartialEq)]
pub struct Dbcv {
    /// The validity of each cluster that has rows, by ascending label. A cluster of one row has 0.
    pub clusters: Vec<f64>,
    /// Their mean over all rows, in which noise counts as 0.
    pub score: f64,
}

/// The DBCV index, in quadratic time and linear memory. `dims` is the number of columns, which sets how fast density
/// falls with distance.
pub fn dbcv(items: &dyn Dissimilarity, labels: &Labels, dims: usize, control: &Control) -> Result<Dbcv> {
    Error::check_positive("the number of dimensions", dims)?;
    let groups = Groups::to_compare(labels, items.len(), "DBCV")?;
    let stage = control.stage("DBCV", groups.rows.len());
    let tree = |cluster| {
        let tree = Tree::new(items, groups.members(cluster), dims, control)?;
        stage.advance(groups.members(cluster).len()).map(|()| tree)
    };
    let trees = (0..groups.count()).into_par_iter().map(tree).collect::<Result<Vec<_>>>()?;
    let validity = |(cluster, (tree, separation)): (usize, (&Tree, f64))| match separation.max(tree.sparseness) {
        larger if larger > 0.0 && groups.members(cluster).len() > 1 => (separation - tree.sparseness) / larger,
        _ => 0.0,
    };
    let clusters: Vec<_> = trees.iter().zip(separations(items, &trees, control)?).enumerate().map(validity).collect();
    let total: f64 = clusters.iter().enumerate().map(|(at, value)| value * groups.members(at).len() as f64).sum();
    Ok(Dbcv { clusters, score: total / items.len() as f64 })
}

struct Tree {
    /// The rows of the nodes with two or more edges, or of all nodes if there are none, and their core distances.
    inner: Vec<(usize, f64)>,
    sparseness: f64,
}

impl Tree {
    fn new(items: &dyn Dissimilarity, rows: &[usize], dims: usize, control: &Control) -> Result<Self> {
        let members = Subset::of(items, rows);
        let cores = each_row(&*members, control, |item, distances| core_distance(item, distances, dims))?;
        let edges = spanning_tree(&*members, &cores, control)?;
        let mut degrees = vec![0; rows.len()];
        edges.iter().flat_map(|edge| edge.ends).for_each(|end| degrees[end] += 1);
        let least_degree = if rows.len() > 2 { 2 } else { 0 };
        let is_inner = |node: &usize| degrees[*node] >= least_degree;
        let longest = |counts: &dyn Fn(&Edge) -> bool| {
            edges.iter().filter(|edge| counts(edge)).map(|edge| edge.key.0).max_by(f64::total_cmp)
        };
        Ok(Self {
            inner: (0..rows.len()).filter(is_inner).map(|node| (rows[node], cores[node])).collect(),
            // A star has no edge between inner nodes.
            sparseness: longest(&|edge| edge.ends.iter().all(is_inner)).or_else(|| longest(&|_| true)).unwrap_or(0.0),
        })
    }
}

/// The power mean, with exponent `-dims`, of an item's distances to the others. Its copies add nothing to the sum.
fn core_distance(item: usize, distances: &mut [f64], dims: usize) -> f64 {
    distances[item] = 0.0;
    distances.iter_mut().for_each(|distance| *distance = if *distance > 0.0 { *distance } else { f64::INFINITY });
    let nearest = distances.iter().fold(f64::INFINITY, |least, &distance| least.min(distance));
    if nearest.is_infinite() {
        return 0.0;
    }
    // Relative to the nearest, no power overflows.
    let sum: f64 = distances.iter().map(|distance| (nearest / distance).powi(dims as i32)).sum();
    nearest * (sum / (distances.len() - 1) as f64).powf(-1.0 / dims as f64)
}

#[derive(Clone, Copy)]
struct Edge {
    /// The mutual reachability, and the distance.
    key: (f64, f64),
    ends: [usize; 2],
}

/// Prim's algorithm. `offers` has the lightest edge from the tree to each node outside it.
fn spanning_tree(members: &dyn Dissimilarity, cores: &[f64], control: &Control) -> Result<Vec<Edge>> {
    let none = Edge { key: (f64::INFINITY, 0.0), ends: [0, 0] };
    let (mut offers, mut distances) = (vec![Some(none); cores.len()], vec![0.0; cores.len()]);
    let (mut edges, mut newest) = (Vec::new(), 0);
    for _ in 1..cores.len() {
        control.check()?;
        offers[newest] = None;
        let relax = |(run, (offers, distances)): (usize, (&mut [Option<Edge>], &mut [f64]))| {
            members.block(&[newest], run * RUN..run * RUN + offers.len(), distances)?;
            let mut lightest = none;
            for ((node, offer), &distance) in (run * RUN..).zip(offers).zip(&*distances) {
                let Some(offer) = offer else { continue };
                let key = (distance.max(cores[newest]).max(cores[node]), distance);
                *offer = if key < offer.key { Edge { key, ends: [newest, node] } } else { *offer };
                lightest = if offer.key < lightest.key { *offer } else { lightest };
            }
            Ok(lightest)
        };
        let runs = offers.par_chunks_mut(RUN).zip(distances.par_chunks_mut(RUN)).enumerate().map(relax);
        let lightest = runs.try_reduce(|| none, |a, b| Ok(if b.key < a.key { b } else { a }))?;
        newest = lightest.ends[1];
        edges.push(lightest);
    }
    Ok(edges)
}

fn separations(items: &dyn Dissimilarity, trees: &[Tree], control: &Control) -> Result<Vec<f64>> {
    let (rows, cores): (Vec<_>, Vec<_>) = trees.iter().flat_map(|tree| tree.inner.iter().copied()).unzip();
    let mut own = Vec::with_capacity(rows.len());
    for tree in trees {
        own.extend(std::iter::repeat_n(own.len()..own.len() + tree.inner.len(), tree.inner.len()));
    }
    let least = each_row(&*Subset::of(items, &rows), control, |node, distances| {
        distances[own[node].clone()].fill(f64::INFINITY);
        let reach = distances.iter().zip(&cores).map(|(distance, &core)| distance.max(core));
        reach.fold(f64::INFINITY, f64::min).max(cores[node])
    })?;
    let of_cluster = |own: &[std::ops::Range<usize>]| least[own[0].clone()].iter().copied().fold(f64::MAX, f64::min);
    Ok(own.chunk_by(|a, b| a == b).map(of_cluster).collect())
}

/// Applies `summary` to each item and its distances to all items.
fn each_row(
    items: &dyn Dissimilarity,
    control: &Control,
    summary: impl Fn(usize, &mut [f64]) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let rows: Vec<_> = (0..items.len()).collect();
    let of_band = |buffer: &mut Vec<f64>, band: &[usize]| {
        control.check()?;
        buffer.resize(band.len() * rows.len(), 0.0);
        items.block(band, 0..rows.len(), buffer)?;
        Ok(band.iter().zip(buffer.chunks_mut(rows.len())).map(|(&item, distances)| summary(item, distances)).collect())
    };
    Ok(rows.par_chunks(BAND).map_init(Vec::new, of_band).collect::<Result<Vec<Vec<_>>>>()?.concat())
}
