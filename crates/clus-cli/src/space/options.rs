//! The `--metric` option.

use anyhow::{Result, ensure};
use clap::Args;
use clus::metric::Metric;

/// How rows are compared.
#[derive(Debug, Args)]
#[command(next_help_heading = "Distance")]
pub struct MetricOptions {
    /// The distance between rows, such as manhattan, cosine, haversine, gower, levenshtein or precomputed
    #[arg(long, value_name = "NAME", default_value = "euclidean", value_parser = parse, long_help = help())]
    metric: Choice,
    /// The power of the Minkowski distance [default: 2]
    #[arg(long, value_name = "POWER")]
    p: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Choice {
    Numbers(Metric),
    Gower,
    Levenshtein,
    Precomputed,
}

impl MetricOptions {
    pub fn of(metric: Metric) -> Self {
        Self { metric: Choice::Numbers(metric), p: None }
    }

    /// The options that differ from the defaults, by name.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, String)> {
        let name = match &self.metric {
            Choice::Numbers(Metric::Euclidean) => None,
            Choice::Numbers(metric) => Some(metric.to_string()),
            other => Some(format!("{other:?}").to_lowercase()),
        };
        name.map(|name| ("metric", name)).into_iter().chain(self.p.map(|power| ("p", power.to_string())))
    }

    pub fn choice(&self) -> Result<Choice> {
        let Some(power) = self.p else { return Ok(self.metric.clone()) };
        ensure!(matches!(self.metric, Choice::Numbers(Metric::Minkowski(_))), "--p needs --metric minkowski");
        Ok(Choice::Numbers(Metric::Minkowski(power)))
    }
}

fn parse(name: &str) -> Result<Choice, String> {
    match name.to_lowercase().as_str() {
        "gower" => Ok(Choice::Gower),
        "levenshtein" => Ok(Choice::Levenshtein),
        "precomputed" => Ok(Choice::Precomputed),
        _ => name.parse().map(Choice::Numbers).map_err(|_| format!("there is no such metric.\n\n{}", help())),
    }
}

fn help() -> String {
    format!(
        "The distance between rows\n\n\
         On numbers: {}\n\
         On latitude and longitude in degrees: haversine, which gives radians\n\
         On numbers and text with gaps: gower\n\
         On one column of text: levenshtein, hamming\n\
         On a square table of distances: precomputed",
        Metric::names().filter(|&name| name != "haversine").collect::<Vec<_>>().join(", ")
    )
}
