//! The saved form of an ordering. JSON has no infinity, so an infinite distance is stored as nothing.

use clus_core::{Error, FormatVersion, Result};

use super::{Optics, OpticsFit};

/// A row, its core distance, its reachability and its predecessor.
type Visit = (usize, Option<f64>, Option<f64>, Option<usize>);

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Saved {
    format: FormatVersion,
    min_samples: usize,
    max_eps: Option<f64>,
    /// In order: the item, its core distance, its reachability and its predecessor.
    visits: Vec<Visit>,
}

impl From<OpticsFit> for Saved {
    fn from(fit: OpticsFit) -> Self {
        let finite = |distance: f64| distance.is_finite().then_some(distance);
        let visit = |&item: &usize| {
            (item, finite(fit.core_distances[item]), finite(fit.reachability[item]), fit.predecessors[item])
        };
        let Optics { min_samples, max_eps } = fit.parameters;
        Self {
            format: FormatVersion,
            min_samples,
            max_eps: finite(max_eps),
            visits: fit.ordering.iter().map(visit).collect(),
        }
    }
}

impl TryFrom<Saved> for OpticsFit {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let (len, distance) = (saved.visits.len(), |stored: Option<f64>| stored.unwrap_or(f64::INFINITY));
        let mut fit = Self {
            ordering: saved.visits.iter().map(|visit| visit.0).collect(),
            core_distances: vec![f64::NAN; len],
            reachability: vec![f64::NAN; len],
            predecessors: vec![None; len],
            parameters: Optics { min_samples: saved.min_samples, max_eps: distance(saved.max_eps) },
        };
        for (item, core, reach, from) in saved.visits {
            let is_visited = |item: usize| fit.reachability.get(item).map(|reach| !reach.is_nan());
            let is_sound = is_visited(item) == Some(false) && from.is_none_or(|from| is_visited(from) == Some(true));
            if !(is_sound && distance(core) >= 0.0 && distance(reach) >= 0.0) {
                return Err(Error::Model(format!("the visit of item {item} is impossible")));
            }
            (fit.core_distances[item], fit.reachability[item], fit.predecessors[item]) =
                (distance(core), distance(reach), from);
        }
        Ok(fit)
    }
}
