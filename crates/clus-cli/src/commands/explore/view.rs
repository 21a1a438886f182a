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
    /// The view that the user asked for, after the scaled one if that is worth trying. Under a metric on numbers,
    /// `numbers` holds the rows in the table's units.
    pub fn all(job: &Job, space: &'a Space, numbers: &[f64], seed: u64) -> Result<Vec<Self>> {
        let points = |scaling: Option<&[Scale]>| {
            let mut values = numbers.to_vec();
            scaling.into_iter().for_each(|scales| Scale::apply(scales, &mut values));
            job.check(Points::from_vec(values, job.columns.len()))
        };
        let (all, scaling) = (Vec::from_iter(0..space.items().len()), job.scaling.as_deref());
        let given = space.metric().map(|_| points(scaling)).transpose()?;
        let mut views = vec![Self::new(job, space, Subset::of(space.items(), &all), given, scaling, seed)?];
        if let Some(metric) = space.metric().filter(|metric| depends_on_units(metric) && scaling.is_none()) {
            let scales = Scale::of_columns(numbers, job.columns.len(), None);
            let spreads = || scales.iter().map(|scale| scale.deviation).filter(|&deviation| deviation > 0.0);
            if spreads().fold(0.0, f64::max) > SIMILAR_SPREAD * spreads().fold(f64::INFINITY, f64::min) {
                let scaled = points(Some(&scales))?;
                let items = Box::new(scaled.with_metric(metric.clone())?.into_owned());
                views.insert(0, Self::new(job, space, items, Some(scaled), Some(&scales), seed)?);
            }
        }
        Ok(views)
    }

    fn new(
        job: &Job,
        space: &Space,
        items: Box<dyn Dissimilarity + 'a>,
        points: Option<Points<'static, f64>>,
        scaling: Option<&[Scale]>,
        seed: u64,
    ) -> Result<Self> {
        let layout = figures::layout_of(job, space, points.as_ref(), scaling)?;
        let points = points.filter(|_| space.metric() == Some(&Metric::Euclidean));
        let rows = Rows { items, points, dims: job.columns.len() };
        // Without coordinates there are no fast searches.
        let fitting = if rows.items.geometry().is_some() { SAMPLE_VALUES / rows.dims } else { 0 };
        let sample = sample_rows(rows.len(), fitting.clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1), seed);
        let measure = |control: &Control| Terrain::new(&*Subset::of(&*rows.items, &sample), control);
        let terrain = job.run(measure)?;
        Ok(Self { is_scaled: scaling.is_some(), rows, sample, terrain, layout, seed })
    }

    pub fn is_sampled(&self) -> bool {
        self.sample.len() < self.rows.len()
    }
}
