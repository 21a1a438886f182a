//! The saved model file: JSON with a format version, the columns, their scaling and the fitted model.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clus::density::{DbscanModel, HdbscanModel};
use clus::grid::{CliqueModel, Regions};
use clus::mixture::MixtureModel;
use clus::partition::{FastClusModel, KMeansModel, KMediansModel, KMedoidsModel, Observations};
use clus::plot::Figure;
use clus::{FormatVersion, Labels, Points, Predict};
use serde::{Deserialize, Serialize};

use crate::figures;
use crate::job::Job;
use crate::scaling::Scale;
use crate::space::Space;

#[derive(Serialize, Deserialize)]
pub struct ModelFile {
    pub format: FormatVersion,
    pub columns: Vec<String>,
    /// One entry per column, if the model was fitted with `--scale`.
    pub scaling: Option<Vec<Scale>>,
    pub model: Model,
}

/// Every kind of model that can label new rows.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    Clique(CliqueModel),
    Sting(Regions),
    Dbscan { model: DbscanModel, rows: Space },
    Hdbscan { model: HdbscanModel, rows: Space },
    Gmm(MixtureModel),
    KMeans(KMeansModel<f64>),
    KMedians(KMediansModel<f64>),
    KMedoids { model: KMedoidsModel, medoids: Space },
    FastClus(FastClusModel),
}

impl Model {
    /// Labels the rows of a job that has this model's columns and scaling.
    pub fn predict(&self, job: &mut Job) -> Result<Labels> {
        match self {
            Self::Clique(model) => label_points(model, job),
            Self::Sting(regions) => label_points(regions, job),
            Self::Dbscan { model, rows } => {
                rows.measure(job, |job, new| job.run(|control| model.predict_with(new, control)))
            }
            Self::Hdbscan { model, rows } => {
                rows.measure(job, |job, new| job.run(|control| model.predict_with(new, control)))
            }
            Self::Gmm(model) => job.points().and_then(|points| job.run(|control| model.predict_with(&points, control))),
            Self::KMeans(model) => label_points(model, job),
            Self::KMedians(model) => label_points(model, job),
            Self::KMedoids { model, medoids } => {
                medoids.measure(job, |job, queries| job.run(|control| model.predict_with(queries, control)))
            }
            Self::FastClus(model) => {
                let values = job.rows_with_gaps(model.is_nomiss())?;
                job.run(|control| model.predict_with(&Observations::from_rows(&values, job.columns.len())?, control))
            }
        }
    }

    /// Draws the rows that [`predict`](Self::predict) has labelled.
    pub fn figure(&self, job: &mut Job, labels: &Labels) -> Result<Figure> {
        match self {
            Self::Clique(model) => figures::subspaces(job, model, labels),
            Self::Sting(regions) => figures::regions(job, regions, labels),
            Self::Gmm(model) => figures::ellipses(job, model, labels),
            Self::KMeans(_) | Self::KMedians(_) | Self::FastClus(_) => figures::points(job, labels),
            Self::Dbscan { rows, .. } | Self::Hdbscan { rows, .. } | Self::KMedoids { medoids: rows, .. } => {
                rows.alike(job).and_then(|new| figures::items(job, &new, labels))
            }
        }
    }
}

fn label_points(model: &impl Predict<Points<'static, f64>>, job: &mut Job) -> Result<Labels> {
    let points = job.points()?;
    job.run(|control| model.predict_with(&points, control))
}

impl ModelFile {
    pub fn load(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(file).with_context(|| format!("{} is damaged, or is not a clus model", path.display()))
    }

    /// Reads as it parses, so a huge file that is no model is refused at its start.
    fn parse(file: File) -> Result<Self> {
        let file: Self = serde_json::from_reader(BufReader::new(file))?;
        ensure!(!file.columns.is_empty(), "it names no columns");
        if let Some(scaling) = &file.scaling {
            clus::Error::check_shape("scales (one per column)", file.columns.len(), scaling.len())?;
            scaling.iter().try_for_each(|scale| clus::Error::check_non_negative("a deviation", scale.deviation))?;
        }
        Ok(file)
    }
}
