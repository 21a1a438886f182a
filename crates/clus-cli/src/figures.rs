//! `--plot`: the file for the figure, and the places of a job's rows in it.
//!
//! The layouts read the columns again, so that a job without a figure keeps nothing for one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clus::Points;
use clus::grid::{CliqueModel, Region, Regions};
use clus::metric::Metric;
use clus::mixture::MixtureModel;
use clus::plot::{Cell, Figure, Format, Layout, Scatter};

use crate::job::Job;
use crate::output::Output;
use crate::scaling::Scale;
use crate::space::{Space, depends_on_units};

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct PlotOptions {
    /// Draw the result in this .svg or .png file
    #[arg(long, value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| Format::of(&path).map(|format| (path, format))))]
    plot: Option<(PathBuf, Format)>,
}

impl PlotOptions {
    pub fn open(&self) -> Result<Option<(Output, Format)>> {
        self.plot.as_ref().map(|(path, format)| Ok((Output::open(Some(path))?, *format))).transpose()
    }
}

/// Makes and writes the figure, if one was asked for.
pub fn draw(plot: &Option<(Output, Format)>, figure: impl FnOnce() -> Result<Figure>) -> Result<()> {
    let Some((output, format)) = plot else { return Ok(()) };
    let bytes = figure()?.to_bytes(*format)?;
    output.write(|out| Ok(out.write_all(&bytes)?))
}

/// The rows of a job whose columns are coordinates.
pub fn points(job: &Job, labels: &[i32]) -> Result<Figure> {
    Ok(Scatter::new(&coordinates(job)?, labels)?.figure())
}

/// The rows of a job under its metric.
pub fn items(job: &Job, space: &Space, labels: &[i32]) -> Result<Figure> {
    Ok(Scatter::new(&layout(job, space)?, labels)?.names(space.texts())?.figure())
}

pub fn ellipses(job: &Job, model: &MixtureModel, labels: &[i32]) -> Result<Figure> {
    Ok(Scatter::new(&coordinates(job)?, labels)?.ellipses(model)?.figure())
}

/// The rows, over the cells of the clusters that label any.
pub fn subspaces(job: &Job, model: &CliqueModel, labels: &[i32]) -> Result<Figure> {
    let used = BTreeSet::from_iter(labels.iter().filter_map(|&label| usize::try_from(label).ok()));
    let cells = used.into_iter().flat_map(|label| {
        let cluster = model.cluster(label);
        cells_of(label, cluster.dims, &model.subspaces()[cluster.subspace].regions, cluster.region)
    });
    grid(job, labels, cells)
}

/// The rows, over the cells of the regions.
pub fn regions(job: &Job, regions: &Regions, labels: &[i32]) -> Result<Figure> {
    let dims = Vec::from_iter(0..job.columns.len());
    grid(job, labels, regions.iter().flat_map(|region| cells_of(region.number(), &dims, regions, region)))
}

fn cells_of(cluster: usize, dims: &[usize], regions: &Regions, region: Region) -> impl Iterator<Item = Cell> {
    region.cells().iter().map(move |&cell| {
        let sides = dims.iter().zip(regions.cells().sides(cell as usize));
        Cell { cluster, sides: sides.map(|(&dim, side)| (dim, side.low, side.high)).collect() }
    })
}

fn grid(job: &Job, labels: &[i32], cells: impl Iterator<Item = Cell>) -> Result<Figure> {
    let layout = in_table_units(job.scaling.as_deref(), Layout::of_columns(&read(job)?, &job.names(), labels)?)?;
    Ok(Scatter::new(&layout, labels)?.cells(cells)?.figure())
}

/// The columns where they show what the metric measures, and else a map of the distances.
pub fn layout(job: &Job, space: &Space) -> Result<Layout> {
    let points = shows_columns(job, space).then(|| read(job)).transpose()?;
    layout_of(job, space, points.as_ref(), job.scaling.as_deref())
}

/// Like [`layout`], from points that have been read already and standardised by `scaling`.
pub fn layout_of(
    job: &Job,
    space: &Space,
    points: Option<&Points<'_, f64>>,
    scaling: Option<&[Scale]>,
) -> Result<Layout> {
    let names = job.names();
    match points.filter(|_| shows_columns(job, space)) {
        Some(places) if space.metric() == Some(&Metric::Haversine) => {
            let swapped = places.rows().flat_map(|place| [place[1], place[0]]).collect();
            Ok(Layout::of_points(&Points::from_vec(swapped, 2)?, &[&names[1], &names[0]])?)
        }
        Some(points) => in_table_units(scaling, Layout::of_points(points, &names)?),
        None => job.run(|control| Layout::of_distances(space.items(), control)),
    }
}

fn shows_columns(job: &Job, space: &Space) -> bool {
    space.metric().is_some_and(|metric| job.columns.len() <= 2 || depends_on_units(metric))
}

fn coordinates(job: &Job) -> Result<Layout> {
    in_table_units(job.scaling.as_deref(), Layout::of_points(&read(job)?, &job.names())?)
}

fn in_table_units(scaling: Option<&[Scale]>, layout: Layout) -> Result<Layout> {
    let Some(scales) = scaling else { return Ok(layout) };
    Ok(layout.unscaled(&Vec::from_iter(scales.iter().map(|scale| (scale.mean, scale.unit()))))?)
}

/// The rows in use, as they were clustered. A gap, which FASTCLUS allows, stands at the mean of its column.
fn read(job: &Job) -> Result<Points<'static, f64>> {
    let (mut values, dims) = (job.numbers(&job.columns)?, job.columns.len());
    job.scaling.iter().for_each(|scales| Scale::apply(scales, &mut values));
    if values.iter().any(|value| value.is_nan()) {
        let scales = Scale::of_columns(&values, dims, None);
        for (value, scale) in values.iter_mut().zip(scales.iter().cycle()).filter(|(value, _)| value.is_nan()) {
            *value = scale.mean;
        }
    }
    job.check(Points::from_vec(values, dims))
}
