//! The curves from which eps and k are chosen.

use clus_core::{Error, Result};

use crate::Figure;
use crate::draw::{Axis, Chart, Colour, Mark, Pen, brief};
use crate::thinning::{sample, stretches};

/// The most corners of a curve.
const MOST_CORNERS: usize = 2000;
const PEN: Pen = Pen::solid(Colour::CURVE, 2.0);

/// Draws each row's distance to its `k`th neighbour, ascending, and marks `eps`. They may come in any order.
pub fn k_distance(distances: &[f64], k: usize, eps: Option<f64>) -> Result<Figure> {
    Error::check_positive("the number of distances", distances.len())?;
    distances.iter().chain(&eps).try_for_each(|&value| Error::check_non_negative("a distance", value))?;
    let mut sorted = distances.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);

    let x = Axis::counting("Rows, by that distance", sorted.len());
    let y = Axis::from_zero(&format!("Distance to neighbour {k}"), sorted.iter().copied().chain(eps));
    let mut chart = Chart::new(x, y);
    let ends = stretches(sorted.len(), MOST_CORNERS).map(|rows| [rows.end as f64, sorted[rows.end - 1]]);
    chart.add(Mark::Lines(vec![chart.places([[0.0, sorted[0]]].into_iter().chain(ends))], PEN));
    if let Some(eps) = eps {
        let within = sorted.partition_point(|&distance| distance <= eps);
        chart.level(eps, &format!("eps {}", brief(eps)));
        chart.note(format!("{within} of {} rows have that neighbour within eps.", sorted.len()));
    }
    Ok(chart.finish("k-distance"))
}

/// Draws the score called `name` against the number of clusters, and marks the `chosen` one.
///
/// A score that is not finite, as where it has no meaning for that k, is left out.
pub fn score_curve(name: &str, ks: &[usize], scores: &[f64], chosen: Option<usize>) -> Result<Figure> {
    Error::check_positive("the number of scores", scores.len())?;
    Error::check_shape("scores", ks.len(), scores.len())?;
    let mut pairs: Vec<_> = ks.iter().zip(scores).map(|(&k, &score)| [k as f64, score]).collect();
    pairs.retain(|pair| pair[1].is_finite());
    pairs.sort_by(|a, b| a[0].total_cmp(&b[0]));

    let x = Axis::over("Number of clusters, k", ks.iter().chain(&chosen).map(|&k| k as f64)).whole();
    let mut chart = Chart::new(x, Axis::over(name, scores.iter().copied()));
    if let Some(k) = chosen {
        chart.plumb(k as f64);
        chart.note(format!("The dashed line marks the choice, k = {k}."));
    }
    let places = chart.places(sample(pairs.len(), MOST_CORNERS).into_iter().map(|at| pairs[at]));
    chart.add(Mark::Lines(vec![places.clone()], PEN));
    chart.add(Mark::Dots { radius: if places.len() > 60 { 1.5 } else { 3.5 }, places, colour: Colour::CURVE });
    Ok(chart.finish(&format!("{name} against k")))
}
