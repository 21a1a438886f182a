//! Finds the best result of each family, and ranks them by how well valleys of the density part their clusters.

use clus::density::assign_noise;
use clus::eval::{Choice, Contingency, Separation, Silhouette, Stability, Sweep, silhouette};
use clus::hier::Dendrogram;
use clus::{Control, Error, Labels, Result};
use rayon::prelude::*;

use super::recipe::{Fitter, MOST_CLUSTERS, Recipe};
use super::view::{Rows, View};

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
    pub tree: Option<Dendrogram>,
    /// The scores that its family reached at each number of clusters, and their name.
    pub curve: (&'static str, Choice),
    /// Other families that found nearly the same clusters.
    pub seconded: Vec<&'static str>,
}

#[derive(Clone)]
struct Trial<'a> {
    view: &'a View<'a>,
    recipe: Recipe,
    /// Of the sample, with no noise.
    labels: Labels,
    separation: Separation,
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

/// Fits and scores every recipe on the sample of each view. Each family has a thread to itself.
fn try_all<'a>(views: &'a [View<'a>], control: &Control) -> Result<Vec<Trial<'a>>> {
    let samples = views.iter().map(|view| view.rows.select(&view.sample)).collect::<Result<Vec<_>>>()?;
    let recipes = Recipe::suiting(&samples[0]);
    let stage = control.stage("clusterings", views.len() * recipes.len());
    let families = || recipes.chunk_by(|a, b| a.family() == b.family());
    let runs: Vec<_> = (0..views.len()).flat_map(|view| families().map(move |family| (view, family))).collect();
    let run = |&(at, family): &(usize, &[Recipe])| {
        let (view, mut fitter, mut trials) = (&views[at], Fitter::new(&samples[at], views[at].seed), Vec::new());
        for &recipe in family {
            if let Some(labels) = unless_unfit(fitter.fit(recipe, &control.silent()))? {
                trials.extend(Trial::new(view, recipe, &samples[at], &labels, &control.silent())?);
            }
            stage.advance(1)?;
        }
        Ok(trials)
    };
    Ok(runs.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()?.concat())
}

/// A recipe that the data does not suit, such as a mixture that collapses, is passed over.
fn unless_unfit<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Data(_) | Error::TooFewRows { .. }) => Ok(None),
        other => other.map(Some),
    }
}

impl<'a> Trial<'a> {
    /// Scores labels of the sample. `None` if they have one cluster, or too many.
    fn new(
        view: &'a View<'a>,
        recipe: Recipe,
        sample: &Rows<'_>,
        labels: &Labels,
        control: &Control,
    ) -> Result<Option<Self>> {
        if occupied(labels) < 2 || labels.cluster_count() > MOST_CLUSTERS {
            return Ok(None);
        }
        let labels = without_noise(sample, labels, control)?;
        Ok(Some(Self { view, recipe, separation: view.terrain.separation(&labels, control)?, labels }))
    }
}

/// The number of clusters that have rows.
pub fn occupied(labels: &Labels) -> usize {
    labels.sizes().into_iter().filter(|&size| size > 0).count()
}

fn without_noise(rows: &Rows<'_>, labels: &Labels, control: &Control) -> Result<Labels> {
    if labels.noise_count() > 0 { assign_noise(&*rows.items, labels, control) } else { Ok(labels.clone()) }
}

/// Fits a trial's recipe, or the best of its kin, to all rows.
fn finish<'a>(trial: &Trial<'a>, curve: (&'static str, Choice), control: &Control) -> Result<Option<Found<'a>>> {
    let (view, quiet) = (trial.view, &control.silent());
    let (sample, mut fitter) = (view.rows.select(&view.sample)?, Fitter::new(&view.rows, view.seed));
    let growth = view.rows.len() as f64 / view.sample.len() as f64;
    let mut best: Option<(Trial<'_>, Labels)> = None;
    for recipe in if view.is_sampled() { trial.recipe.grown(growth) } else { vec![trial.recipe] } {
        let Some(labels) = unless_unfit(fitter.fit(recipe, control))? else { continue };
        let Some(new) = Trial::new(view, recipe, &sample, &labels.select(&view.sample), quiet)? else { continue };
        if best.as_ref().is_none_or(|(best, _)| new.separation.score > best.separation.score) {
            best = Some((new, labels));
        }
    }
    let Some((Trial { recipe, separation, labels: sampled, .. }, labels)) = best else { return Ok(None) };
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
        noise: labels.noise_count(),
        labels: without_noise(&view.rows, &labels, control)?,
        tree: fitter.tree.map(|(_, tree)| tree),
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
