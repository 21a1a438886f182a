//! k-medoids: the k items from which the sum of all distances is least, under any metric.

mod attempts;
mod blocks;
mod clarans;
mod medoids;
mod model;
mod pam;
mod rows;

use clus_core::{Control, Dissimilarity, Error, Generator, Labels, Result, Subset, generator};
use clus_metric::engine::memory::DEFAULT_BUDGET;
use clus_metric::engine::simd::Lane;
use rand::seq::{SliceRandom, index};

use self::attempts::{Attempt, cheapest};
pub use self::blocks::{ClaraSummary, MedoidRows, Score};
use self::medoids::Medoids;
pub use self::model::KMedoidsModel;
use self::pam::Search;
use self::rows::Rows;
use crate::closest::Closest;

/// How medoids are searched for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MedoidMethod {
    /// Swaps until no single swap lowers the cost. Quadratic in time, but not in memory.
    #[default]
    Pam,
    /// PAM on samples, each of which holds the best medoids so far and is scored on all items. Linear in time.
    Clara {
        /// The number of samples; 5 if `None`.
        samples: Option<usize>,
        /// The items in a sample; 80 + 4k if `None`.
        sample_size: Option<usize>,
    },
    /// Searches from random medoids that take the first improving random swap.
    Clarans {
        /// The number of searches; 2 if `None`.
        searches: Option<usize>,
        /// The failures in a row that end a search; the larger of 250 and 1.25% of k(n − k) if `None`.
        max_neighbours: Option<usize>,
    },
}

/// Where PAM begins, alone or inside CLARA.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MedoidStart {
    /// Distinct random items.
    #[default]
    Random,
    /// The most central item, and then each time the one that lowers the cost most.
    Build,
}

/// The parameters of k-medoids. It fits any [`Dissimilarity`].
///
/// ```
/// use clus_metric::{Items, Levenshtein};
/// use clus_partition::{Fit, KMedoids, Predict};
///
/// let words = ["cat", "cart", "carts", "mouse", "house", "horse"].map(String::from);
/// let stored = Items::new(&words, Levenshtein);
/// let fit = KMedoids::new(2).fit(&stored)?;
/// assert_eq!(fit.model.medoids(), [1, 4]);
/// assert_eq!(fit.model.predict(&stored.queries(&["louse".to_owned()]))?[0], 1);
/// # Ok::<(), clus_partition::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct KMedoids {
    clusters: usize,
    method: MedoidMethod,
    start: MedoidStart,
    restarts: usize,
    max_iter: usize,
    memory_budget: usize,
    seed: u64,
}

/// The result of a k-medoids fit.
#[derive(Debug, Clone, PartialEq)]
pub struct KMedoidsFit {
    /// The medoids, which label new items and can be saved.
    pub model: KMedoidsModel,
    /// The nearest medoid of each item. A medoid carries its own label, even where it duplicates another.
    pub labels: Labels,
    /// The sum of the distances from the items to their medoids.
    pub cost: f64,
    /// The swaps that the best search made.
    pub swaps: usize,
    /// Whether that search ended before `max_iter`.
    pub converged: bool,
}

impl KMedoids {
    /// One run of PAM from random medoids with seed 0, for at most 300 passes.
    pub fn new(clusters: usize) -> Self {
        let (method, start) = Default::default();
        Self { clusters, method, start, restarts: 1, max_iter: 300, memory_budget: DEFAULT_BUDGET, seed: 0 }
    }

    /// How medoids are searched for.
    pub fn method(self, method: MedoidMethod) -> Self {
        Self { method, ..self }
    }

    /// Where PAM begins. CLARANS always begins at random.
    pub fn start(self, start: MedoidStart) -> Self {
        Self { start, ..self }
    }

    /// How many runs PAM makes, on all items or on each sample. The cheapest is kept.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// The most passes that PAM makes over the candidates. With 0, it returns its start.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// The most bytes that PAM spends on a distance matrix; 2 GB by default. It changes only the speed.
    pub fn memory_budget(self, memory_budget: usize) -> Self {
        Self { memory_budget, ..self }
    }

    /// The seed of every random choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn check(&self, items: usize) -> Result<()> {
        Error::check_count("the number of clusters", self.clusters, items)?;
        Error::check_repeats("restarts", self.restarts)
    }

    fn fit_items(&self, items: &dyn Dissimilarity, control: &Control) -> Result<KMedoidsFit> {
        self.check(items.len())?;
        if items.is_single_precision() {
            self.fit_in::<f32>(items, control)
        } else {
            self.fit_in::<f64>(items, control)
        }
    }

    fn fit_in<F: Lane>(&self, items: &dyn Dissimilarity, control: &Control) -> Result<KMedoidsFit> {
        let (len, random) = (items.len(), &mut generator(self.seed, 0));
        match self.method {
            MedoidMethod::Pam => self.pam::<F>(items, random, control),
            MedoidMethod::Clara { samples, sample_size } => {
                self.clara(len, samples, sample_size, random, control, |sample, random, control| {
                    let part = self.pam::<F>(&*Subset::of(items, sample), random, control)?;
                    let medoids = part.model.medoids().iter().map(|&at| sample[at]).collect();
                    score(items, Search { medoids, swaps: part.swaps, converged: part.converged }, control)
                })
            }
            MedoidMethod::Clarans { searches, max_neighbours } => {
                let patience =
                    max_neighbours.unwrap_or((self.clusters.saturating_mul(len - self.clusters) / 80).max(250));
                Error::check_positive("the number of neighbours", patience)?;
                let rows = Rows::<F>::new(items, 0, control)?;
                cheapest("the number of searches", searches.unwrap_or(2), control, |_, control| {
                    let mut medoids =
                        Medoids::new(&rows, index::sample(random, len, self.clusters).into_vec(), control)?;
                    let swaps = clarans::search(&mut medoids, patience, random, control)?;
                    score(items, Search { medoids: medoids.items, swaps, converged: true }, control)
                })
            }
        }
    }

    fn pam<F: Lane>(
        &self,
        items: &dyn Dissimilarity,
        random: &mut Generator,
        control: &Control,
    ) -> Result<KMedoidsFit> {
        let rows = Rows::<F>::new(items, self.memory_budget, control)?;
        let built =
            (self.start == MedoidStart::Build).then(|| pam::build(&rows, self.clusters, control)).transpose()?;
        let mut order: Vec<usize> = (0..items.len()).collect();
        cheapest("restarts", self.restarts, control, |_, control| {
            // In a sorted order, a medoid would creep along by many small swaps.
            order.shuffle(random);
            let start = built.clone().unwrap_or_else(|| order[order.len() - self.clusters..].to_vec());
            score(items, pam::swap(Medoids::new(&rows, start, control)?, &order, self.max_iter, control)?, control)
        })
    }
}

/// Labels all items by the medoids of a search.
fn score(
    items: &dyn Dissimilarity,
    Search { mut medoids, swaps, converged }: Search,
    control: &Control,
) -> Result<KMedoidsFit> {
    medoids.sort_unstable();
    let mut closest =
        Closest::find(&medoids, items.len(), &|rows, columns, out| items.block(rows, columns, out), control)?;
    for (label, &medoid) in (0..).zip(&medoids) {
        (closest.labels[medoid], closest.distances[medoid]) = (label, 0.0);
    }
    let (model, cost) = (KMedoidsModel::new(medoids, items.len())?, closest.cost()?);
    Ok(KMedoidsFit {
        model,
        labels: closest.labels.iter().map(|&label| label as usize).collect(),
        cost,
        swaps,
        converged,
    })
}

clus_core::fit_distances!(KMedoids => KMedoidsFit, KMedoids::fit_items);
