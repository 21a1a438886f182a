//! The components of a Gaussian mixture. A Gaussian seen along two directions is again a Gaussian.

use std::f64::consts::TAU;

use clus_core::{Error, Result};
use clus_mixture::{Covariance, MixtureModel};

use crate::draw::{Chart, Colour, Mark, Pen};
use crate::layout::{Layout, View};

const CORNERS: usize = 64;
/// Only this many components are outlined, the heaviest first.
const MOST_OUTLINES: usize = 300;

#[derive(Debug, Clone)]
pub struct Outline {
    colour: Colour,
    pub corners: Vec<[f64; 2]>,
}

/// A component in the plane of the figure.
struct Shadow {
    component: usize,
    centre: [f64; 2],
    /// The lower triangle of the covariance's Cholesky factor, row after row.
    factor: [f64; 3],
}

pub fn outlines(layout: &Layout, model: &MixtureModel) -> Result<Vec<Outline>> {
    let (weights, covariances) = (model.weights(), model.covariances()?);
    let mut components = Vec::from_iter(0..weights.len());
    components.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let shadows = components.into_iter().take(MOST_OUTLINES).map(|at| shadow(&layout.view, model, &covariances, at));
    let shadows: Vec<_> = shadows
        .collect::<Option<_>>()
        .ok_or_else(|| Error::Data("the mixture must have the columns of the points that were laid out".into()))?;

    let peak = |shadow: &Shadow| weights[shadow.component] / shadow.factor[0];
    let height = layout.places.len() as f64 / shadows.iter().map(peak).fold(0.0, f64::max);
    let corner = |shadow: &Shadow, share: f64| {
        let ([x, y], [across, slant, up]) = (shadow.centre, shadow.factor);
        if is_one_column(&layout.view) {
            let deviations = 7.0 * (share - 0.5);
            return [x + across * deviations, height * peak(shadow) * (-deviations * deviations / 2.0).exp()];
        }
        let (sine, cosine) = (TAU * share).sin_cos();
        [x + 2.0 * across * cosine, y + 2.0 * (slant * cosine + up * sine)]
    };
    let outline = |shadow: &Shadow| Outline {
        colour: Colour::of_cluster(shadow.component),
        corners: (0..=CORNERS).map(|at| corner(shadow, at as f64 / CORNERS as f64)).collect(),
    };
    Ok(shadows.iter().map(outline).collect())
}

fn shadow(view: &View, model: &MixtureModel, covariances: &[f64], component: usize) -> Option<Shadow> {
    let (dims, ([x, y], centre)) = (model.means().dims(), view.project(model.means().row(component))?);
    let between = |a: &[f64], b: &[f64]| -> f64 {
        let times_b = |row: usize| -> f64 {
            let product = |matrix: usize| {
                covariances[(matrix * dims + row) * dims..].iter().zip(b).map(|(entry, b)| entry * b).sum()
            };
            match model.covariance() {
                Covariance::Full => product(component),
                Covariance::Tied => product(0),
                Covariance::Diagonal => covariances[component * dims + row] * b[row],
                Covariance::Spherical => covariances[component] * b[row],
            }
        };
        (0..dims).map(|row| a[row] * times_b(row)).sum()
    };
    let across = between(&x, &x).sqrt();
    let slant = if across > 0.0 { between(&x, &y) / across } else { 0.0 };
    Some(Shadow { component, centre, factor: [across, slant, (between(&y, &y) - slant * slant).max(0.0).sqrt()] })
}

fn is_one_column(view: &View) -> bool {
    matches!(view, View::Columns { y: None, .. })
}

pub fn draw(chart: &mut Chart, outlines: &[Outline], view: &View) {
    if outlines.is_empty() {
        return;
    }
    let lines: Vec<_> = outlines.iter().map(|it| (it.colour, chart.places(it.corners.iter().copied()))).collect();
    // A pale rim sets a line off from the dots of its own colour.
    chart.add(Mark::Lines(lines.iter().map(|(_, line)| line.clone()).collect(), Pen::solid(Colour::WHITE, 3.0)));
    chart.add_by_colour(lines, |lines, colour| Mark::Lines(lines, Pen::solid(colour, 1.6)));
    chart.note(match is_one_column(view) {
        true => "Curves show the densities of the components.",
        false => "Ellipses lie at two standard deviations.",
    });
}
