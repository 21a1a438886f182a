//! Complete, average and weighted costs between clusters, reduced from tiles of item distances.

use std::ops::Range;

use clus_core::threads::OnThreads;
use clus_core::{Control, Dissimilarity, Result, Subset};
use clus_metric::vectorized;

use super::{Clusters, Member};
use crate::Linkage;
use crate::greedy::Nearest;

const TILE_ROWS: usize = 12;
const TILE_COLUMNS: usize = 1024;

/// The items of all clusters, one cluster after another.
pub(super) struct Groups<'a> {
    items: Box<dyn Dissimilarity + 'a>,
    /// Items are numbered by their position here.
    members: Vec<Member>,
    starts: Vec<usize>,
    linkage: Linkage,
    control: &'a Control,
}

impl<'a> Groups<'a> {
    pub fn new(clusters: &Clusters<'a>, control: &'a Control) -> Self {
        let all = || clusters.members.iter().flatten();
        let mut starts = vec![0];
        clusters.members.iter().for_each(|members| starts.push(starts[starts.len() - 1] + members.len()));
        Self {
            items: Subset::of(clusters.data, &all().map(|member| member.item).collect::<Vec<_>>()),
            members: all().enumerate().map(|(item, member)| Member { item, ..*member }).collect(),
            starts,
            linkage: clusters.linkage,
            control,
        }
    }

    /// Writes the costs from some clusters to some others, one row after another.
    pub fn costs(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        let first = self.starts[columns.start] / 16 * 16;
        let (width, mut to_items, mut tile) = (self.starts[columns.end] - first, Vec::new(), Vec::new());
        let (mut row, mut lines) = (rows.start, out.chunks_exact_mut(columns.len()));
        while row < rows.end {
            self.control.check()?;
            // Small clusters share a tile.
            let fit = self.starts[row + 1..=rows.end].partition_point(|&end| end - self.starts[row] <= TILE_ROWS);
            let together: Vec<_> = (row..row + fit.max(1)).map(|cluster| self.members_of(cluster)).collect();
            to_items.resize(together.len() * width, 0.0);
            costs_to_items(&*self.items, self.linkage, &together, first, &mut to_items, &mut tile)?;
            for (to_items, out) in to_items.chunks_exact(width).zip(&mut lines) {
                for (column, out) in columns.clone().zip(out) {
                    *out = reduce(self.linkage, self.members_of(column), |item| to_items[item - first]);
                }
            }
            row += together.len();
        }
        Ok(())
    }

    fn members_of(&self, cluster: usize) -> &[Member] {
        &self.members[self.starts[cluster]..self.starts[cluster + 1]]
    }

    pub fn all_nearest(&self) -> Result<Vec<Nearest>> {
        let len = self.starts.len() - 1;
        let nearest = |own: usize| {
            let mut costs = vec![0.0; len];
            self.costs(own..own + 1, 0..len, &mut costs)?;
            Ok(cheapest(own, costs.into_iter().enumerate()))
        };
        (0..len).par_try_map(nearest)
    }

    /// The nearest neighbour of one cluster, by a scan of all items in their own order.
    pub fn nearest_of(clusters: &Clusters<'_>, own: usize, control: &Control) -> Result<Nearest> {
        let mut to_items = vec![0.0; clusters.data.len()];
        to_items.chunks_mut(4 * TILE_COLUMNS).enumerate().par_try_each(|(part, to_items)| {
            control.check()?;
            costs_to_items(
                clusters.data,
                clusters.linkage,
                &[&clusters.members[own]],
                part * 4 * TILE_COLUMNS,
                to_items,
                &mut Vec::new(),
            )
        })?;
        let live = clusters.members.iter().enumerate().filter(|(_, members)| !members.is_empty());
        Ok(cheapest(
            own,
            live.map(|(other, members)| (other, reduce(clusters.linkage, members, |item| to_items[item]))),
        ))
    }
}

fn cheapest(own: usize, costs: impl Iterator<Item = (usize, f64)>) -> Nearest {
    let others = costs.filter(|&(other, _)| other != own).map(|(other, cost)| Nearest { cost, cluster: other as u32 });
    others.fold(Nearest::NONE, |best, other| if other < best { other } else { best })
}

fn reduce(linkage: Linkage, members: &[Member], cost: impl Fn(usize) -> f64) -> f64 {
    match linkage {
        Linkage::Complete => {
            members.iter().map(|member| cost(member.item)).fold(0.0, |most, cost| if cost > most { cost } else { most })
        }
        _ => members.iter().map(|member| member.share * cost(member.item)).sum(),
    }
}

/// The cost from some clusters to each single item from `first` on, one cluster after another.
fn costs_to_items(
    items: &dyn Dissimilarity,
    linkage: Linkage,
    clusters: &[&[Member]],
    first: usize,
    costs: &mut [f64],
    tile: &mut Vec<f64>,
) -> Result<()> {
    let width = costs.len() / clusters.len();
    let lines =
        clusters.iter().enumerate().flat_map(|(line, members)| members.iter().map(move |member| (line, member)));
    let (rows, targets): (Vec<_>, Vec<_>) = lines.map(|(line, member)| (member.item, (line, member.share))).unzip();
    costs.fill(0.0);
    tile.resize(tile.len().max(TILE_ROWS.min(rows.len()) * TILE_COLUMNS.min(width)), 0.0);
    for start in (0..width).step_by(TILE_COLUMNS) {
        let len = TILE_COLUMNS.min(width - start);
        for (rows, targets) in rows.chunks(TILE_ROWS).zip(targets.chunks(TILE_ROWS)) {
            let tile = &mut tile[..rows.len() * len];
            items.block(rows, first + start..first + start + len, tile)?;
            vectorized!(_simd => for (&(line, share), distances) in targets.iter().zip(tile.chunks_exact(len)) {
                let pairs = costs[line * width + start..].iter_mut().zip(distances);
                match linkage {
                    Linkage::Complete => pairs.for_each(|(cost, &distance)| *cost = if distance > *cost { distance } else { *cost }),
                    _ => pairs.for_each(|(cost, distance)| *cost += share * distance),
                }
            });
        }
    }
    Ok(())
}
