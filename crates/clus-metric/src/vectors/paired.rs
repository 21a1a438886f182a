//! Dot products with a third fewer multiplications (Winograd, 1968).
//!
//! Of every three coordinates, the last two are paired: (a₁ + b₂)(a₂ + b₁) = a₁b₁ + a₂b₂ + a₁a₂ + b₁b₂. The last two
//! terms each belong to one row, and are taken off afterwards. That keeps two adders busy beside two multipliers.

use clus_core::Real;

use crate::engine::simd::{Simd, SimdFloat};
use crate::engine::tiles::{Cell, Fold, PANEL, add_coordinate, columns_at};

/// Whether the processor keeps its adders and multipliers busy at once. AMD's do from AVX-512 on, and only they have
/// SSE4a. Their earlier ones gain nothing, and have too few registers for the tile.
pub(super) fn pays() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("sse4a") && crate::engine::simd::level().as_avx512().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// What a row adds to each of its paired products.
#[inline(always)]
pub(super) fn surplus<F: Real>(row: &[F], centre: &[F]) -> f64 {
    let moved = |value: F, centre: F| (value - centre).to_f64();
    let mut sums = [0.0; 4];
    for (at, (row, centre)) in row.as_chunks::<3>().0.iter().zip(centre.as_chunks::<3>().0).enumerate() {
        sums[at % 4] += moved(row[1], centre[1]) * moved(row[2], centre[2]);
    }
    sums.iter().sum()
}

/// The dot product plus the [`surplus`] of both rows.
#[derive(Clone, Copy)]
pub(super) struct Paired;

impl<S: Simd, V: SimdFloat<S, Element: Cell>> Fold<S, V> for Paired {
    #[inline(always)]
    fn tile<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: [&[V::Element]; ROWS],
        lines: [&[[V::Element; PANEL]]; VECTORS],
        dims: usize,
    ) -> [[V; VECTORS]; ROWS] {
        let mut sums = [[V::splat(simd, V::Element::default()); VECTORS]; ROWS];
        let add_product = std::convert::identity(
            #[inline(always)]
            |sum: V, a: V, b: V| a.mul_add(b, sum),
        );
        let mut at = 0;
        while at < dims.saturating_sub(2) {
            let [first, second]: [[V; VECTORS]; 2] = [columns_at(simd, lines, at + 1), columns_at(simd, lines, at + 2)];
            for row in 0..ROWS {
                let own = [V::splat(simd, rows[row][at + 1]), V::splat(simd, rows[row][at + 2])];
                for vector in 0..VECTORS {
                    sums[row][vector] = (own[0] + second[vector]).mul_add(own[1] + first[vector], sums[row][vector]);
                }
            }
            add_coordinate(simd, &mut sums, rows, columns_at(simd, lines, at), at, add_product);
            at += 3;
        }
        for at in at..dims {
            add_coordinate(simd, &mut sums, rows, columns_at(simd, lines, at), at, add_product);
        }
        sums
    }
}
