//! The rows as the search sees them: as they are, and scaled if their columns differ much in spread.

use anyhow::Result;
use clus::eval::{Terrain, sample_rows};
use clus::metric::{Metric, WithMetric};
use clus::plot::Layout;
use clus::{Control, Dissimilarity, Points, Subset};

use crate::figures;
use crate::job::Job;
use crate::scaling::Scale;
use crate::space::{Space, depends_on_units};

/// The sample has about this many values, within [`SAMPLE_ROWS`].
const SAMPLE_VALUES: usize = 80_000;
const SAMPLE_ROWS: (usize, usize) = (2000, 10_000);
/// Scaling columns whose spreads are within this ratio changes too little to be worth a second search.
const SIMILAR_SPREAD: f64 = 1.5;

/// Some rows under the job's metric.
pub struct Rows<'a> {
    pub items: Box<dyn Dissimilarity + 'a>,
    /// Only under the Euclidean metric, which the methods on coordinates assume.
    pub points: Option<Points<'static, f64>>,
    pub dims: usize,
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn select(&self, rows: &[usize]) -> clus::Result<Rows<'_>> {
        let points = self.points.as_ref().map(|points| points.select(rows)).transpose()?;
        Ok(Rows { items: Subset::of(&*self.items, rows), points, dims: self.dims })
    }
}

pub struct View<'a> {
    pub is_scaled: bool,
    pub rows: Rows<'a>,
    /// The rows that the search and the scores go by.
    pub sample: Vec<usize>,
    pub terrain: Terrain,
    pub layout: Layout,
    pub seed: u64,
}

impl<'a> View<'a> {
    /// The view that the user asked for, after the scaled one if that is worth trying.
    pub fn all(job: &mut Job, space: &'a Space, seed: u64) -> Result<Vec<Self>> {
        let all = Vec::from_iter(0..space.items().len());
        let mut views = vec![Self::new(job, space, Subset::of(space.items(), &all), seed)?];
        if let Some(metric) = space.metric().filter(|metric| depends_on_units(metric) && job.scaling.is_none()) {
            let scales = Scale::of_columns(job.points()?.values(), job.columns.len(), None);
            let spreads = || scales.iter().map(|scale| scale.deviation).filter(|&deviation| deviation > 0.0);
            if spreads().fold(0.0, f64::max) > SIMILAR_SPREAD * spreads().fold(f64::INFINITY, f64::min) {
                job.scaling = Some(scales);
                let items = Box::new(job.points()?.with_metric(metric.clone())?.into_owned());
                views.insert(0, Self::new(job, space, items, seed)?);
                job.scaling = None;
            }
        }
        Ok(views)
    }

    fn new(job: &mut Job, space: &Space, items: Box<dyn Dissimilarity + 'a>, seed: u64) -> Result<Self> {
        let points = (space.metric() == Some(&Metric::Euclidean)).then(|| job.points()).transpose()?;
        let rows = Rows { items, points, dims: job.columns.len() };
        // Without coordinates there are no fast searches.
        let fitting = if rows.items.geometry().is_some() { SAMPLE_VALUES / rows.dims } else { 0 };
        let sample = sample_rows(rows.len(), fitting.clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1), seed);
        let measure = |control: &Control| Terrain::new(&*Subset::of(&*rows.items, &sample), control);
        let (terrain, layout) = (job.run(measure)?, figures::layout(job, space)?);
        Ok(Self { is_scaled: job.scaling.is_some(), rows, sample, terrain, layout, seed })
    }

    pub fn is_sampled(&self) -> bool {
        self.sample.len() < self.rows.len()
    }
}
