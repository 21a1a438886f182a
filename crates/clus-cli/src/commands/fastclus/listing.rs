//! The report of FASTCLUS as aligned tables. A figure that is not defined shows as a full stop.

use clus::partition::FastClusReport;

pub fn listing(report: &FastClusReport, names: &[String]) -> String {
    let clusters = |count: usize| (0..count).map(|cluster| cluster.to_string());
    let by_cluster = |title, rows: &[Vec<f64>]| {
        table(title, line("Cluster", names.iter().cloned()), rows.iter().enumerate().map(|(at, row)| figures(at, row)))
    };
    let changes = clusters(report.initial_seeds.len()).map(|cluster| format!("Change {cluster}"));
    let history =
        (1..).zip(&report.history).map(|(at, step)| figures(at, &[&[step.criterion], &step.changes[..]].concat()));
    let summary = (0..report.frequency.len()).map(|at| {
        let nearest = report.nearest[at].map_or(".".into(), |other| other.to_string());
        let (spread, reach, gap) = (report.rms_std[at], report.max_distance[at], report.centroid_distance[at]);
        line(at, [report.frequency[at].to_string(), figure(spread), figure(reach), nearest, figure(gap)])
    });
    let variables = names.iter().map(String::as_str).chain(["Overall"]).zip(&report.variables);
    let variables =
        variables.map(|(name, row)| figures(name, &[row.total_std, row.within_std, row.r_squared, row.ratio]));
    let statistics = [
        ("Criterion of the final seeds", report.criterion),
        ("Pseudo F", report.pseudo_f),
        ("Expected overall R²", report.expected_r2),
        ("Cubic clustering criterion", report.ccc),
    ];
    let sections = [
        by_cluster("Initial seeds", &report.initial_seeds),
        table("Iteration history", line("Iteration", ["Criterion".to_owned()].into_iter().chain(changes)), history),
        table(
            "Cluster summary",
            line("Cluster", ["Frequency", "RMS std", "Max distance", "Nearest", "Centroid distance"]),
            summary,
        ),
        table("Variables", line("Variable", ["Total std", "Within std", "R²", "R²/(1-R²)"]), variables),
        table(
            "Statistics",
            figures("Least distance between initial seeds", &[report.min_seed_distance]),
            statistics.into_iter().map(|(name, value)| figures(name, &[value])),
        ),
        by_cluster("Cluster means", &report.means),
        by_cluster("Cluster standard deviations", &report.stds),
    ];
    sections.concat()
}

fn figure(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-3..1e9 => format!("{value:.5}"),
        size if size.is_nan() => ".".into(),
        _ => format!("{value:.4e}"),
    }
}

fn line(name: impl ToString, cells: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    [name.to_string()].into_iter().chain(cells.into_iter().map(Into::into)).collect()
}

fn figures(name: impl ToString, values: &[f64]) -> Vec<String> {
    line(name, values.iter().copied().map(figure))
}

/// No row is longer than the first. The first column is set left, and the others right.
fn table(title: &str, first: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = [first].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).fold(0, |most, cell| cell.chars().count().max(most))
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let mut text = format!("\n{title}\n");
    for row in &rows {
        text += &format!("  {:<1$}", row[0], widths[0]);
        text.extend(row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}")));
        text.push('\n');
    }
    text
}
