//! The page. It has no scripts and loads nothing, and the template escapes every text but our own figures.

use std::path::Path;

use anyhow::Result;
use clus::plot::{DendrogramOptions, Figure, Scatter, dendrogram, score_curve, silhouette};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::profile::Columns;
use super::search::{Findings, Found};
use super::trial::occupied;
use crate::job::Job;
use crate::words::{count, list};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// The answer, in a sentence or two.
pub fn verdict(findings: &Findings<'_>) -> String {
    let first = &findings.results[0];
    let (family, clusters, groups) = (first.recipe.family(), occupied(&first.labels), first.separation.groups);
    if !findings.has_structure {
        return format!(
            "The data shows no cluster structure: no valley of its density parts it. The result below divides it into \
             {clusters} compact parts, but other borders would do about as well."
        );
    }
    if first.separation.score <= 0.0 {
        return "The sample has clusters that only the slower methods follow, so explore fewer rows to see them. The \
                result below merely divides the data into compact parts."
            .into();
    }
    let doubt = match groups < clusters {
        true => format!(" Some of them touch: valleys clearly part only {}.", count(groups, "group")),
        false => " A valley of the density parts each from the others.".into(),
    };
    format!("The best result has {clusters} clusters, by {family}{}.{doubt}", scaling(first))
}

pub fn render(
    job: &Job,
    data: &Path,
    findings: &Findings<'_>,
    commands: &[String],
    columns: &Columns,
) -> Result<String> {
    let rows = &findings.results[0].view.rows;
    let name = data.file_name().filter(|&name| name != "-").map_or("standard input".into(), |it| it.to_string_lossy());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Clusters in " (name) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Clusters in " (name) }
                p.verdict { (verdict(findings)) }
                p {
                    (count(findings.tried, "clustering")) " of " (count(rows.len(), "row")) " were scored. "
                    "Columns used: " (list(&job.names())) "."
                    @if !job.gaps.0.is_empty() { " Left out for their gaps: " (count(job.gaps.0.len(), "row")) "." }
                }
                @for note in &findings.notes { p.note { (note) } }
                (ranking(findings))
                @for (at, (found, command)) in findings.results.iter().zip(commands).enumerate() {
                    (section(at + 1, found, command, columns)?)
                }
                (glossary())
            }
        }
    };
    Ok(page.into_string())
}

fn ranking(findings: &Findings<'_>) -> Markup {
    html! {
        table {
            tr {
                th { "Result" }
                @for heading in ["Clusters", "Separation", "Stability", "Silhouette"] { th.number { (heading) } }
                th { "Also found by" }
            }
            @for (at, found) in findings.results.iter().enumerate() {
                tr {
                    td { a href={ "#result-" (at + 1) } { (at + 1) ". " (found.recipe.family()) (scaling(found)) } }
                    td.number { (occupied(&found.labels)) }
                    @for score in [found.separation.score, found.stability.agreement, found.silhouette.mean] {
                        td.number { (format!("{score:.2}")) }
                    }
                    td { (found.seconded.join(", ")) }
                }
            }
        }
    }
}

fn section(rank: usize, found: &Found<'_>, command: &str, columns: &Columns) -> Result<Markup> {
    let clusters = found.labels.sizes().into_iter().zip(columns.traits(&found.labels)).enumerate();
    Ok(html! {
        section id={ "result-" (rank) } {
            h2 { (rank) ". " (found.recipe.family()) (scaling(found)) ": " (occupied(&found.labels)) " clusters" }
            pre { code { (command) } }
            @if found.noise > 0 {
                p.note {
                    "Noise given to the nearest cluster: " (count(found.noise, "row")) ". Without "
                    code { "--assign-noise" } " its cluster is -1."
                }
            }
            div.figures { @for figure in figures(found)? { (PreEscaped(figure.to_svg())) } }
            table {
                tr {
                    @for heading in ["Cluster", "Rows", "Stability"] { th.number { (heading) } }
                    th { "What sets it apart from the other rows" }
                }
                @for (cluster, (size, traits)) in clusters.filter(|(_, (size, _))| *size > 0) {
                    tr {
                        td.number { (cluster) }
                        td.number { (size) }
                        @let stability = found.stability.clusters.get(cluster).filter(|value| !value.is_nan());
                        td.number { @if let Some(value) = stability { (format!("{value:.2}")) } }
                        td {
                            ul { @for item in &traits { li { b { (item.column) } " " (item.phrase) } } }
                            @if traits.is_empty() { "No single column." }
                        }
                    }
                }
            }
        }
    })
}

fn figures(found: &Found<'_>) -> Result<Vec<Figure>> {
    let (name, curve) = &found.curve;
    let mut figures = vec![
        Scatter::new(&found.view.layout, &found.labels)?.figure(),
        silhouette(&found.silhouette.values, &found.labels.select(&found.view.sample))?,
        score_curve(name, &curve.ks, &curve.scores, Some(curve.k))?,
    ];
    if let Some(tree) = &found.tree {
        figures.push(dendrogram(tree, DendrogramOptions { labels: Some(&found.labels), ..Default::default() })?);
    }
    Ok(figures)
}

fn glossary() -> Markup {
    html! {
        h2 { "The scores" }
        dl {
            dt { "Separation" }
            dd {
                "This sets the rank. It rewards each border that runs along a valley of the density and charges for \
                 each that does not, whatever the shapes. At 0 or less, the result is no better than one cluster."
            }
            dt { "Stability" }
            dd {
                "How well the clusters come back in random samples of four fifths of the rows. Above 0.75 a cluster \
                 is stable, and below 0.5 it dissolves."
            }
            dt { "Silhouette" }
            dd { "How much nearer a row is to its own cluster than to the next, from -1 to 1. It favours round clusters." }
        }
    }
}

fn scaling(found: &Found<'_>) -> &'static str {
    if found.view.is_scaled { " on scaled columns" } else { "" }
}
