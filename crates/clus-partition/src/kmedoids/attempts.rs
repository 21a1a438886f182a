//! Keeping the cheapest of several searches, and CLARA, whose searches are of samples.

use clus_core::{Control, Error, Generator, Result};
use rand::seq::index;

use super::{KMedoids, KMedoidsFit};

/// What one search found.
pub(super) trait Attempt {
    /// Ascending.
    fn medoids(&self) -> &[usize];

    fn cost(&self) -> f64;
}

impl Attempt for KMedoidsFit {
    fn medoids(&self) -> &[usize] {
        self.model.medoids()
    }

    fn cost(&self) -> f64 {
        self.cost
    }
}

impl KMedoids {
    /// CLARA on `len` items. `search` finds the medoids of a sample, and scores them on all items.
    pub(super) fn clara<A: Attempt>(
        &self,
        len: usize,
        samples: Option<usize>,
        sample_size: Option<usize>,
        random: &mut Generator,
        control: &Control,
        search: impl Fn(&[usize], &mut Generator, &Control) -> Result<A>,
    ) -> Result<A> {
        let size = sample_size.unwrap_or(80 + 4 * self.clusters).min(len);
        if size < self.clusters {
            return Err(Error::parameter("the sample size", "at least the number of clusters", size));
        }
        cheapest("the number of samples", samples.unwrap_or(5), control, |best, control| {
            search(&sample(len, size, best.map_or(&[], A::medoids), random), random, control)
        })
    }
}

/// The cheapest of `count` attempts, each of which sees the best before it.
pub(super) fn cheapest<A: Attempt>(
    name: &'static str,
    count: usize,
    control: &Control,
    mut attempt: impl FnMut(Option<&A>, &Control) -> Result<A>,
) -> Result<A> {
    Error::check_repeats(name, count)?;
    let stage = control.stage("k-medoids searches", count);
    let control = &if count > 1 { control.silent() } else { control.clone() };
    (1..count).try_fold(attempt(None, control)?, |best, _| {
        stage.advance(1)?;
        attempt(Some(&best), control).map(|fit| if fit.cost() < best.cost() { fit } else { best })
    })
}

/// `size` distinct items, among them all of `kept`, which is ascending.
fn sample(len: usize, size: usize, kept: &[usize], random: &mut Generator) -> Vec<usize> {
    let others = index::sample(random, len, size).into_iter().filter(|item| kept.binary_search(item).is_err());
    kept.iter().copied().chain(others).take(size).collect()
}
