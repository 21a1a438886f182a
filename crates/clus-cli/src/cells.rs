//! What `clique` and `sting` share: tables of cells and descriptions of clusters, in the units of the input.

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clus::grid::{Cells, Interval, Region, describe};
use serde_json::{Value, json};

use crate::job::Job;
use crate::output::{Output, say};
use crate::style::Style;
use crate::words::{count, excerpt};

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct CellOptions {
    /// Write a table of the occupied cells to this file
    #[arg(long, value_name = "FILE")]
    cells: Option<PathBuf>,
}

impl CellOptions {
    pub fn open(&self) -> Result<Option<Output>> {
        Output::optional(self.cells.as_deref())
    }
}

/// Writes a line for each cell. Each heading starts with a word of ours, so that none can be a spreadsheet formula.
pub fn write_table(output: &Output, job: &Job, cells: &Cells, attributes: &[String]) -> Result<()> {
    let headings = |names: &[String], kinds: &[&str]| {
        names.iter().flat_map(|name| kinds.iter().map(move |kind| format!("{kind}_{name}"))).collect::<Vec<_>>()
    };
    let places = headings(&job.names(), &["index", "low", "high"]);
    let header = [places, vec!["count".into()], headings(attributes, &["mean", "std", "min", "max"])].concat();
    let (style, mut line) = (Style::of_new(&job.table, output.format), Vec::new());
    output.write(|out| {
        let mut quoting = csv::WriterBuilder::new().delimiter(style.separator).from_writer(&mut *out);
        quoting.write_record(&header).map_err(io::Error::from)?;
        quoting.flush()?;
        drop(quoting);
        for cell in 0..cells.len() {
            let sides = cells.sides(cell).enumerate().map(|(dim, side)| unscaled(job, dim, side));
            let place = cells.index(cell).zip(sides).flat_map(|(index, side)| [index.into(), side.low, side.high]);
            let statistics = cells.summaries(cell).iter().flat_map(|it| [it.mean(), it.deviation(), it.min, it.max]);
            line.clear();
            for value in place.chain([cells.counts()[cell] as f64]).chain(statistics) {
                style.push(&mut line, value);
                line.push(style.separator);
            }
            line.pop();
            line.push(b'\n');
            out.write_all(&line)?;
        }
        Ok(())
    })
}

/// Describes the first clusters on standard error. With `--json`, it gives an object for each one.
pub fn describe_all<'a>(
    job: &Job,
    clusters: impl ExactSizeIterator<Item = (&'a [usize], Region<'a>)>,
) -> Result<Vec<Value>> {
    const SHOWN: usize = 10;
    let (all_names, total) = (job.names(), clusters.len());
    let covered = job.run(|control| {
        let wanted = clusters.take(if job.json { total } else { SHOWN });
        wanted.map(|(dims, region)| Ok((dims, region.size(), region.boxes(control)?))).collect::<clus::Result<Vec<_>>>()
    })?;
    let mut objects = Vec::new();
    for (number, (dims, size, mut boxes)) in covered.into_iter().enumerate() {
        for (side, &dim) in boxes.iter_mut().flat_map(|sides| sides.iter_mut().zip(dims)) {
            *side = unscaled(job, dim, *side);
        }
        let names: Vec<_> = dims.iter().map(|&dim| &all_names[dim]).collect();
        if number < SHOWN {
            let words = describe(&boxes, &names.iter().map(|name| excerpt(name)).collect::<Vec<_>>());
            say(format!("Cluster {number} holds {}: {words}", count(size as usize, "row")));
        }
        let pairs: Vec<Vec<_>> = boxes.iter().map(|sides| sides.iter().map(|it| [it.low, it.high]).collect()).collect();
        objects.push(json!({"columns": names, "size": size, "description": describe(&boxes, &names), "boxes": pairs}));
    }
    if total > SHOWN && !job.json {
        say(format!("--json describes all {total} clusters."));
    }
    Ok(objects)
}

fn unscaled(job: &Job, dim: usize, side: Interval) -> Interval {
    let Some(scale) = job.scaling.as_ref().map(|scales| scales[dim]) else { return side };
    let [low, high] = [side.low, side.high].map(|edge| scale.mean + edge * scale.deviation);
    Interval { low, high, ..side }
}
