//! Exact DBSCAN in tiles of space, for engines that hold more rows than one machine can.
//!
//! Each tile is clustered with a halo of 2 eps, so it sees every neighbour of every row within eps of it. It reports
//! the cores among those rows, in *pieces* of clusters. Two linked cores are both reported by the tile of either, so
//! joining the pieces that share a core gives the clusters. Tiles are cut in the metric's geometry, which for haversine
//! distance is the space round the sphere; so the date line and the poles are places like any other.

mod cuts;
mod model;

use clus_core::{AnyPoints, Control, Dissimilarity, Error, Norm, Points, Result, Weighted};
use clus_metric::{FittedMetric, Metric, MetricPoints};

use self::cuts::Cuts;
pub use self::model::TiledModel;
use super::Dbscan;

/// Tiles of space, and the steps of DBSCAN in them: [`spread`](Self::spread) the rows, find the
/// [`partial`](Self::partial) result of each tile, and [`finish`](Self::finish).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tiling {
    metric: FittedMetric,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "super::checked_eps"))]
    eps: f64,
    min_samples: usize,
    cuts: Cuts,
}

/// A core in or within eps of a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TileCore {
    /// Its place among the tile's rows.
    pub place: usize,
    /// The name of its piece of a cluster: the least number of a core in that piece.
    pub piece: i64,
    /// Whether other tiles report it too, so that it links their pieces to this one.
    pub is_shared: bool,
}

impl Dbscan {
    /// Cuts space into at most `tiles` tiles that share the rows of `sample` evenly. The sample changes no label.
    pub fn tiling(&self, metric: &Metric, sample: &Points<'_, f64>, tiles: usize, control: &Control) -> Result<Tiling> {
        self.check()?;
        Error::check_positive("the number of tiles", tiles)?;
        let (metric, eps) = (metric.fit_sample(sample)?, self.eps.min(f64::MAX));
        let sample = metric.apply(sample.view())?;
        let (places, reach) = places_and_reach(&sample, eps)?;
        let cuts = Cuts::new(&places, tiles, 2.0 * reach, control)?;
        Ok(Tiling { metric, eps, min_samples: self.min_samples, cuts })
    }
}

impl Tiling {
    /// The number of columns.
    pub fn dims(&self) -> usize {
        self.metric.dims()
    }

    /// The tile that holds each row.
    pub fn homes(&self, points: &Points<'_, f64>) -> Result<Vec<u32>> {
        Ok(self.near(&self.metric.apply(points.view())?, 0.0)?.into_iter().map(|(_, tile)| tile).collect())
    }

    /// Pairs of a row and a tile that needs it: its own, and each in whose halo it lies.
    pub fn spread(&self, points: &Points<'_, f64>) -> Result<Vec<(usize, u32)>> {
        self.near(&self.metric.apply(points.view())?, 2.0)
    }

    /// Clusters all the rows that were spread to a tile. Each has a weight, such as the count of its copies, and a
    /// number of its own, by which clusters are ordered.
    pub fn partial(
        &self,
        tile: u32,
        rows: &Weighted<'_, Points<'_, f64>>,
        numbers: &[i64],
        control: &Control,
    ) -> Result<Vec<TileCore>> {
        Error::check_shape("row numbers", rows.input().len(), numbers.len())?;
        let (data, weights) = (self.metric.apply(rows.input().view())?, rows.weights_for(numbers.len())?);
        // The outer halo misses some of its neighbours. That can hide a core or a link, but cannot invent one.
        let clusters = Dbscan::new(self.eps, self.min_samples).cluster(&data, Some(weights), control)?.model.cores;
        let (mut names, mut cores) = (vec![i64::MAX; clusters.cluster_count()], Vec::new());
        for near in self.near(&data, 1.0)?.chunk_by(|a, b| a.0 == b.0) {
            let place = near[0].0;
            if let Some(cluster) = clusters.cluster(place).filter(|_| near.contains(&(place, tile))) {
                names[cluster] = names[cluster].min(numbers[place]);
                cores.push((place, cluster, near.len() > 1));
            }
        }
        Ok(cores
            .into_iter()
            .map(|(place, cluster, is_shared)| TileCore { place, piece: names[cluster], is_shared })
            .collect())
    }

    /// Each row with the tiles within `steps` times eps of it.
    fn near(&self, data: &MetricPoints<'_>, steps: f64) -> Result<Vec<(usize, u32)>> {
        let (places, reach) = places_and_reach(data, self.eps)?;
        if !self.cuts.suit(places.dims()) {
            return Err(Error::Model("its tiles do not fit its columns".into()));
        }
        let mut pairs = Vec::with_capacity(places.len());
        for (row, place) in places.rows().enumerate() {
            self.cuts.near(place, steps * reach, &mut |tile| pairs.push((row, tile)));
        }
        Ok(pairs)
    }
}

/// The rows in the metric's geometry, and how far apart along one axis two of them can lie that are within eps.
fn places_and_reach<'a>(data: &'a MetricPoints<'_>, eps: f64) -> Result<(Points<'a, f64>, f64)> {
    let Some(clus_core::Geometry { points: AnyPoints::F64(places), norm, curve }) = data.geometry() else {
        let requirement = "one that boxes can bound, such as euclidean, manhattan, cosine or haversine";
        return Err(Error::parameter("the metric of DBSCAN in tiles", requirement, data.metric().metric()));
    };
    let key = curve.largest_key(eps);
    let reach = if norm == Norm::Euclidean { key.sqrt() } else { key };
    // The margins cover the rounding of a key, and differences whose squares underflow.
    Ok((places, (reach * (1.0 + 1e-9) + 1e-150).min(f64::MAX / 8.0)))
}
