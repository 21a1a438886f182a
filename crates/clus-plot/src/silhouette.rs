//! The silhouette of each row, cluster by cluster (Rousseeuw, 1987).

use clus_core::{Error, Result};

use crate::Figure;
use crate::draw::{Axis, Chart, Colour, FRAME_HEIGHT, Mark, brief};
use crate::thinning::stretches;

/// Two bars to a unit of height.
const MOST_BARS: usize = 2 * FRAME_HEIGHT as usize;

/// Draws a bar for each row, the longest first within its cluster, and marks the mean.
///
/// Noise, and a row whose value is NaN, is left out.
pub fn silhouette(values: &[f64], labels: &[i32]) -> Result<Figure> {
    Error::check_shape("labels", values.len(), labels.len())?;
    if let Some(row) = values.iter().position(|value| value.abs() > 1.0 + 1e-6) {
        return Err(Error::row(row, format!("has the silhouette {}; silhouettes are from -1 to 1", values[row])));
    }
    let mut rows: Vec<(i32, f64)> = labels.iter().copied().zip(values.iter().copied()).collect();
    rows.retain(|(label, value)| *label >= 0 && !value.is_nan());
    if rows.is_empty() {
        return Err(Error::Empty("rows in a cluster"));
    }
    rows.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));

    let x = Axis::over("Silhouette", rows.iter().map(|row| row.1).chain([0.0, 1.0]));
    let mut chart = Chart::new(x, Axis::counting("Rows, by cluster", rows.len()).bare());
    let bars = Vec::from_iter(stretches(rows.len(), MOST_BARS).map(|positions| {
        let (label, value) = rows[positions.start + positions.len() / 2];
        let [top, bottom] = [positions.start, positions.end].map(|position| (rows.len() - position) as f64);
        (Colour::of(label), chart.rectangle([0.0, top], [value, bottom]))
    }));
    chart.add_by_colour(bars, Mark::Areas);

    let mean = rows.iter().map(|row| row.1).sum::<f64>() / rows.len() as f64;
    chart.plumb(mean);
    chart.note(format!("The dashed line marks the mean, {}.", brief(mean)));
    if rows.len() < values.len() {
        chart.note(format!("Rows left out as noise or unscored: {}.", values.len() - rows.len()));
    }
    chart.legend(&rows.chunk_by(|a, b| a.0 == b.0).map(|cluster| (cluster[0].0, cluster.len())).collect());
    Ok(chart.finish("Silhouettes"))
}
