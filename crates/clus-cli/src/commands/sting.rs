use anyhow::{Context, Result, ensure};
use clap::Args;
use clus::Points;
use clus::grid::{Query, Sting};
use serde_json::json;

use crate::cells::{self, CellOptions};
use crate::columns;
use crate::figures;
use crate::job::Job;
use crate::model::Model;
use crate::options::{ClusterOptions, SaveOptions};
use crate::report::Report;
use crate::scaling::Scale;
use crate::words::list;

/// Summarise the rows in a hierarchy of cells, and find the connected regions that match a query
#[derive(Debug, Args)]
pub struct Arguments {
    /// The leaves cut each column into 2 to this power intervals [default: 4]
    #[arg(long, conflicts_with = "cell_width")]
    depth: Option<usize>,
    /// The width of the leaves instead
    #[arg(long, value_name = "WIDTH")]
    cell_width: Option<f64>,
    /// Columns to summarise in each cell; they are coordinates only if --columns names them too
    #[arg(long, value_name = "NAMES")]
    attributes: Vec<String>,
    #[command(flatten)]
    query: QueryOptions,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    cells: CellOptions,
    #[command(flatten)]
    save: SaveOptions,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Query")]
struct QueryOptions {
    /// The rows that a cell needs
    #[arg(long, value_name = "ROWS", default_value_t = 1)]
    min_points: u64,
    /// The rows that a cell needs for each unit of its volume
    #[arg(long, default_value_t = 0.0)]
    density: f64,
    /// The range of an attribute, such as price=100..250 or price=..250; may be repeated
    #[arg(long = "where", value_name = "NAME=LOW..HIGH", value_parser = range)]
    ranges: Vec<Range>,
    /// The share of a cell's rows that must be in all the ranges
    #[arg(long, default_value_t = 1.0, requires = "ranges")]
    share: f64,
    /// Estimate that share from the statistics of a cell
    #[arg(long, requires = "ranges")]
    estimate: bool,
    /// A range of a coordinate that a cell must reach into; may be repeated
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = range)]
    region: Vec<Range>,
    /// Judge and list the cells of this level, where 0 is the top [default: the leaves]
    #[arg(long)]
    level: Option<usize>,
}

#[derive(Debug, Clone)]
struct Range {
    name: String,
    low: f64,
    high: f64,
}

fn range(text: &str) -> Result<Range, &'static str> {
    let end = |text: &str, open: f64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let parsed = text.rsplit_once('=').and_then(|(name, ends)| {
        let (low, high) = ends.split_once("..").filter(|_| !ends.contains("..."))?;
        Some(Range { name: name.trim().into(), low: end(low, f64::NEG_INFINITY)?, high: end(high, f64::INFINITY)? })
    });
    parsed
        .filter(|range| range.low <= range.high)
        .ok_or("write NAME=LOW..HIGH with the low end first, as in price=1.5..20")
}

pub fn run(arguments: Arguments) -> Result<()> {
    let sting = arguments.depth.into_iter().fold(Sting::new(), Sting::depth);
    let sting = arguments.cell_width.into_iter().fold(sting, Sting::cell_width);
    let (mut job, table) = (Job::open(&arguments.shared)?.saving(&arguments.save)?, arguments.cells.open()?);
    // A depth follows each column's own range.
    job.advises_scale = arguments.cell_width.is_some();

    let asked = arguments.query.ranges.iter().map(|range| range.name.clone());
    let attributes = columns::find_all(&job.table, &Vec::from_iter(arguments.attributes.into_iter().chain(asked)))?;
    let (points, values) = read(&mut job, &arguments.shared, &attributes)?;
    let query = arguments.query.build(&job, &attributes)?;
    let model = job.run(|control| sting.fit_attributes(&points, values.as_ref(), control))?;
    let answer = job.run(|control| model.query(&query, control))?;

    let names = job.table.names(attributes);
    if let Some(table) = table {
        cells::write_table(&table, &job, model.cells(arguments.query.level.unwrap_or(model.depth()))?, &names)?;
    }
    let dims = Vec::from_iter(0..points.dims());
    let mut clusters = cells::describe_all(&job, answer.regions.iter().map(|region| (&dims[..], region)))?;
    for (object, region) in clusters.iter_mut().zip(answer.regions.iter()) {
        let summaries = names.iter().zip(region.summaries());
        object["attributes"] = summaries
            .map(|(name, it)| json!({"name": name, "mean": it.mean(), "std": it.deviation(), "min": it.min, "max": it.max}))
            .collect();
    }
    let facts = vec![
        ("depth", model.depth().into()),
        ("cells_visited", answer.cells_visited.into()),
        ("rows_read", answer.rows_read.into()),
        ("report", json!({ "clusters": clusters })),
    ];
    let report = Report::new(answer.labels()?);
    figures::draw(&job.plot, || figures::regions(&job, &answer.regions, &report.labels))?;
    Report { facts, model: Some(Model::Sting(answer.regions)), ..report }.write(&job)
}

type Values = Points<'static, f64>;

/// The coordinates and the attributes of the rows that have a gap in neither.
fn read(job: &mut Job, options: &ClusterOptions, attributes: &[usize]) -> Result<(Values, Option<Values>)> {
    let is_coordinate = |column: usize| job.table.surveys[column].is_numeric() && !attributes.contains(&column);
    let chosen = columns::choose(&job.table, &options.columns, None, is_coordinate)?;
    job.use_columns(chosen, options.columns.scale);
    if attributes.is_empty() {
        return Ok((job.points()?, None));
    }
    let mut values = job.table.numbers(attributes)?;
    // A row whose weight is a gap is left out.
    let weight = |row: &[f64]| if row.iter().any(|value| value.is_nan()) { f64::NAN } else { 1.0 };
    job.weights = Some(values.chunks(attributes.len()).map(weight).collect());
    let points = job.points()?;
    job.gaps.remove_from(&mut values, attributes.len());
    Ok((points, Some(Points::from_vec(values, attributes.len())?)))
}

impl QueryOptions {
    fn build(&self, job: &Job, attributes: &[usize]) -> Result<Query> {
        let place = |name: &str, among: &[usize]| -> Result<usize> {
            let column = job.table.find(name)?;
            let choices = || list(&job.table.names(among.iter().copied()));
            among
                .iter()
                .position(|&other| other == column)
                .with_context(|| format!("{name:?} is not one of {}", choices()))
        };
        let mut query = Query::new().min_points(self.min_points).density(self.density);
        for range in &self.ranges {
            query = query.between(place(&range.name, attributes)?, range.low, range.high);
        }
        let (mut lows, mut highs) =
            (vec![f64::NEG_INFINITY; job.columns.len()], vec![f64::INFINITY; job.columns.len()]);
        for range in &self.region {
            let dim = place(&range.name, &job.columns).context("--region takes coordinates")?;
            (lows[dim], highs[dim]) = (lows[dim].max(range.low), highs[dim].min(range.high));
            ensure!(lows[dim] <= highs[dim], "the ranges of {:?} in --region do not meet", range.name);
        }
        if let Some(scales) = &job.scaling {
            Scale::apply(scales, &mut lows);
            Scale::apply(scales, &mut highs);
        }
        let query = query.region(lows.into_iter().zip(highs).collect()).share(self.share).exact(!self.estimate);
        Ok(self.level.into_iter().fold(query, Query::level))
    }
}
