//! Agglomeration in which only linked clusters merge, such as touching pixels or adjacent districts.
//!
//! Two clusters are linked if any of their items are. Ward, centroid and median linkage measure between the centres as
//! usual. The others see only the lengths of the links: where both parts of a new cluster are linked to a third, their
//! two costs combine by the linkage's rule, and where one is, its cost stands. Memory is linear in the links.

mod links;

use clus_core::{Control, Curve, Dissimilarity, Error, Real, Result, with_points};

use self::links::Links;
use crate::agglomerative::History;
use crate::greedy::{Mergeable, Nearest, merge_greedily};
use crate::{Dendrogram, Linkage};

/// The parameters of agglomerative clustering along the links of a graph. It fits any [`Dissimilarity`].
///
/// ```
/// use clus_hier::{Constrained, Fit, Linkage, Metric, Points, WithMetric};
///
/// // The first and last value are close, but not neighbours.
/// let series = Points::from_rows(&[0.0, 10.0, 11.0, 0.5], 1)?;
/// let chain = Constrained::new(Linkage::Ward, vec![[0, 1], [1, 2], [2, 3]]);
/// let fit = chain.fit(&series.with_metric(Metric::Euclidean)?)?;
/// assert_eq!(*fit.dendrogram.cut_count(3)?, [0, 1, 1, 2]);
/// # Ok::<(), clus_hier::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Constrained {
    linkage: Linkage,
    pairs: Vec<[usize; 2]>,
}

/// The tree of a [`Constrained`] fit.
#[derive(Debug, Clone, PartialEq)]
pub struct ConstrainedFit {
    /// A merge can be lower than the one before it, since it may link two clusters that are close.
    pub dendrogram: Dendrogram,
    /// The number of components of the given graph. Every two of them were linked at their closest items.
    pub components: usize,
}

impl Constrained {
    /// `pairs` are the linked items, in either direction. Repeats and loops change nothing.
    pub fn new(linkage: Linkage, pairs: Vec<[usize; 2]>) -> Self {
        Self { linkage, pairs }
    }

    fn agglomerate(&self, data: &dyn Dissimilarity, control: &Control) -> Result<ConstrainedFit> {
        self.linkage.check(data)?;
        let centres = self.linkage.uses_centres().then(|| Centres::of(data, self.linkage)).transpose()?;
        let mut links = Links::measure(data, &self.pairs, control)?;
        let components = links.connect(data, control)?;
        let dendrogram = if self.linkage == Linkage::Single {
            Dendrogram::from_edges(&links.spanning_tree(control)?)?
        } else {
            let history = History::new(self.linkage, data.len(), control).in_given_order();
            let mut clusters = Clusters { links, centres, sizes: vec![1.0; data.len()], history };
            let nearest = (0..data.len()).map(|item| clusters.nearest(item)).collect::<Result<Vec<_>>>()?;
            merge_greedily(&mut clusters, &nearest, data.len() - 1)?;
            clusters.history.finish()?
        };
        Ok(ConstrainedFit { dendrogram, components })
    }
}

clus_core::fit_distances!(Constrained => ConstrainedFit, Constrained::agglomerate);

struct Centres {
    values: Vec<f64>,
    dims: usize,
    curve: Curve,
}

impl Centres {
    fn of(data: &dyn Dissimilarity, linkage: Linkage) -> Result<Self> {
        let geometry = data.geometry().ok_or_else(|| {
            Error::Data(format!("{linkage} linkage along links needs points, not their distances; use average linkage"))
        })?;
        let values = with_points!(&geometry.points, points => {
            (0..points.len()).flat_map(|row| points.row(row)).map(|&value| Real::to_f64(value)).collect()
        });
        Ok(Self { values, dims: geometry.points.dims(), curve: geometry.curve })
    }

    fn squared_distance(&self, a: usize, b: usize) -> f64 {
        let row = |cluster: usize| &self.values[cluster * self.dims..][..self.dims];
        row(a).iter().zip(row(b)).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    /// Moves a centre by `share` of the way to another.
    fn shift(&mut self, moved: usize, towards: usize, share: f64) {
        for dim in 0..self.dims {
            let (from, to) = (moved * self.dims + dim, towards * self.dims + dim);
            self.values[from] += share * (self.values[to] - self.values[from]);
        }
    }
}

struct Clusters<'a> {
    links: Links,
    centres: Option<Centres>,
    sizes: Vec<f64>,
    history: History<'a>,
}

impl Mergeable for Clusters<'_> {
    fn nearest(&mut self, cluster: usize) -> Result<Nearest> {
        self.history.control.check()?;
        let cost = |other: usize, length: f64| {
            self.centres.as_ref().map_or(length, |centres| {
                let factor = self.history.linkage.size_factor(self.sizes[cluster], self.sizes[other]);
                centres.curve.distance(factor * centres.squared_distance(cluster, other))
            })
        };
        let linked = self.links.of(cluster).map(|(other, length)| (cost(other, length), other));
        let best = linked.min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.map_or(Nearest::NONE, |(cost, other)| Nearest { cost, cluster: other as u32 }))
    }

    fn merge(&mut self, kept: usize, gone: usize, cost: f64) -> Result<()> {
        let linkage = self.history.linkage;
        let [_, share] = linkage.shares(self.sizes[kept], self.sizes[gone]);
        self.links.contract(
            kept,
            gone,
            |a, b| if linkage == Linkage::Complete { a.max(b) } else { a + share * (b - a) },
        );
        if let Some(centres) = &mut self.centres {
            centres.shift(kept, gone, share);
        }
        self.sizes[kept] += self.sizes[gone];
        self.history.record(kept, gone, cost)
    }
}
