//! Clusters as hills of the density, and the test for a valley between two of them.
//!
//! At a scale of k neighbours, the *saddle* of a border is the least radius that holds k items round both ends of an
//! edge across it. A ball of that radius holds more on the hills if there is a valley. Counts in equal balls need no
//! dimension and no volume, so the test suits any metric.

use std::collections::BTreeMap;

use clus_core::Labels;

use super::{DOUBT, Terrain, cylinder};
use crate::agreement::entropy;

/// The neighbours of an item that its edges go to.
const EDGES: usize = 10;
/// The neighbours of an item whose clusters its own should foretell.
const FORETOLD: usize = 5;
/// The steps between a scale and one with four times the neighbours.
const SPAN: usize = 4;

pub struct Hills<'a> {
    terrain: &'a Terrain,
    hills: Vec<Hill>,
    /// By the two hills, the lower number first.
    borders: BTreeMap<[usize; 2], Border>,
    /// How often an item of one hill has a neighbour in another, either way round.
    meetings: Vec<Vec<usize>>,
}

#[derive(Default)]
struct Hill {
    members: Vec<usize>,
    /// For each scale, the radius within which the densest eighth of the members have that many fellows. The very least would be a fluke.
    top: Vec<f64>,
    /// The distance from each item to this hill, if that is among its neighbours.
    distances: Vec<f64>,
}

struct Border {
    /// One for each scale.
    saddles: Vec<f64>,
    evidence: Option<f64>,
    /// Whether the costlier test along the line between the means has had its say.
    is_settled: bool,
}

impl<'a> Hills<'a> {
    pub fn new(terrain: &'a Terrain, labels: &Labels) -> Self {
        let hills: Vec<_> = labels.members().into_iter().map(|members| Hill::new(terrain, labels, members)).collect();
        let meetings = vec![vec![0; hills.len()]; hills.len()];
        let mut this = Self { terrain, hills, borders: BTreeMap::new(), meetings };
        let hill = |item: usize| labels[item] as usize;
        let cross = |this: &mut Self, ends: [usize; 2], length: f64| {
            let radii = terrain.radii(ends[0]).zip(terrain.radii(ends[1]));
            this.lower_saddles(ends.map(hill), radii.map(|(a, b)| a.max(b).max(length)));
        };
        for (item, neighbours) in terrain.neighbours.iter().enumerate() {
            for (rank, &(other, distance)) in neighbours.iter().enumerate() {
                let nearest = &mut this.hills[hill(other)].distances[item];
                *nearest = nearest.min(distance);
                if rank < EDGES {
                    cross(&mut this, [item, other], distance);
                }
                if rank < FORETOLD {
                    this.meetings[hill(item)][hill(other)] += 1;
                    this.meetings[hill(other)][hill(item)] += 1;
                }
            }
        }
        terrain.bridges.iter().for_each(|&(ends, length)| cross(&mut this, ends, length));
        this
    }

    fn lower_saddles(&mut self, [a, b]: [usize; 2], saddles: impl Iterator<Item = f64>) {
        if a != b {
            let scales = self.terrain.scales.len();
            let new = || Border { saddles: vec![f64::INFINITY; scales], evidence: None, is_settled: false };
            let border = self.borders.entry([a.min(b), a.max(b)]).or_insert_with(new);
            border.saddles.iter_mut().zip(saddles).for_each(|(known, saddle)| *known = known.min(saddle));
        }
    }

    pub fn count(&self) -> usize {
        self.hills.iter().filter(|hill| !hill.members.is_empty()).count()
    }

    pub fn entropy(&self) -> f64 {
        entropy(&Vec::from_iter(self.hills.iter().map(|hill| hill.members.len())))
    }

    /// The mutual information between the hills of neighbours.
    pub fn information(&self) -> f64 {
        let totals: Vec<usize> = self.meetings.iter().map(|row| row.iter().sum()).collect();
        2.0 * entropy(&totals) - entropy(&self.meetings.concat())
    }

    /// The border with the least evidence of a valley, or any that has too little to count. `None` for one hill.
    pub fn weakest_border(&mut self) -> Option<([usize; 2], f64)> {
        let (terrain, hills) = (self.terrain, &self.hills);
        loop {
            let rated = self.borders.iter_mut().map(|(&pair, border)| {
                let sides = pair.map(|hill| &hills[hill]);
                (*border.evidence.get_or_insert_with(|| saddle_evidence(terrain, sides, &border.saddles)), pair, border)
            });
            let (mut evidence, pair, border) = rated.min_by(|a, b| a.0.total_cmp(&b.0))?;
            if border.is_settled || evidence >= DOUBT.end {
                return Some((pair, evidence));
            }
            // A line between two arcs of one ring crosses its hole, so it is only for hills that fill space.
            let sides = pair.map(|hill| &hills[hill]);
            if let Some(points) = terrain.points.as_ref().filter(|points| points.dims() > 2)
                && sides.iter().all(|hill| hill.is_solid(terrain.scales))
            {
                evidence = evidence.max(cylinder::evidence(points, sides.map(|hill| &hill.members[..])));
            }
            (border.evidence, border.is_settled) = (Some(evidence), true);
            if evidence <= DOUBT.start {
                return Some((pair, evidence));
            }
        }
    }

    pub fn merge(&mut self, [kept, gone]: [usize; 2]) {
        let Hill { members, top, distances } = std::mem::take(&mut self.hills[gone]);
        let hill = &mut self.hills[kept];
        hill.members.extend(members);
        for (own, other) in hill.top.iter_mut().zip(top).chain(hill.distances.iter_mut().zip(distances)) {
            *own = own.min(other);
        }
        let changed: Vec<_> =
            self.borders.extract_if(.., |pair, _| pair.contains(&kept) || pair.contains(&gone)).collect();
        for (pair, border) in changed {
            self.lower_saddles(pair.map(|hill| if hill == gone { kept } else { hill }), border.saddles.into_iter());
        }
        for other in 0..self.meetings.len() {
            self.meetings[kept][other] += std::mem::take(&mut self.meetings[gone][other]);
        }
        self.meetings.iter_mut().for_each(|row| row[kept] += std::mem::take(&mut row[gone]));
    }
}

impl Hill {
    fn new(terrain: &Terrain, labels: &Labels, members: Vec<usize>) -> Self {
        let mut radii = vec![Vec::with_capacity(members.len()); terrain.scales.len()];
        let mut own = Vec::new();
        for &item in &members {
            // Only its own members raise a hill, or another one nearby would lift part of it.
            own.clear();
            own.extend(terrain.neighbours[item].iter().filter(|other| labels[other.0] == labels[item]).map(|it| it.1));
            for (radii, &count) in radii.iter_mut().zip(terrain.scales) {
                radii.push(own.get(count - 1).copied().unwrap_or(f64::INFINITY));
            }
        }
        let low_radius = |mut radii: Vec<f64>| {
            let at = radii.len().checked_sub(1)? / 8;
            Some(*radii.select_nth_unstable_by(at, f64::total_cmp).1)
        };
        let top = radii.into_iter().filter_map(low_radius).collect();
        Self { members, top, distances: vec![f64::INFINITY; terrain.len()] }
    }

    /// How many other members a ball of this radius holds on the top of the hill.
    fn count_within(&self, scales: &[usize], radius: f64) -> f64 {
        match self.top.partition_point(|&top| top < radius) {
            0 => 0.0,
            at if self.top.get(at).is_none_or(|top| top.is_infinite()) => scales[at - 1] as f64,
            at => {
                let share = (radius - self.top[at - 1]) / (self.top[at] - self.top[at - 1]);
                scales[at - 1] as f64 + share * (scales[at] - scales[at - 1]) as f64
            }
        }
    }

    /// The evidence that the top is denser than a place where a ball of this radius holds `low` items.
    fn rise(&self, scales: &[usize], radius: f64, low: f64) -> f64 {
        let high = self.count_within(scales, radius);
        let Some(last) = self.top.iter().rposition(|top| top.is_finite()) else { return excess(high, low) };
        if radius <= self.top[last] || high < low {
            return excess(high, low);
        }
        // A small hill runs out of members before the ball is full, so the ratio of the densities has to speak.
        let ratio = high / low * (radius / self.top[last]).powf(self.dimension(scales, last).min(2.0));
        excess(high, low).max(ratio.ln() / (1.0 / low + 1.0 / high).sqrt())
    }

    /// The power of the radius by which the count grows, just below the scale `upper`: 1 on a line, 2 on a sheet.
    fn dimension(&self, scales: &[usize], upper: usize) -> f64 {
        let upper = upper.min(self.top.partition_point(|top| top.is_finite()).saturating_sub(1));
        let lower = upper.saturating_sub(SPAN);
        ((scales[upper] as f64 / scales[lower] as f64).ln() / (self.top[upper] / self.top[lower]).ln()).max(1.0)
    }

    fn is_solid(&self, scales: &[usize]) -> bool {
        self.dimension(scales, scales.partition_point(|&count| 2 * count < self.members.len())) > 2.0
    }
}

/// By how many standard errors one Poisson count is above another.
pub fn excess(high: f64, low: f64) -> f64 {
    (high - low) / (high + low).sqrt()
}

/// The [`excess`] that the sparsest of so many windows shows by chance: the largest of n normal values is about
/// sqrt(2 ln n), and that is the noise of only one of the two counts.
pub fn luck(windows: f64) -> f64 {
    windows.ln_1p().sqrt()
}

/// The best evidence, over the scales, that the border lies below both hills.
fn saddle_evidence(terrain: &Terrain, [a, b]: [&Hill; 2], saddles: &[f64]) -> f64 {
    let scales = terrain.scales;
    let at_scale = |(scale, &saddle): (usize, &f64)| {
        let (low, high) = (scales[scale] as f64, a.count_within(scales, saddle).min(b.count_within(scales, saddle)));
        let rise = a.rise(scales, saddle, low).min(b.rise(scales, saddle, low));
        if rise <= 0.0 {
            return rise;
        }
        // One lucky gap cuts a line. A sheet, or two lines side by side, has to be sparse all along its border.
        let near = |from: &Hill, to: &Hill| from.members.iter().filter(|&&at| to.distances[at] <= 2.0 * saddle).count();
        let length = (near(a, b).min(near(b, a)) as f64 / high).max(1.0);
        let dimension = a.dimension(scales, scale + SPAN).min(b.dimension(scales, scale + SPAN));
        rise - luck((a.members.len() + b.members.len()) as f64 / low) / (dimension * length).powi(2)
    };
    saddles.iter().enumerate().map(at_scale).fold(f64::NEG_INFINITY, f64::max)
}
