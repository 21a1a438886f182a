//! What the k-distance curve says of eps: which to choose, which would do better, and where it lies on the curve.

use anyhow::{Result, ensure};
use clus::eval::{EpsChoice, choose_eps};
use clus::index::Index;
use clus::plot::{Figure, k_distance};
use clus::{Dissimilarity, Labels};

use crate::job::Job;
use crate::noise::uninformative;
use crate::output::say;
use crate::words::digits;

/// The sorted core distances of a job's rows. They are found when they are first needed.
pub struct Curve<'a> {
    job: &'a Job,
    items: &'a dyn Dissimilarity,
    min_samples: usize,
    distances: Option<Vec<f64>>,
}

impl<'a> Curve<'a> {
    pub fn new(job: &'a Job, items: &'a dyn Dissimilarity, min_samples: usize) -> Self {
        Self { job, items, min_samples, distances: None }
    }

    /// The eps at the knee.
    pub fn choose(&mut self) -> Result<f64> {
        ensure!(self.job.weights.is_none(), "--eps auto counts rows, so it cannot go with --weights; give a number");
        ensure!(self.exists(), "--eps auto needs at least {} rows", self.samples());
        let EpsChoice { eps, distances } = self.job.run(|control| choose_eps(self.items, self.min_samples, control))?;
        // The number that is printed gives the same clusters again.
        let eps = digits(eps * 1.001, 4);
        let percent = 100 * distances.partition_point(|&distance| distance <= eps) / distances.len();
        say(format!(
            "Chose --eps {eps}: the sorted distances to neighbour {} bend upwards there, and {percent}% are within it.",
            self.samples() - 1
        ));
        self.distances = Some(distances);
        Ok(eps)
    }

    /// Where `eps`, given as `option`, made the labels uninformative, names one that makes a share of the rows cores.
    pub fn advise(&mut self, labels: &Labels, option: &str, eps: f64) -> Result<()> {
        let Some(fault) = uninformative(labels) else { return Ok(()) };
        if self.job.weights.is_none() && self.min_samples > labels.len() {
            say(format!("{fault}, because --min-samples is above the number of rows."));
            return Ok(());
        }
        let wants_more = 2 * labels.noise_count() > labels.len();
        let Some(cores) = self.distances()? else {
            say(format!("{fault}; try a {} {option}.", if wants_more { "larger" } else { "smaller" }));
            return Ok(());
        };
        let is_better = |&(_, other): &(usize, f64)| if wants_more { other > eps } else { other < 0.9 * eps };
        match [90, 70, 50].into_iter().map(|percent| (percent, cores[cores.len() * percent / 100])).find(is_better) {
            Some((percent, better)) => {
                let better = digits(better, 3);
                say(format!(
                    "{fault}. Try {option} {better}, within which about {percent}% of the rows have enough neighbours."
                ));
            }
            None => say(format!("{fault}, and the distances between neighbours suggest no better {option}.")),
        }
        Ok(())
    }

    /// The figure, with the curve beside it if there is one.
    pub fn beside(&mut self, figure: Figure, eps: f64) -> Result<Figure> {
        let neighbour = self.samples() - 1;
        let Some(distances) = self.distances()? else { return Ok(figure) };
        Ok(figure.beside(k_distance(distances, neighbour, Some(eps))?))
    }

    /// With one sample every row is a core, and the gap to the next row is what counts.
    fn samples(&self) -> usize {
        self.min_samples.max(2)
    }

    /// The curve counts rows, so it says nothing of weighted ones.
    fn exists(&self) -> bool {
        self.job.weights.is_none() && self.samples() <= self.items.len()
    }

    fn distances(&mut self) -> Result<Option<&[f64]>> {
        if self.distances.is_none() && self.exists() {
            let mut distances = self
                .job
                .run(|control| Index::new_with(self.items, control)?.core_distances(self.samples(), control))?;
            distances.sort_unstable_by(f64::total_cmp);
            self.distances = Some(distances);
        }
        Ok(self.distances.as_deref())
    }
}
