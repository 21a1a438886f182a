//! The rows of a table under the metric that the user chose: the input of every subcommand that needs only distances.

mod options;
mod strings;

use anyhow::{Result, bail, ensure};
use clus::metric::{Column, Gower, Items, Metric, MetricPoints, Square};
use clus::{Dissimilarity, Error, Points, Queries};
use serde::{Deserialize, Serialize};

pub use self::options::{Choice, MetricOptions};
use self::strings::{Edits, Strings};
use crate::columns;
use crate::job::Job;
use crate::options::ColumnOptions;
use crate::table::{Survey, Table, is_gap};

/// Rows with their fitted metric. A saved model can hold one, to measure new rows against.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Space {
    Numbers(Box<MetricPoints<'static>>),
    /// `numeric` says which columns held numbers, since a few new rows may not show it.
    Mixed {
        rows: Gower,
        numeric: Vec<bool>,
    },
    Strings(Strings),
    #[serde(skip)]
    Precomputed(Square<'static, f64>),
}

const NO_NEW_ROWS: &str = "precomputed distances say nothing about new rows";

impl Space {
    /// Chooses the job's columns to suit the metric, and reads them.
    pub fn read(job: &mut Job, options: &ColumnOptions, metric: &MetricOptions) -> Result<Self> {
        Self::read_weighted(job, options, metric, None)
    }

    /// Like [`read`](Self::read), and reads the job's weights from the column named `weights`.
    pub fn read_weighted(
        job: &mut Job,
        options: &ColumnOptions,
        metric: &MetricOptions,
        weights: Option<&str>,
    ) -> Result<Self> {
        let choice = metric.choice()?;
        ensure!(job.save.is_none() || !matches!(choice, Choice::Precomputed), "--save is of no use: {NO_NEW_ROWS}");
        ensure!(weights.is_none() || matches!(choice, Choice::Numbers(_)), "--weights needs a metric on numbers");
        let weights = job.read_weights(weights)?;
        let takes_scale =
            matches!(&choice, Choice::Numbers(metric) if *metric != Metric::Haversine && !metric.is_boolean());
        ensure!(takes_scale || !options.scale, "--scale has no meaning for this metric");
        let table = &job.table;
        let suited =
            |suits: fn(&Survey) -> bool| columns::choose(table, options, weights, |at| suits(&table.surveys[at]));
        let chosen = match &choice {
            Choice::Numbers(Metric::Haversine) => coordinates(table, suited(Survey::is_numeric)?, options)?,
            Choice::Numbers(Metric::Hamming) => suited(Survey::is_numeric).or_else(|_| suited(Survey::is_text))?,
            Choice::Numbers(_) => suited(Survey::is_numeric)?,
            Choice::Gower => suited(|survey| survey.is_numeric() || survey.is_text())?,
            Choice::Levenshtein => suited(Survey::is_text)?,
            Choice::Precomputed => columns::matrix(table, options)?,
        };
        let numeric: Vec<_> = chosen.iter().map(|&column| table.surveys[column].is_numeric()).collect();
        job.use_columns(chosen, options.scale);
        job.advises_scale &= matches!(&choice, Choice::Numbers(metric) if depends_on_units(metric));

        let mut texts = |edits| Ok(Self::Strings(Strings { edits, texts: strings::read(job, edits)? }));
        match choice {
            Choice::Levenshtein => texts(Edits::Levenshtein),
            Choice::Numbers(Metric::Hamming) if numeric == [false] => texts(Edits::Hamming),
            Choice::Numbers(metric) => {
                let points = points(job, &metric)?;
                Ok(Self::Numbers(Box::new(job.check(MetricPoints::new(points, metric))?)))
            }
            Choice::Gower => {
                let columns = mixed(job, &numeric)?;
                Ok(Self::Mixed { rows: job.check(Gower::new(&columns))?, numeric })
            }
            Choice::Precomputed => {
                let distances = job.table.numbers(&job.columns)?;
                Ok(Self::Precomputed(job.check(Square::from_vec(distances))?))
            }
        }
    }

    /// One item for each row that the job uses.
    pub fn items(&self) -> &dyn Dissimilarity {
        match self {
            Self::Numbers(rows) => &**rows,
            Self::Mixed { rows, .. } => rows,
            Self::Strings(rows) => rows,
            Self::Precomputed(rows) => rows,
        }
    }

    /// The metric, if the items are rows of numbers.
    pub fn metric(&self) -> Option<&Metric> {
        if let Self::Numbers(rows) = self { Some(rows.metric().metric()) } else { None }
    }

    /// The items, if they are strings.
    pub fn texts(&self) -> &[String] {
        if let Self::Strings(strings) = self { &strings.texts } else { &[] }
    }

    /// The rows of a job that has this space's columns, under the same kind of metric.
    pub fn alike(&self, job: &mut Job) -> Result<Self> {
        Ok(match self {
            Self::Numbers(rows) => {
                let points = points(job, rows.metric().metric())?;
                Self::Numbers(Box::new(job.check(rows.metric().apply(points))?))
            }
            Self::Mixed { numeric, .. } => {
                let columns = mixed(job, numeric)?;
                Self::Mixed { rows: job.check(Gower::new(&columns))?, numeric: numeric.clone() }
            }
            &Self::Strings(Strings { edits, .. }) => {
                Self::Strings(Strings { edits, texts: strings::read(job, edits)? })
            }
            Self::Precomputed(_) => bail!(NO_NEW_ROWS),
        })
    }

    /// A copy of the given items under the same fitted metric.
    pub fn select(&self, items: &[usize]) -> Result<Self> {
        Ok(match self {
            Self::Numbers(rows) => Self::Numbers(Box::new(rows.select(items)?)),
            Self::Mixed { rows, numeric } => Self::Mixed { rows: rows.select(items)?, numeric: numeric.clone() },
            Self::Strings(Strings { edits, texts }) => {
                Self::Strings(Strings { edits: *edits, texts: items.iter().map(|&at| texts[at].clone()).collect() })
            }
            Self::Precomputed(_) => bail!(NO_NEW_ROWS),
        })
    }

    /// Reads the rows of a job that has this space's columns, and gives `work` their distances to the items.
    pub fn measure<T>(&self, job: &mut Job, work: impl FnOnce(&Job, &dyn Queries) -> Result<T>) -> Result<T> {
        match self {
            Self::Numbers(rows) => {
                let points = points(job, rows.metric().metric())?;
                work(job, &job.check(rows.queries(&points))?)
            }
            Self::Mixed { rows, numeric } => {
                let columns = mixed(job, numeric)?;
                work(job, &job.check(rows.queries(&columns))?)
            }
            Self::Strings(Strings { edits, texts }) => {
                let new = strings::read(job, *edits)?;
                work(job, &Items::new(texts, |a: &String, b: &String| edits.between(a, b)).queries(&new))
            }
            Self::Precomputed(_) => bail!(NO_NEW_ROWS),
        }
    }
}

pub fn depends_on_units(metric: &Metric) -> bool {
    use Metric::*;
    matches!(metric, Euclidean | SquaredEuclidean | Manhattan | Chebyshev | Minkowski(_))
}

/// Latitude and longitude among `chosen`: by their names unless the user gave the columns, and else in that order.
fn coordinates(table: &Table, chosen: Vec<usize>, options: &ColumnOptions) -> Result<Vec<usize>> {
    let named = |names: &[&str]| {
        let is_named =
            |column: &usize| columns::words(&table.name(*column)).iter().any(|word| names.contains(&&**word));
        chosen.iter().copied().find(is_named)
    };
    match (named(&["lat", "latitude"]), named(&["lon", "lng", "long", "longitude"])) {
        (Some(latitude), Some(longitude))
            if latitude != longitude && (options.columns.is_empty() || chosen.len() == 2) =>
        {
            Ok(vec![latitude, longitude])
        }
        _ if chosen.len() == 2 => Ok(chosen),
        _ => bail!("haversine takes two columns in degrees; name them with --columns LATITUDE,LONGITUDE"),
    }
}

/// The job's rows as `metric` takes them: in radians for haversine.
fn points(job: &mut Job, metric: &Metric) -> Result<Points<'static, f64>> {
    let points = job.points()?;
    if *metric != Metric::Haversine {
        return Ok(points);
    }
    if let Some(row) = points.rows().position(|place| place[0].abs() > 90.0) {
        let problem = format!("has the latitude {}, beyond 90 degrees; are the columns swapped?", points.row(row)[0]);
        return job.check(Err(Error::row(row, problem)));
    }
    Ok(points.scaled(1_f64.to_radians())?)
}

/// The job's columns with their gaps. Only rows with no value at all are left out.
fn mixed(job: &mut Job, numeric: &[bool]) -> Result<Vec<Column>> {
    Error::check_shape("columns", numeric.len(), job.columns.len())?;
    let read = |(&column, &numeric): (&usize, &bool)| match numeric {
        true => job.table.numbers(&[column]).map(Column::Numeric),
        false => {
            let names = job.table.texts(column)?.into_iter().map(|name| (!is_gap(&name)).then_some(name));
            Ok(Column::Categorical(names.collect()))
        }
    };
    let mut columns = job.columns.iter().zip(numeric).map(read).collect::<Result<Vec<_>>>()?;
    let is_blank = |&row: &usize| {
        columns.iter().all(|column| match column {
            Column::Numeric(values) => values[row].is_nan(),
            Column::Categorical(names) => names[row].is_none(),
        })
    };
    job.leave_out((0..job.table.len()).filter(is_blank).collect())?;
    for column in &mut columns {
        match column {
            Column::Numeric(values) => job.gaps.remove_from(values, 1),
            Column::Categorical(names) => job.gaps.remove_from(names, 1),
        }
    }
    Ok(columns)
}
