//! The minimum spanning tree, plain or by mutual reachability. Until the end, weights are keys and items are slots.

mod boruvka;
mod prim;
mod run;
mod stretched;

use clus_core::{Control, Error, Result, threads};

use self::stretched::Stretched;
use crate::Index;

/// An edge between two items.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Edge {
    /// The two items.
    pub ends: [usize; 2],
    /// Their distance, or their mutual reachability.
    pub weight: f64,
}

/// A minimum spanning tree.
#[derive(Debug, Clone, PartialEq)]
pub struct SpanningTree {
    /// One fewer than the items, lightest first.
    pub edges: Vec<Edge>,
    /// Each item's distance to its `min_samples`th nearest item, itself included.
    pub core_distances: Vec<f64>,
}

impl Index<'_> {
    /// The minimum spanning tree under max(distance, core distance of either end). With `min_samples` 1, core
    /// distances are 0, and that is the plain tree.
    pub fn spanning_tree(&self, min_samples: usize, control: &Control) -> Result<SpanningTree> {
        self.robust_spanning_tree(min_samples, 1.0, control)
    }

    /// The same under max(distance / `alpha`, core distance of either end), for a finite `alpha` above 0.
    pub fn robust_spanning_tree(&self, min_samples: usize, alpha: f64, control: &Control) -> Result<SpanningTree> {
        Error::check_count("min_samples", min_samples, self.rows().len())?;
        let (rows, curve) = (self.rows(), Stretched::new(self.curve(), alpha)?);
        let (mut links, cores) = match self.data().geometry().filter(prim::suits) {
            Some(geometry) => {
                let keys = if min_samples > 1 { self.core_keys(min_samples, control)? } else { vec![0.0; rows.len()] };
                let cores: Vec<f64> = keys.into_iter().map(|key| curve.core(key)).collect();
                (prim::links(&geometry, rows, &cores), cores)
            }
            None => boruvka::links_and_cores(self, min_samples, curve, control)?,
        };
        threads::sort_by_key(&mut links, |link| link.weight.to_bits());
        let edge = |link: &Link| Edge {
            ends: [link.from, link.to].map(|slot| rows[slot as usize] as usize),
            weight: curve.distance(link.weight),
        };
        Ok(SpanningTree {
            edges: threads::tabulate(links.len(), 1 << 14, |at| edge(&links[at])),
            core_distances: match min_samples {
                1 => vec![0.0; rows.len()],
                _ => self.by_row(&cores).into_iter().map(|core| curve.distance(core)).collect(),
            },
        })
    }
}

/// An edge between two slots.
#[derive(Debug, Clone, Copy)]
struct Link {
    weight: f64,
    from: u32,
    to: u32,
}
