//! Joining the pieces of clusters across the borders of tiles, and labelling rows by the result.

use clus_core::{Control, Error, Labels, MAX_ROWS, Points, Result};

use super::Tiling;
use crate::dbscan::{DbscanModel, links};

/// The tiles, and the cluster of each piece. The cores stay with the engine, by tile.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TiledModel {
    tiling: Tiling,
    /// Ascending.
    pieces: Vec<i64>,
    clusters: Labels,
}

impl Tiling {
    /// Joins pieces into clusters, which are numbered by their first core. `links` pairs the pieces that share a core,
    /// and each other piece with itself.
    pub fn finish(self, links: &[[i64; 2]]) -> Result<TiledModel> {
        let mut pieces = links.as_flattened().to_vec();
        pieces.sort_unstable();
        pieces.dedup();
        if pieces.len() > MAX_ROWS {
            return Err(Error::parameter("the number of clusters", format!("at most {MAX_ROWS}"), pieces.len()));
        }
        let place = |piece: i64| pieces.partition_point(|&other| other < piece) as u32;
        let sets = links::join(pieces.len(), links.iter().map(|link| link.map(place)));
        let clusters = Labels::by_first_appearance(sets.into_iter().map(|set| Some(set as usize)), pieces.len());
        Ok(TiledModel { tiling: self, pieces, clusters })
    }
}

impl TiledModel {
    /// The tiles.
    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// The number of clusters.
    pub fn cluster_count(&self) -> usize {
        self.clusters.cluster_count()
    }

    /// Labels rows whose [home](Tiling::homes) is one tile, from the cores that it reported and their pieces. The rows
    /// of the fit get the labels of a fit on one machine, and new rows its predictions.
    pub fn label(
        &self,
        cores: &Points<'_, f64>,
        pieces: &[i64],
        rows: &Points<'_, f64>,
        control: &Control,
    ) -> Result<Labels> {
        let cluster = |piece: &i64| self.clusters.get(self.pieces.binary_search(piece).ok()?).copied();
        let clusters: Option<Vec<i32>> = pieces.iter().map(cluster).collect();
        let clusters = clusters.ok_or_else(|| Error::Model("its cores come from another fit".into()))?;
        let cores = self.tiling.metric.apply(cores.view())?;
        DbscanModel::new(self.tiling.eps, clusters.try_into()?).label(&cores.queries(rows)?, control)
    }
}
