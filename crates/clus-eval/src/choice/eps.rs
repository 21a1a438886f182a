//! DBSCAN's eps from the k-distance curve, as its authors advise: rows in clusters have near neighbours and noise has
//! far ones, so the sorted distances turn up where noise begins.

use clus_core::{Control, Dissimilarity, Error, Result};
use clus_index::Index;

use super::knee::knee;

/// An eps, and the curve that it was read from.
#[derive(Debug, Clone, PartialEq)]
pub struct EpsChoice {
    /// The distance at the knee. It is above 0.
    pub eps: f64,
    /// Each item's distance to its `min_samples`th nearest item, itself included, ascending.
    pub distances: Vec<f64>,
}

/// The eps at the knee of the sorted distances to each item's `min_samples`th nearest.
pub fn choose_eps(items: &dyn Dissimilarity, min_samples: usize, control: &Control) -> Result<EpsChoice> {
    // With one sample every item is a core, and the gap to the next item is what counts.
    Error::check_positive("min_samples", min_samples)?;
    let mut distances = Index::new_with(items, control)?.core_distances(min_samples.max(2), control)?;
    distances.sort_unstable_by(f64::total_cmp);
    // A few far outliers would flatten the rest of the curve, and so pull the knee to its very end.
    let body = &distances[..distances.len() - distances.len() / 200];
    // At least half of the items become cores, even where the curve bends the other way.
    let at = knee(body).max(body.len() / 2);
    let eps = distances[at..].iter().copied().find(|&distance| distance > 0.0);
    let all_copies =
        || Error::Data("eps cannot be chosen, since every row has enough exact copies to be a core".into());
    Ok(EpsChoice { eps: eps.ok_or_else(all_copies)?, distances })
}
