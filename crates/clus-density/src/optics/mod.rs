//! OPTICS (Ankerst et al., 1999): an ordering of the items in which clusters of every density are valleys.

mod ordering;
mod queue;
#[cfg(feature = "serde")]
mod saved;
mod steep;
mod watch;

use clus_core::{Control, Dissimilarity, Error, Labels, NOISE, Result};
use clus_index::Index;

pub use self::steep::{Steep, SteepClusters};

/// The parameters of OPTICS. It fits any [`Dissimilarity`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Optics {
    min_samples: usize,
    max_eps: f64,
}

/// The ordering, from which clusters are cut as often as needed.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "saved::Saved", into = "saved::Saved"))]
pub struct OpticsFit {
    ordering: Vec<usize>,
    core_distances: Vec<f64>,
    reachability: Vec<f64>,
    predecessors: Vec<Option<usize>>,
    parameters: Optics,
}

impl Optics {
    /// With no bound on eps.
    pub fn new(min_samples: usize) -> Self {
        Self { min_samples, max_eps: f64::INFINITY }
    }

    /// Items farther apart than this do not reach each other.
    pub fn max_eps(self, max_eps: f64) -> Self {
        Self { max_eps, ..self }
    }

    fn order(&self, data: &dyn Dissimilarity, control: &Control) -> Result<OpticsFit> {
        Error::check_non_negative("max_eps", self.max_eps)?;
        let index = Index::new_with(data, control)?;
        Error::check_count("min_samples", self.min_samples, data.len())?;
        let walk = ordering::walk(&index, self.min_samples, index.curve().largest_key(self.max_eps), control)?;
        let row = |slot: u32| index.rows().get(slot as usize).map(|&row| row as usize);
        let distances = |keys: &[f64]| index.by_row(keys).into_iter().map(|key| index.curve().distance(key)).collect();
        Ok(OpticsFit {
            ordering: walk.order.iter().filter_map(|&slot| row(slot)).collect(),
            core_distances: distances(&walk.cores),
            reachability: distances(&walk.reach),
            predecessors: index.by_row(&walk.predecessors).into_iter().map(row).collect(),
            parameters: *self,
        })
    }
}

clus_core::fit_distances!(Optics => OpticsFit, Optics::order);

impl OpticsFit {
    /// The items in the order visited: next comes the least reachable one, and the lowest row on a tie.
    pub fn ordering(&self) -> &[usize] {
        &self.ordering
    }

    /// By item: the distance to the `min_samples`th nearest item, itself included; infinite beyond `max_eps`.
    pub fn core_distances(&self) -> &[f64] {
        &self.core_distances
    }

    /// By item: the least max(distance, core distance) from an earlier item; infinite if none is within `max_eps`.
    pub fn reachability(&self) -> &[f64] {
        &self.reachability
    }

    /// By item: the first item that gave that reachability.
    pub fn predecessors(&self) -> &[Option<usize>] {
        &self.predecessors
    }

    /// DBSCAN's clusters at `eps`, which is at most `max_eps`. A border item that came before its cluster is noise.
    pub fn cut(&self, eps: f64) -> Result<Labels> {
        if !(0.0..=self.parameters.max_eps).contains(&eps) {
            return Err(Error::parameter("eps", format!("between 0 and max_eps ({})", self.parameters.max_eps), eps));
        }
        let (mut labels, mut cluster, eps) = (vec![NOISE; self.ordering.len()], NOISE, eps.min(f64::MAX));
        for &item in &self.ordering {
            let (is_reached, is_core) = (self.reachability[item] <= eps, self.core_distances[item] <= eps);
            cluster += i32::from(!is_reached && is_core);
            labels[item] = if is_reached || is_core { cluster } else { NOISE };
        }
        labels.try_into()
    }
}
