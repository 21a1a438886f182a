//! OPTICS' reachability in its order, where clusters are valleys.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use clus_core::{Error, Result};

use crate::Figure;
use crate::draw::{Axis, Chart, Colour, FRAME_WIDTH, Mark, Pen, brief};
use crate::thinning::stretches;

const MOST_BARS: usize = FRAME_WIDTH as usize;
/// The widest nested clusters are drawn, up to this many.
const MOST_NESTED: usize = 1000;

/// What a [`reachability`] plot marks.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReachabilityOptions<'a> {
    /// The eps at which the clusters were cut.
    pub cut: Option<f64>,
    /// The ξ clusters, as positions in the ordering.
    pub nested: &'a [RangeInclusive<usize>],
}

/// Draws a bar for each item of `ordering`. `distances` and `labels` are by item; an infinite bar fills the height.
pub fn reachability(
    ordering: &[usize],
    distances: &[f64],
    labels: &[i32],
    options: ReachabilityOptions<'_>,
) -> Result<Figure> {
    let len = ordering.len();
    Error::check_positive("the number of rows", len)?;
    Error::check_shape("reachabilities", len, distances.len())?;
    Error::check_shape("labels", len, labels.len())?;
    distances.iter().chain(&options.cut).try_for_each(|&value| Error::check_non_negative("a distance", value))?;
    if let Some(item) = ordering.iter().chain(options.nested.iter().map(RangeInclusive::end)).find(|&&at| at >= len) {
        return Err(Error::parameter("a row or position of the ordering", format!("below {len}"), item));
    }

    let nested = by_depth(options.nested);
    let levels = nested.iter().map(|&(depth, _)| depth + 1).max().unwrap_or(0) as f64;
    let mut y = Axis::from_zero("Reachability distance", distances.iter().copied().chain(options.cut));
    // The nested clusters lie in a band below zero.
    let step = y.high * (0.3 / (levels + 1.0)).min(0.03);
    y.low = if nested.is_empty() { 0.0 } else { -step * (levels + 1.0) };
    let mut chart = Chart::new(Axis::counting("Rows in OPTICS order", len), y);

    // A bar of many items has the height of the tallest, so that no wall between two valleys is lost.
    let bars = Vec::from_iter(stretches(len, MOST_BARS).map(|positions| {
        let (from, to, items) = (positions.start as f64, positions.end as f64, &ordering[positions]);
        let height = items.iter().map(|&item| distances[item]).fold(0.0, f64::max);
        (Colour::of(labels[items[items.len() / 2]]), chart.rectangle([from, 0.0], [to, height]))
    }));
    chart.add_by_colour(bars, Mark::Areas);
    if len > MOST_BARS * 2 {
        chart.note(format!("A bar is the tallest of about {} rows.", len / MOST_BARS));
    }
    if !nested.is_empty() {
        let line = |(depth, range): &(usize, &RangeInclusive<usize>)| {
            let y = step * (*depth as f64 - levels);
            chart.places([[*range.start() as f64 + 0.2, y], [*range.end() as f64 + 0.8, y]])
        };
        let width = if levels > 20.0 { 1.0 } else { 2.5 };
        chart.add(Mark::Lines(nested.iter().map(line).collect(), Pen::solid(Colour::INK, width)));
        chart.note("The lines below span the nested ξ clusters.");
    }
    if let Some(cut) = options.cut.filter(|cut| cut.is_finite()) {
        chart.level(cut, &format!("cut at {}", brief(cut)));
    }
    Ok(chart.finish("Reachability"))
}

/// The widest ranges, each with the number of those that are open where it starts.
fn by_depth(ranges: &[RangeInclusive<usize>]) -> Vec<(usize, &RangeInclusive<usize>)> {
    let mut ranges: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).collect();
    ranges.sort_by_key(|range| Reverse(range.end() - range.start()));
    ranges.truncate(MOST_NESTED);
    ranges.sort_by_key(|range| range.start());
    let mut open = Vec::new();
    let nest = ranges.into_iter().map(|range| {
        while open.pop_if(|end| *end < range.start()).is_some() {}
        open.push(range.end());
        (open.len() - 1, range)
    });
    nest.collect()
}
