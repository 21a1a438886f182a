//! Prim's algorithm, for so few items that measuring every pair takes less time than searching.

use clus_core::{Curve, Geometry, Norm, Real, with_points};
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Select, Simd, SimdBase};
use clus_metric::vectorized;

use super::Link;
use crate::engine::exact_key;
use crate::engine::scanners::add_axis;

const LANES: usize = 8;
/// The square of the number of items, times the work for one pair, up to which it is the faster.
const MOST_STEPS: usize = 4 << 20;

pub(super) fn suits(geometry: &Geometry<'_>) -> bool {
    let steps = geometry.points.len().saturating_pow(2).saturating_mul(geometry.points.dims() + 4);
    geometry.curve != Curve::LowerBound && steps <= MOST_STEPS
}

/// `rows` and `cores` are by slot.
pub(super) fn links(geometry: &Geometry<'_>, rows: &[u32], cores: &[f64]) -> Vec<Link> {
    let (points, lines) = (&geometry.points, AXES + geometry.points.dims());
    let mut outside = Outside { lines, cells: vec![[f64::INFINITY; LANES]; rows.len().div_ceil(LANES) * lines] };
    for (slot, (&row, &core)) in rows.iter().zip(cores).enumerate() {
        with_points!(points, points => {
            let coordinates = points.row(row as usize).iter().map(|value| value.to_f64());
            outside.set(slot, [f64::INFINITY, 0.0, slot as f64, core].into_iter().chain(coordinates));
        });
    }
    let (mut links, mut newest, mut last) = (Vec::with_capacity(rows.len()), Vec::new(), Vec::new());
    vectorized!(simd => {
        let mut place = 0;
        for len in (1..rows.len()).rev() {
            // The last item outside takes the place of the one that joins the tree.
            outside.get(place, &mut newest);
            outside.get(len, &mut last);
            outside.set(place, last.iter().copied());
            outside.set(len, [f64::INFINITY; AXES].into_iter());
            place = match geometry.norm {
                Norm::Euclidean => outside.offer(simd, Norm::Euclidean, &newest, len),
                norm => outside.offer(simd, norm, &newest, len),
            };
            // The lanes sum a long row in another order than a search does.
            let [from, to] = [FROM, SLOT].map(|line| outside.cell(place, line) as usize);
            let key = exact_key(simd, geometry.norm, (points, rows[from] as usize), (points, rows[to] as usize));
            links.push(Link { weight: key.max(cores[from]).max(cores[to]), from: from as u32, to: to as u32 });
        }
    });
    links
}

/// The lines of a group of items: the lightest edge from the tree and where it starts, and then the item itself.
const OFFER: usize = 0;
const FROM: usize = 1;
const SLOT: usize = 2;
const CORE: usize = 3;
const AXES: usize = 4;

/// The items that are not yet in the tree, one to a lane. An empty lane has an infinite core, so it takes no offer.
struct Outside {
    lines: usize,
    cells: Vec<[f64; LANES]>,
}

impl Outside {
    #[inline(always)]
    fn cell(&self, place: usize, line: usize) -> f64 {
        self.cells[place / LANES * self.lines + line][place % LANES]
    }

    #[inline(always)]
    fn get(&self, place: usize, item: &mut Vec<f64>) {
        item.clear();
        item.extend(self.cells[place / LANES * self.lines..][..self.lines].iter().map(|line| line[place % LANES]));
    }

    #[inline(always)]
    fn set(&mut self, place: usize, item: impl Iterator<Item = f64>) {
        let lines = self.cells[place / LANES * self.lines..].iter_mut();
        lines.zip(item).for_each(|(line, value)| line[place % LANES] = value);
    }

    /// Offers the edges from `newest` to the first `len` items, and returns the place of the one with the lightest.
    #[inline(always)]
    fn offer<S: Simd>(&mut self, simd: S, norm: Norm, newest: &[f64], len: usize) -> usize {
        let (zero, from, core) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, newest[SLOT]), newest[CORE]);
        let (mut least, mut least_group, mut group) = (f64x8::splat(simd, f64::INFINITY), zero, zero);
        for lines in self.cells.chunks_exact_mut(self.lines).take(len.div_ceil(LANES)) {
            let (state, axes) = lines.split_at_mut(AXES);
            let mut keys = zero;
            for (line, &value) in axes.iter().zip(&newest[AXES..]) {
                keys = add_axis(norm, keys, f64x8::load_array_ref(simd, line) - value);
            }
            let new = keys.max(f64x8::load_array_ref(simd, &state[CORE])).max(core);
            let old = f64x8::load_array_ref(simd, &state[OFFER]);
            state[FROM] = *new.simd_lt(old).select(from, f64x8::load_array_ref(simd, &state[FROM]));
            let offers = new.min(old);
            state[OFFER] = *offers;
            least_group = offers.simd_lt(least).select(group, least_group);
            least = least.min(offers);
            group += 1.0;
        }
        let lane = (0..LANES).min_by_key(|&lane| least[lane].to_bits()).unwrap_or_default();
        least_group[lane] as usize * LANES + lane
    }
}
