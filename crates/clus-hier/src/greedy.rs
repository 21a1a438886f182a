//! Merging the closest pair first, with a queue of nearest neighbours. It suits every linkage, inversions included.
//!
//! Each cluster queues its nearest neighbour when it is made. So for any two clusters, the younger has an entry no
//! costlier than their distance, and the first entry whose clusters are both unchanged is the closest pair. An entry
//! whose neighbour has changed is searched again, but only once it comes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clus_core::Result;
use clus_core::threads;
use clus_metric::engine::memory::prefetch;

/// A cluster's neighbour, and the cost of merging with it.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Nearest {
    pub cost: f64,
    pub cluster: u32,
}

impl Nearest {
    pub const NONE: Self = Self { cost: f64::INFINITY, cluster: u32::MAX };
}

/// Numbered clusters that can be searched and merged.
pub(crate) trait Mergeable {
    fn nearest(&mut self, cluster: usize) -> Result<Nearest>;

    /// Announces that a cluster may soon be searched from or merged.
    fn prefetch(&self, _cluster: usize) {}

    /// The merged cluster keeps the number `kept`.
    fn merge(&mut self, kept: usize, gone: usize, cost: f64) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// Costs are not negative, so their bits order as they do.
    cost_bits: u64,
    cluster: u32,
    neighbour: u32,
    /// The number of merges done when the entry was made.
    time: u32,
}

/// Makes `merges` merges, given the nearest neighbour of each cluster.
pub(crate) fn merge_greedily(clusters: &mut impl Mergeable, nearest: &[Nearest], merges: usize) -> Result<()> {
    let entry = |cluster: u32, nearest: Nearest, time: u32| Entry {
        cost_bits: nearest.cost.abs().to_bits(),
        cluster,
        neighbour: nearest.cluster,
        time,
    };
    // Sorted, the first entries stream from memory, and only later ones need the heap.
    let mut first: Vec<Entry> = (0..).zip(nearest).map(|(cluster, &nearest)| entry(cluster, nearest, 0)).collect();
    threads::sort_by_key(&mut first, |&entry| Reverse(entry));
    let mut later: BinaryHeap<Reverse<Entry>> = BinaryHeap::new();
    let (mut changed_at, mut time) = (vec![0; nearest.len()], 0);

    while (time as usize) < merges {
        let from_first = first.pop_if(|first| later.peek().is_none_or(|later| *first < later.0));
        let mut top = from_first.or_else(|| later.pop().map(|entry| entry.0)).expect("every cluster has an entry");
        // Pairs come in order of cost, and so from all over memory.
        let coming = if from_first.is_some() { first.iter().rev().nth(3) } else { later.peek().map(|entry| &entry.0) };
        if let Some(cluster) = coming.map(|entry| entry.cluster as usize) {
            prefetch(&changed_at[cluster..cluster]);
            clusters.prefetch(cluster);
        }
        if changed_at[top.cluster as usize] > top.time {
            continue;
        }
        if changed_at[top.neighbour as usize] > top.time {
            let renewed = entry(top.cluster, clusters.nearest(top.cluster as usize)?, time);
            // Merging at once on a tie keeps a crowd of equal entries from each searching after every merge.
            if renewed.cost_bits > top.cost_bits {
                later.push(Reverse(renewed));
                continue;
            }
            top = renewed;
        }
        clusters.merge(top.cluster as usize, top.neighbour as usize, f64::from_bits(top.cost_bits))?;
        time += 1;
        (changed_at[top.cluster as usize], changed_at[top.neighbour as usize]) = (time, u32::MAX);
        if (time as usize) < merges {
            later.push(Reverse(entry(top.cluster, clusters.nearest(top.cluster as usize)?, time)));
        }
    }
    Ok(())
}
