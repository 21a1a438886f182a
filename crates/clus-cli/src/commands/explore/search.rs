//! Finds the best result of each family, and ranks them by how well valleys of the density part their clusters.

use std::sync::Arc;

use clus::eval::{Choice, Contingency, Separation, Silhouette, Stability, Sweep, silhouette};
use clus::hier::Dendrogram;
use clus::{Control, Error, Labels, Result};

use super::recipe::{Fitter, Recipe};
use super::trial::{Trial, try_all, unless_unfit, without_noise};
use super::view::View;

const STABILITY_ROUNDS: usize = 5;
const STABILITY_SHARE: f64 = 0.8;
/// Two results with this adjusted Rand index are the same to a reader.
const ALIKE: f64 = 0.98;
const MOST_RESULTS: usize = 4;

pub struct Findings<'a> {
    /// Best first; never empty.
    pub results: Vec<Found<'a>>,
    pub has_structure: bool,
    pub tried: usize,
    pub notes: Vec<String>,
}

/// A clustering of all rows. Its scores are those of the sample.
pub struct Found<'a> {
    pub view: &'a View<'a>,
    pub recipe: Recipe,
    pub labels: Labels,
    pub separation: Separation,
    pub silhouette: Silhouette,
    pub stability: Stability,
    /// The rows that were noise before they were given to a cluster.
    pub noise: usize,
    pub tree: Option<Arc<Dendrogram>>,
    /// The scores that its family reached at each number of clusters, and their name.
    pub curve: (&'static str, Choice),
    /// Other families that found nearly the same clusters.
    pub seconded: Vec<&'static str>,
}

pub fn rank<'a>(views: &'a [View<'a>], control: &Control) -> Result<Findings<'a>> {
    let trials = try_all(views, control)?;
    let mut findings = Findings { results: Vec::new(), has_structure: true, tried: trials.len(), notes: Vec::new() };
    if views[0].is_sampled() {
        findings.notes.push(format!(
            "The search and the scores use a random sample of {} of the {} rows; the results were then fitted to all.",
            views[0].sample.len(),
            views[0].rows.len()
        ));
    }
    let mut best: Vec<&Trial<'_>> = trials.iter().filter(|trial| trial.separation.score > 0.0).collect();
    best.sort_by(|a, b| b.separation.score.total_cmp(&a.separation.score));
    let (mut families, mut has_skipped) = (Vec::new(), false);
    for trial in best {
        let family = trial.recipe.family();
        if families.contains(&family) {
            continue;
        }
        families.push(family);
        if let Some(alike) = findings.results.iter_mut().find(|found| found.is_like(&trial.labels)) {
            alike.seconded.push(family);
        } else if !trial.recipe.is_affordable(&trial.view.rows) {
            let (score, clusters) = (trial.separation.score, trial.labels.cluster_count());
            let found = format!("{family} scored {score:.2} with {clusters} clusters on the sample");
            findings.notes.push(format!("{found}, but would be slow on all rows."));
            has_skipped = true;
        } else if findings.results.len() < MOST_RESULTS {
            findings.results.extend(finish(trial, ("Separation", curve(&trials, trial)), control)?);
        }
    }
    findings.results.sort_by(|a, b| b.separation.score.total_cmp(&a.separation.score));
    if findings.results.first().is_none_or(|first| first.separation.score <= 0.0) {
        findings.has_structure = has_skipped;
        findings.results = vec![most_compact(&trials, control)?];
    }
    Ok(findings)
}

/// Takes a trial to all rows, and gives it the scores that are too costly for every trial.
fn finish<'a>(trial: &Trial<'a>, curve: (&'static str, Choice), control: &Control) -> Result<Option<Found<'a>>> {
    let (view, quiet) = (trial.view, &control.silent());
    let sample = view.rows.select(&view.sample)?;
    let Some((best, labels)) = trial.on_all_rows(&sample, control)? else { return Ok(None) };
    let Trial { recipe, separation, labels: sampled, noise, tree, .. } = best;
    let stage = control.stage("stability", STABILITY_ROUNDS);
    let refit = |rows: &[usize]| {
        let part = sample.select(rows)?;
        let labels = unless_unfit(Fitter::new(&part, view.seed).fit(trial.recipe, quiet))?;
        stage.advance(1)?;
        without_noise(&part, &labels.unwrap_or_else(|| rows.iter().map(|_| 0).collect()), quiet)
    };
    Ok(Some(Found {
        view,
        recipe,
        separation,
        silhouette: silhouette(&*sample.items, &sampled, control)?,
        stability: Stability::measure(&sampled, STABILITY_ROUNDS, STABILITY_SHARE, view.seed, refit)?,
        noise,
        labels,
        tree,
        curve,
        seconded: Vec::new(),
    }))
}

impl Found<'_> {
    fn is_like(&self, sampled: &Labels) -> bool {
        Contingency::new(&self.labels.select(&self.view.sample), sampled).is_ok_and(|it| it.adjusted_rand() >= ALIKE)
    }
}

/// The trials of the same family and view.
fn kin<'t, 'a>(trials: &'t [Trial<'a>], trial: &Trial<'a>) -> Vec<&'t Trial<'a>> {
    let is_kin =
        |other: &&Trial<'_>| std::ptr::eq(other.view, trial.view) && other.recipe.family() == trial.recipe.family();
    trials.iter().filter(is_kin).collect()
}

fn curve<'a>(trials: &[Trial<'a>], trial: &Trial<'a>) -> Choice {
    let mut scores: Vec<_> =
        kin(trials, trial).iter().map(|it| (it.labels.cluster_count(), it.separation.score)).collect();
    scores.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    scores.dedup_by_key(|(k, _)| *k);
    let (ks, scores) = scores.into_iter().unzip();
    Choice { k: trial.labels.cluster_count(), ks, scores }
}

/// With no valleys to follow, the simplest method divides the rows, into the number of parts with the best silhouette.
fn most_compact<'a>(trials: &[Trial<'a>], control: &Control) -> Result<Found<'a>> {
    let none = || Error::Data("no method could divide the rows".into());
    let family = kin(trials, trials.first().ok_or_else(none)?);
    let sample = family[0].view.rows.select(&family[0].view.sample)?;
    let trial = |k: usize| family[(k - 2).min(family.len() - 1)];
    let sweep = Sweep::new(2..=1 + family.len().min(9));
    let choice = sweep.by_silhouette(&*sample.items, &|k, _| Ok(trial(k).labels.clone()), control)?;
    finish(trial(choice.k), ("Mean silhouette", choice), control)?.ok_or_else(none)
}
