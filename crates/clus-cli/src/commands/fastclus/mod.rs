mod listing;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use clus::partition::{FastClus, Least, Observations, Replace};
use clus::{Fit, Points};

use crate::columns;
use crate::figures;
use crate::job::Job;
use crate::labelled::Added;
use crate::model::Model;
use crate::options::{ClusterOptions, InputOptions, SaveOptions};
use crate::output::say;
use crate::report::{Report, rounds};
use crate::scaling::Scale;
use crate::table::Table;

/// k-means with the seeding, options and report of SAS's PROC FASTCLUS; rows may have gaps
#[derive(Debug, Args)]
pub struct Arguments {
    /// The most clusters
    #[arg(short, long = "max-clusters", aliases = ["clusters", "maxclusters"], default_value_t = 100)]
    k: usize,
    /// A row within this distance of a seed does not become one
    #[arg(long, default_value_t = 0.0)]
    radius: f64,
    /// When a later row replaces a seed
    #[arg(long, value_enum, default_value_t = Replacement::Full)]
    replace: Replacement,
    /// A table to select the seeds from, in place of the data
    #[arg(long, value_name = "FILE")]
    seeds: Option<PathBuf>,
    /// The most rounds, which the report calls iterations
    #[arg(long, value_name = "ROUNDS", alias = "maxiter", default_value_t = 100)]
    max_iter: usize,
    /// Stop once no seed moves more than this share of the least distance between initial seeds
    #[arg(long, default_value_t = 0.02)]
    converge: f64,
    /// Begin with a pass in which each row moves its seed to the mean of the rows so far
    #[arg(long)]
    drift: bool,
    /// Merge seeds that drift to within the radius of each other
    #[arg(long, requires = "drift")]
    merge: bool,
    /// Leave out rows with gaps
    #[arg(long, conflicts_with = "impute")]
    nomiss: bool,
    /// Add a copy of each column that has gaps, filled from the row's seed
    #[arg(long)]
    impute: bool,
    /// A column that says how many times each row counts
    #[arg(long, value_name = "COLUMN")]
    freq: Option<String>,
    /// A column of weights for the means and the sums of squares
    #[arg(long, alias = "weight", value_name = "COLUMN")]
    weights: Option<String>,
    /// Give cluster -1 to rows farther than this from every seed
    #[arg(long, value_name = "DISTANCE")]
    strict: Option<f64>,
    /// Drop seeds with this many rows or fewer
    #[arg(long, value_name = "ROWS")]
    delete: Option<f64>,
    /// The power of the criterion: 1 for medians, 2 for means, max for midranges
    #[arg(long, value_name = "POWER", default_value = "2", value_parser = least)]
    least: Least,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    save: SaveOptions,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Replacement {
    None,
    Part,
    Full,
    Random,
}

fn least(power: &str) -> Result<Least, &'static str> {
    match power {
        "1" => Ok(Least::Absolute),
        "2" => Ok(Least::Squares),
        "max" | "inf" | "infinity" => Ok(Least::Largest),
        _ => Err("give 1, 2 or max"),
    }
}

impl Arguments {
    fn parameters(&self, job: &Job) -> Result<FastClus> {
        Ok(FastClus::new(self.k)
            .radius(self.radius)
            .replace(match self.replace {
                Replacement::None => Replace::None,
                Replacement::Part => Replace::Part,
                Replacement::Full => Replace::Full,
                Replacement::Random => Replace::Random,
            })
            .seeds(self.seeds.clone().map(|path| read_seeds(path, job)).transpose()?)
            .max_iter(self.max_iter)
            .converge(self.converge)
            .drift(self.drift)
            .merge(self.merge)
            .nomiss(self.nomiss)
            .strict(self.strict)
            .delete(self.delete)
            .least(self.least)
            .seed(self.shared.seed))
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut job = Job::open(&arguments.shared)?.saving(&arguments.save)?;
    let (table, options) = (&job.table, &arguments.shared.columns);
    let [freq, weight] =
        [&arguments.freq, &arguments.weights].map(|name| name.as_ref().map(|name| table.find(name)).transpose());
    let (freq, weight) = (freq?, weight?);
    // As in SAS, a row without a frequency or a weight is labelled, but does not count.
    let counts = |column| {
        table
            .numbers(&[column])
            .map(|counts| counts.iter().map(|&count| if count.is_nan() { 0.0 } else { count }).collect())
    };
    let (mut frequencies, mut weights): (Option<Vec<f64>>, _) =
        (freq.map(counts).transpose()?, weight.map(counts).transpose()?);
    let is_measure = |column: usize| table.surveys[column].is_numeric() && Some(column) != weight;
    job.use_columns(columns::choose(table, options, freq, is_measure)?, options.scale);
    let values = job.rows_with_gaps(arguments.nomiss)?;
    frequencies.iter_mut().chain(&mut weights).for_each(|counts| job.gaps.remove_from(counts, 1));

    let rows = job.check(Observations::from_rows(&values, job.columns.len()))?;
    let rows = job.check(frequencies.as_deref().into_iter().try_fold(rows, Observations::frequencies))?;
    let rows = job.check(weights.as_deref().into_iter().try_fold(rows, Observations::weights))?;
    let fastclus = arguments.parameters(&job)?;
    let fit = job.run(|control| fastclus.fit_with(&rows, control))?;

    let mut added = vec![Added { name: "distance".into(), values: fit.distances }];
    if arguments.impute {
        added.extend(imputed_columns(&job, &values, &job.run(|control| fit.model.impute(&rows, control))?)?);
    }
    let mut facts = vec![("criterion", fit.report.criterion.into())];
    facts.extend(rounds(fit.report.history.len(), fit.report.converged));
    if job.json {
        facts.push(("report", serde_json::to_value(&fit.report)?));
    } else {
        say(listing::listing(&fit.report, &job.names()));
    }
    figures::draw(&job.plot, || figures::points(&job, &fit.labels))?;
    Report { facts, added, model: Some(Model::FastClus(fit.model)), labels: fit.labels }.write(&job)
}

/// The job's columns of another table, scaled as the job's are.
fn read_seeds(data: PathBuf, job: &Job) -> Result<Points<'static, f64>> {
    let table = Table::open(&InputOptions {
        sheet: None,
        data,
        separator: None,
        decimal: None,
        encoding: None,
        skip: 0,
        header: false,
        no_header: false,
    })?;
    let columns = job.names().iter().map(|name| table.find_named(name)).collect::<Result<Vec<_>>>();
    let mut values = table.numbers(&columns.context("the table of seeds must have the columns in use")?)?;
    job.scaling.iter().for_each(|scales| Scale::apply(scales, &mut values));
    Points::from_vec(values, job.columns.len()).context("the table of seeds must have no gaps")
}

/// Each column that has gaps, filled, and in the table's own units.
fn imputed_columns(job: &Job, values: &[f64], filled: &[f64]) -> Result<Vec<Added>> {
    let dims = job.columns.len();
    let column = |slot: usize| {
        let mut values = job.numbers(&[job.columns[slot]])?;
        for (value, row) in values.iter_mut().zip(filled.chunks(dims)).filter(|(value, _)| value.is_nan()) {
            *value =
                job.scaling.as_ref().map_or(row[slot], |scales| scales[slot].mean + row[slot] * scales[slot].deviation);
        }
        let name = job.names()[slot].replace(|letter: char| !letter.is_alphanumeric(), "_");
        Ok(Added { name: format!("imputed_{name}"), values })
    };
    (0..dims).filter(|&slot| values.chunks(dims).any(|row| row[slot].is_nan())).map(column).collect()
}
