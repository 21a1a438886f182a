//! Rows of true and false, 64 to a word. Every boolean metric follows from `n11` and the rows' own counts.

use std::ops::Range;
use std::sync::OnceLock;

use clus_core::{Points, Real};

use super::formula::ratio;
use crate::engine::simd::{Simd, SimdInt};
use crate::engine::tiles::Panels;
use crate::{Metric, vectorized};

#[derive(Debug)]
pub(super) struct Bits {
    words: Vec<u64>,
    dims: usize,
    /// The number of true values in each row.
    counts: Vec<f64>,
    panels: OnceLock<Panels<u64>>,
}

impl Bits {
    /// `None` unless the metric is boolean, or is Hamming's and the values are all 0 or 1.
    pub fn pack<F: Real>(metric: &Metric, points: &Points<'_, F>) -> Option<Self> {
        let (zero, one) = (F::default(), F::from_f64(1.0));
        let binary = |row: &[F]| row.iter().fold(true, |all, &value| all & ((value == zero) | (value == one)));
        if !(metric.is_boolean() || (*metric == Metric::Hamming && points.rows().all(binary))) {
            return None;
        }
        let width = points.dims().div_ceil(64);
        let (mut words, mut counts) = (vec![0u64; points.len() * width], Vec::with_capacity(points.len()));
        vectorized!(_simd => {
            for (row, words) in points.rows().zip(words.chunks_exact_mut(width)) {
                for (values, word) in row.chunks(64).zip(&mut *words) {
                    *word = values.iter().enumerate().fold(0, |word, (at, &x)| word | (u64::from(x != zero) << at));
                }
                counts.push(words.iter().map(|word| word.count_ones()).sum::<u32>().into());
            }
        });
        Some(Self { words, dims: points.dims(), counts, panels: OnceLock::new() })
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[u64] {
        let width = self.dims.div_ceil(64);
        &self.words[row * width..][..width]
    }

    pub fn distance(&self, metric: &Metric, row: usize, stored: &Self, column: usize) -> f64 {
        vectorized!(_simd => {
            let both: u32 = self.row(row).iter().zip(stored.row(column)).map(|(a, b)| (a & b).count_ones()).sum();
            let mut out = [both.into()];
            self.finish(metric, row, &stored.counts[column..=column], &mut out);
            out[0]
        })
    }

    pub fn block(&self, metric: &Metric, rows: &[usize], stored: &Self, columns: Range<usize>, out: &mut [f64]) {
        let pack = || Panels::new(stored.counts.len(), self.dims.div_ceil(64), |row| stored.row(row).iter().copied());
        let panels = stored.panels.get_or_init(pack);
        let words = rows.iter().map(|&row| self.row(row)).collect::<Vec<_>>().concat();
        vectorized!(simd => {
            count_shared(simd, panels, &words, columns.clone(), out);
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(columns.len())) {
                self.finish(metric, row, &stored.counts[columns.clone()], out);
            }
        });
    }

    /// Replaces each `n11` in `out` by the distance.
    #[inline(always)]
    fn finish(&self, metric: &Metric, row: usize, counts: &[f64], out: &mut [f64]) {
        let (n, own) = (self.dims as f64, self.counts[row]);
        macro_rules! each {
            (|$n11:ident, $r:ident| $distance:expr) => {
                for (out, other) in out.iter_mut().zip(counts) {
                    let ($n11, $r) = (*out, own + other - 2.0 * *out);
                    *out = $distance;
                }
            };
        }
        match metric {
            Metric::Jaccard => each!(|n11, r| ratio(r, n11 + r)),
            Metric::Dice => each!(|n11, r| ratio(r, 2.0 * n11 + r)),
            Metric::Yule => each!(|n11, r| {
                let discordant = (own - n11) * (r - (own - n11));
                ratio(2.0 * discordant, n11 * (n - n11 - r) + discordant)
            }),
            Metric::Kulsinski => each!(|n11, r| (r - n11 + n) / (r + n)),
            Metric::RogersTanimoto | Metric::SokalMichener => each!(|_n11, r| 2.0 * r / (n + r)),
            Metric::RussellRao => each!(|n11, _r| (n - n11) / n),
            Metric::SokalSneath => each!(|n11, r| ratio(2.0 * r, n11 + 2.0 * r)),
            _ => each!(|_n11, r| r / n),
        }
    }
}

#[inline(always)]
fn count_shared<S: Simd>(simd: S, panels: &Panels<u64>, rows: &[u64], columns: Range<usize>, out: &mut [f64]) {
    panels.fold::<S, S::u64s, 4, 2>(
        simd,
        rows,
        columns,
        out,
        #[inline(always)]
        |sum: S::u64s, a: S::u64s, b: S::u64s| sum + (a & b).count_ones(),
    );
}
