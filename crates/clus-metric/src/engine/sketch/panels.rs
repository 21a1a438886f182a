//! Sketches laid out one per vector lane, and the kernel that scans them.

use fearless_simd::{i16x32, i32x16};

use super::Sketch;
use crate::engine::memory;
use crate::engine::simd::{Bytes, Simd, SimdBase, SimdIntWiden};
use clus_core::threads::OnThreads;

/// The number of rows in a panel.
pub const PANEL: usize = 16;

/// The score of an empty lane. It is below every [`Sketch::least_score`].
pub const UNREACHABLE: i32 = -(1 << 30) - 1;

/// One score per lane of a panel.
pub type Scores<S> = i32x16<S>;

/// Sketches in panels. A panel is a line of minus half the squared lengths, then a line per coordinate pair.
#[derive(Debug, Clone)]
pub struct Panels {
    lines_per_panel: usize,
    lines: Vec<[i32; PANEL]>,
}

impl Panels {
    /// Packs the given rows in order; the last panel may have empty lanes.
    pub fn new(sketch: &Sketch, rows: &[u32]) -> Self {
        let lines_per_panel = sketch.width() + 1;
        let mut lines: Vec<[i32; PANEL]> = memory::zeros(rows.len().div_ceil(PANEL) * lines_per_panel);
        let run = 1 + 4096 / lines_per_panel;
        let pack = |(panel, rows): (&mut [[i32; PANEL]], &[u32])| {
            panel[0] = [UNREACHABLE; PANEL];
            for (lane, &row) in rows.iter().enumerate() {
                panel[0][lane] = -(sketch.norm(row as usize) >> 1);
                panel[1..].iter_mut().zip(sketch.row(row as usize)).for_each(|(line, &pair)| line[lane] = pair);
            }
        };
        let runs = lines.chunks_mut(run * lines_per_panel).zip(rows.chunks(run * PANEL));
        runs.par_each(|(lines, rows)| lines.chunks_mut(lines_per_panel).zip(rows.chunks(PANEL)).for_each(pack));
        Self { lines_per_panel, lines }
    }

    /// The lines of one panel.
    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[[i32; PANEL]] {
        &self.lines[panel * self.lines_per_panel..][..self.lines_per_panel]
    }
}

/// For each row a and each lane b, the score a·b − ⌊|b|²/2⌋. A higher score is nearer: the squared sketch distance
/// is |a|² − 2 × score, or one more.
#[inline(always)]
pub fn scores<S: Simd, const ROWS: usize>(
    simd: S,
    mut rows: [&[i32]; ROWS],
    panel: &[[i32; PANEL]],
) -> [Scores<S>; ROWS] {
    let mut sums = [i32x16::load_array_ref(simd, &panel[0]); ROWS];
    let lines = &panel[1..];
    for row in &mut rows {
        *row = &row[..lines.len()];
    }
    for (at, line) in lines.iter().enumerate() {
        let line: i16x32<S> = i32x16::load_array_ref(simd, line).bitcast();
        for row in 0..ROWS {
            let pair: i16x32<S> = i32x16::splat(simd, rows[row][at]).bitcast();
            sums[row] += line.pairwise_dot_product(pair);
        }
    }
    sums
}

/// Like [`scores`] with the roles exchanged: for each of `COUNT` lanes b of `panel` from `first` on, its scores against
/// all the `rows`, which are given as a line per coordinate pair.
#[inline(always)]
pub fn scores_of_lanes<S: Simd, const COUNT: usize>(
    simd: S,
    rows: &[[i32; PANEL]],
    panel: &[[i32; PANEL]],
    first: usize,
) -> [Scores<S>; COUNT] {
    let mut sums = [i32x16::splat(simd, 0); COUNT];
    for (sum, &start) in sums.iter_mut().zip(&panel[0][first..][..COUNT]) {
        *sum = i32x16::splat(simd, start);
    }
    for (line, pairs) in rows.iter().zip(&panel[1..]) {
        let line: i16x32<S> = i32x16::load_array_ref(simd, line).bitcast();
        for (sum, &pair) in sums.iter_mut().zip(&pairs[first..][..COUNT]) {
            *sum += line.pairwise_dot_product(i32x16::splat(simd, pair).bitcast::<i16x32<S>>());
        }
    }
    sums
}
