//! A recipe that has been fitted, and scored on the sample.

use std::sync::Arc;

use clus::density::assign_noise;
use clus::eval::Separation;
use clus::hier::Dendrogram;
use clus::{Control, Error, Labels, Result};
use rayon::prelude::*;

use super::recipe::{Fitter, MOST_CLUSTERS, Recipe};
use super::view::{Rows, View};

#[derive(Clone)]
pub struct Trial<'a> {
    pub view: &'a View<'a>,
    pub recipe: Recipe,
    /// Of the sample, with no noise.
    pub labels: Labels,
    pub separation: Separation,
    /// The fitted rows that were noise.
    pub noise: usize,
    /// Of the fitted rows, if the recipe is a linkage.
    pub tree: Option<Arc<Dendrogram>>,
}

/// Fits and scores every recipe on the sample of each view. Each family has a thread to itself.
pub fn try_all<'a>(views: &'a [View<'a>], control: &Control) -> Result<Vec<Trial<'a>>> {
    let samples = views.iter().map(|view| view.rows.select(&view.sample)).collect::<Result<Vec<_>>>()?;
    let recipes = Recipe::suiting(&samples[0]);
    let stage = control.stage("clusterings", views.len() * recipes.len());
    let families = || recipes.chunk_by(|a, b| a.family() == b.family());
    let runs: Vec<_> = (0..views.len()).flat_map(|view| families().map(move |family| (view, family))).collect();
    let run = |&(at, family): &(usize, &[Recipe])| {
        let (view, mut fitter, mut trials) = (&views[at], Fitter::new(&samples[at], views[at].seed), Vec::new());
        for &recipe in family {
            if let Some(labels) = unless_unfit(fitter.fit(recipe, &control.silent()))? {
                trials.extend(Trial::new(view, recipe, &samples[at], &labels, fitter.tree(), &control.silent())?);
            }
            stage.advance(1)?;
        }
        Ok(trials)
    };
    Ok(runs.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()?.concat())
}

impl<'a> Trial<'a> {
    /// Scores labels of the sample. `None` if they have one cluster, or too many.
    fn new(
        view: &'a View<'a>,
        recipe: Recipe,
        sample: &Rows<'_>,
        labels: &Labels,
        tree: Option<Arc<Dendrogram>>,
        control: &Control,
    ) -> Result<Option<Self>> {
        if occupied(labels) < 2 || labels.cluster_count() > MOST_CLUSTERS {
            return Ok(None);
        }
        let (noise, labels) = (labels.noise_count(), without_noise(sample, labels, control)?);
        Ok(Some(Self { view, recipe, separation: view.terrain.separation(&labels, control)?, labels, noise, tree }))
    }

    /// The best fit of this recipe or its kin to all rows, and their labels with no noise.
    pub fn on_all_rows(&self, sample: &Rows<'_>, control: &Control) -> Result<Option<(Self, Labels)>> {
        let (view, quiet) = (self.view, &control.silent());
        if !view.is_sampled() {
            return Ok(Some((self.clone(), self.labels.clone())));
        }
        let (mut fitter, mut best) = (Fitter::new(&view.rows, view.seed), None::<(Self, Labels)>);
        for recipe in self.recipe.grown(view.rows.len() as f64 / view.sample.len() as f64) {
            let Some(labels) = unless_unfit(fitter.fit(recipe, control))? else { continue };
            let sampled = labels.select(&view.sample);
            let Some(new) = Self::new(view, recipe, sample, &sampled, fitter.tree(), quiet)? else { continue };
            if best.as_ref().is_none_or(|(best, _)| new.separation.score > best.separation.score) {
                best = Some((Self { noise: labels.noise_count(), ..new }, labels));
            }
        }
        best.map(|(trial, labels)| Ok((trial, without_noise(&view.rows, &labels, control)?))).transpose()
    }
}

/// A recipe that the data does not suit, such as a mixture that collapses, is passed over.
pub fn unless_unfit<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Data(_) | Error::TooFewRows { .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// The number of clusters that have rows.
pub fn occupied(labels: &Labels) -> usize {
    labels.sizes().into_iter().filter(|&size| size > 0).count()
}

pub fn without_noise(rows: &Rows<'_>, labels: &Labels, control: &Control) -> Result<Labels> {
    if labels.noise_count() > 0 { assign_noise(&*rows.items, labels, control) } else { Ok(labels.clone()) }
}
