//! Assignment by sketches alone, for rows narrow enough to be sketched whole.
//!
//! Sixteen rows, one to a vector lane, meet every centre and keep their best two scores. Such a sketch bounds a
//! distance from both sides, so a clear lead decides the label without a look at the row itself. The lead is kept, as
//! in Hamerly's "Making k-means even faster" (2010), and the row rests until the centres' moves could have used it up.

use std::ops::Range;

use clus_core::{Control, Result};
use clus_metric::engine::memory::prefetch;
use clus_metric::engine::simd::vectors::{f32x16, i32x16};
use clus_metric::engine::simd::{
    Lane, Select, Simd, SimdBase, SimdCvtFloat, SimdCvtTruncate, SimdFloat, SimdMask, lanes,
};
use clus_metric::engine::sketch::{PANEL, UNREACHABLE, scores, scores_of_lanes};
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;

use super::{Centres, Move, Sketched, UNASSIGNED};

/// The centres that meet a batch at once: as many as 256-bit registers hold sums for.
const TOGETHER: usize = 4;

/// The labels and leads of one block of rows.
pub(crate) struct Sweep {
    rows: Range<usize>,
    labels: Vec<u32>,
    /// How much nearer than any other each row's centre is at least, in sketch units.
    leads: Vec<u16>,
}

impl Sweep {
    pub const BLOCK_ROWS: usize = 2048;

    pub fn new(rows: Range<usize>) -> Self {
        Self { labels: vec![UNASSIGNED; rows.len()], leads: vec![0; rows.len()], rows }
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// Brings the labels up to date, and returns the changes.
    pub fn assign<F: Lane>(
        &mut self,
        rows: &Sketched<'_, F>,
        centres: &Centres<F>,
        control: &Control,
    ) -> Result<Vec<Move>> {
        let (mut moves, mut close, whole_below) = (Vec::new(), Vec::new(), rows.sketcher.whole_below());
        let mut panel = vec![[0; PANEL]; rows.sketch.width()];
        vectorized!(simd => {
            for batch in self.spend_leads(centres).chunks(PANEL) {
                control.check()?;
                let (slots, leads) = self.sweep(simd, rows, centres, batch, &mut panel);
                for ((&at, slot), lead) in batch.iter().zip(slots).zip(leads) {
                    let label = centres.in_slot[slot as usize];
                    let lead = if centres.sketch.norm(label as usize) < whole_below { lead as u16 } else { 0 };
                    self.leads[usize::from(at)] = lead;
                    if lead > 0 {
                        self.relabel(at, label, &mut moves);
                    } else {
                        prefetch(rows.points.row(self.rows.start + usize::from(at)));
                        close.push((at, label));
                    }
                }
            }
            for (at, favourite) in close {
                control.check()?;
                let label = nearest_exactly(simd, rows, centres, self.rows.start + usize::from(at), favourite);
                self.relabel(at, label, &mut moves);
            }
            Ok(moves)
        })
    }

    /// Shortens each lead by the last move of the centres, and returns the rows that have none left.
    #[inline(always)]
    fn spend_leads<F: Lane>(&mut self, centres: &Centres<F>) -> Vec<u16> {
        let most = centres.group_drift.iter().copied().max().unwrap_or_default();
        let last = centres.drift.len() - 1;
        let mut list: Vec<u16> = self.labels.iter().map(|&label| centres.drift[last.min(label as usize)]).collect();
        for (lead, &own) in self.leads.iter_mut().zip(&list) {
            *lead = lead.saturating_sub(own).saturating_sub(most);
        }
        let mut count = 0;
        for (at, &lead) in self.leads.iter().enumerate() {
            list[count] = at as u16;
            count += usize::from(lead == 0);
        }
        list.truncate(count);
        list
    }

    /// For up to 16 rows, the slot of the centre with the best score, and its lead. `panel` is working memory.
    #[inline(always)]
    fn sweep<S: Simd, F: Lane>(
        &self,
        simd: S,
        rows: &Sketched<'_, F>,
        centres: &Centres<F>,
        batch: &[u16],
        panel: &mut [[i32; PANEL]],
    ) -> ([i32; PANEL], [i32; PANEL]) {
        let mut norms = [0; PANEL];
        for (lane, &at) in batch.iter().enumerate().take(PANEL) {
            let row = self.rows.start + usize::from(at);
            norms[lane] = rows.sketch.norm(row);
            panel.iter_mut().zip(rows.sketch.row(row)).for_each(|(line, &pair)| line[lane] = pair);
        }
        // The low bits of a score make way for the slot of its centre.
        let low_bits = centres.in_slot.len().next_power_of_two() as i32 - 1;
        let (mut best, mut second) = (i32x16::splat(simd, UNREACHABLE), i32x16::splat(simd, UNREACHABLE));
        let mut slot = i32x16::splat(simd, 0);
        for first in 0..centres.in_slot.len().div_ceil(TOGETHER) {
            let (others, lane) = (centres.panels.panel(first * TOGETHER / PANEL), first * TOGETHER % PANEL);
            for score in scores_of_lanes::<S, TOGETHER>(simd, panel, others, lane) {
                let score = score & !low_bits | slot;
                (best, second, slot) = (best.max(score), second.max(best.min(score)), slot + 1);
            }
        }

        // A squared sketch distance is the norm less twice the score, or one more. Scores from -2^29 up keep it in range.
        let norms = i32x16::load_array(simd, norms);
        let farthest = norms - ((best & !low_bits) << 1) + 1;
        let rival = norms - ((second | low_bits).max(-(1 << 29)) << 1);
        let [farthest, rival] = [f32x16::float_from(farthest), f32x16::float_from(rival.max(0))];
        let leads = i32x16::truncate_from(rival.sqrt() - farthest.sqrt() - 2.0 * rows.sketcher.slack() as f32);
        let is_sound = norms.simd_lt(rows.sketcher.whole_below()) & best.simd_gt(-(1 << 29));
        (*(best & low_bits), *is_sound.select(leads.max(0), i32x16::splat(simd, 0)))
    }

    #[inline(always)]
    fn relabel(&mut self, at: u16, to: u32, moves: &mut Vec<Move>) {
        let from = std::mem::replace(&mut self.labels[usize::from(at)], to);
        if from != to {
            moves.push(Move { row: (self.rows.start + usize::from(at)) as u32, from, to });
        }
    }
}

/// Decides a close race by real distances, among the centres that the sketch cannot put behind the `favourite`.
#[inline(always)]
fn nearest_exactly<S: Simd, F: Lane>(
    simd: S,
    rows: &Sketched<'_, F>,
    centres: &Centres<F>,
    row: usize,
    favourite: u32,
) -> u32 {
    let point = rows.points.row(row);
    let mut best = (squared_distance(simd, point, centres.points.row(favourite as usize)), favourite);
    let least_score = rows.sketch.least_score(row, rows.sketcher.reach(best.0));
    for (panel, in_lane) in centres.in_slot.chunks(PANEL).enumerate() {
        let [scores] = scores(simd, [rows.sketch.row(row)], centres.panels.panel(panel));
        for centre in lanes(scores.simd_ge(least_score).to_bitmask()).map(|lane| in_lane[lane]) {
            let rival = (squared_distance(simd, point, centres.points.row(centre as usize)), centre);
            best = if rival < best { rival } else { best };
        }
    }
    best.1
}
