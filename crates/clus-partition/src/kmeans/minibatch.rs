//! Mini-batch k-means (Sculley, 2010): each centre is the running mean of the rows that random batches gave it.
//!
//! A step costs the same however many rows there are. The result is near k-means's, but not a fixed point of it.

use clus_core::{
    AnyPoints, Control, Error, Fit, Generator, Labels, Points, Real, Result, Weighted, generator, with_points,
};
use clus_metric::vectorized;
use rand::RngExt;
use rand::seq::index;

use super::batches::{Batch, Source};
use super::model::assign;
use super::{KMeansModel, Start, column_moments, finite_inertia, mean_variance, seeding};

/// The parameters of mini-batch k-means. It fits [`Points`] or [`Weighted`] points, at once or batch by batch.
///
/// ```
/// use clus_partition::{Control, MiniBatchKMeans, Points};
///
/// let (kmeans, control) = (MiniBatchKMeans::new(1), Control::new());
/// let first = kmeans.partial_fit(None, &Points::from_rows(&[1.0, 3.0], 1)?, None, &control)?;
/// let second = kmeans.partial_fit(Some(first.state), &Points::from_rows(&[8.0], 1)?, None, &control)?;
/// assert_eq!(second.model.centres().values(), [4.0]);
/// # Ok::<(), clus_partition::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct MiniBatchKMeans {
    clusters: usize,
    start: Start,
    restarts: usize,
    start_size: Option<usize>,
    batch_size: usize,
    max_iter: usize,
    patience: Option<usize>,
    tolerance: f64,
    reassignment_ratio: f64,
    seed: u64,
}

/// What a mini-batch fit needs to go on.
#[derive(Debug, Clone, PartialEq)]
pub struct MiniBatchState {
    /// The centres, one per row.
    pub centres: Points<'static, f64>,
    /// The weight of the rows that each centre has taken in.
    pub weights: Vec<f64>,
    /// The batches so far.
    pub steps: usize,
}

/// The result of a mini-batch fit.
#[derive(Debug, Clone, PartialEq)]
pub struct MiniBatchFit<F: Real> {
    /// The centres, which label new rows and can be saved.
    pub model: KMeansModel<F>,
    /// The nearest centre of each row.
    pub labels: Labels,
    /// The weighted sum of squared distances from the rows to their centres.
    pub inertia: f64,
    /// The argument of the next [`partial_fit`](MiniBatchKMeans::partial_fit).
    pub state: MiniBatchState,
}

impl MiniBatchKMeans {
    /// Batches of 1,024 rows from one [`Start::PlusPlus`] with seed 0, until 10 in a row bring no gain.
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            start: Start::PlusPlus,
            restarts: 1,
            start_size: None,
            batch_size: 1024,
            max_iter: 100,
            patience: Some(10),
            tolerance: 0.0,
            reassignment_ratio: 0.01,
            seed: 0,
        }
    }

    /// Where the centres begin.
    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// How many starts to try. Only the best on a sample is run.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// The rows that a start is chosen from: three batches if `None`, and 3k if that is fewer than k.
    pub fn start_size(self, start_size: Option<usize>) -> Self {
        Self { start_size, ..self }
    }

    /// The rows in a batch.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// A fit ends once its batches hold this many times the number of rows.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// A fit ends after this many batches in a row that do not lower the smoothed inertia. `None` never ends it.
    pub fn patience(self, patience: Option<usize>) -> Self {
        Self { patience, ..self }
    }

    /// A fit ends when a batch's squared moves sum to less than this share of the columns' mean variance.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// A centre with less than this share of the heaviest one's weight moves to a random row.
    pub fn reassignment_ratio(self, reassignment_ratio: f64) -> Self {
        Self { reassignment_ratio, ..self }
    }

    /// The seed of the starts and the batches.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Takes one step on all of `points`, from an earlier `state` or else from a start among them.
    pub fn partial_fit<F: Real>(
        &self,
        state: Option<MiniBatchState>,
        points: &Points<'_, F>,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<MiniBatchFit<F>> {
        let weights = weights.map(|weights| Weighted::new(points, weights)?.weights_for(points.len())).transpose()?;
        finish(self.one_step(state, &points.erased(), weights, control)?, points, weights, control)
    }

    fn one_step(
        &self,
        state: Option<MiniBatchState>,
        points: &AnyPoints<'_>,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<MiniBatchState> {
        self.check()?;
        let random = &mut generator(self.seed, state.as_ref().map_or(0, |state| state.steps as u64));
        let mut state = state.map_or_else(|| self.begin(&Source::new(points, weights), random, control), Ok)?;
        Error::check_shape("centres", self.clusters, state.centres.len())?;
        Error::check_shape("weights (one per centre)", self.clusters, state.weights.len())?;
        self.step(
            &mut state,
            &Batch { points: points.view(), weights: weights.map(<[f64]>::to_vec) },
            random,
            control,
        )?;
        Ok(state)
    }

    fn check(&self) -> Result<()> {
        Error::check_repeats("the number of starts", self.restarts)?;
        Error::check_positive("the batch size", self.batch_size)?;
        Error::check_positive("max_iter", self.max_iter)?;
        Error::check_non_negative("the tolerance", self.tolerance)?;
        Error::check_non_negative("the reassignment ratio", self.reassignment_ratio)
    }

    fn all_steps(&self, points: &AnyPoints<'_>, weights: Option<&[f64]>, control: &Control) -> Result<MiniBatchState> {
        self.check()?;
        let (source, random) = (Source::new(points, weights), &mut generator(self.seed, 0));
        let mut state = self.begin(&source, random, control)?;
        let size = self.batch_size.min(source.len());
        let most_steps = source.len().saturating_mul(self.max_iter) / size;
        let variance = if self.tolerance > 0.0 {
            with_points!(points, points => mean_variance(&column_moments(points)))
        } else {
            0.0
        };
        // The smoothed inertia remembers about one pass over the rows.
        let smoothing = (2.0 * size as f64 / (source.len() + 1) as f64).min(1.0);
        let (mut smoothed, mut least, mut idle) = (None, f64::INFINITY, 0);
        let stage = control.stage("mini-batches", most_steps);
        while state.steps < most_steps {
            let batch = source.batch((0..size).map(|_| random.random_range(0..source.len())))?;
            let (inertia, shift) = self.step(&mut state, &batch, random, control)?;
            stage.advance(1)?;
            // The first batch measures only the start.
            if state.steps > 1 {
                let level = *smoothed.insert(smoothed.map_or(inertia, |old| old + smoothing * (inertia - old)));
                (least, idle) = if level < least { (level, 0) } else { (least, idle + 1) };
                if shift < self.tolerance * variance || self.patience.is_some_and(|patience| idle >= patience) {
                    break;
                }
            }
        }
        Ok(state)
    }

    /// The start with the least inertia on a sample.
    fn begin(&self, source: &Source<'_>, random: &mut Generator, control: &Control) -> Result<MiniBatchState> {
        Error::check_count("the number of clusters", self.clusters, source.len())?;
        let size = self.start_size.unwrap_or(self.batch_size.saturating_mul(3));
        let size = if size < self.clusters { 3 * self.clusters } else { size }.min(source.len());
        let sample = |random: &mut Generator| source.batch(index::sample(random, source.len(), size).into_iter());
        let draw = |random: &mut Generator| {
            let Batch { points, weights } = sample(random)?;
            self.start.centres(&points, weights.as_deref(), self.clusters, random, &control.silent())
        };
        let mut centres = draw(random)?;
        if self.start.runs(self.restarts) > 1 {
            let judge = sample(random)?;
            let mut least = judge.assign(&centres, control)?.1;
            for _ in 1..self.restarts {
                let other = draw(random)?;
                let inertia = judge.assign(&other, control)?.1;
                if inertia < least {
                    (centres, least) = (other, inertia);
                }
            }
        }
        Ok(MiniBatchState { centres, weights: vec![0.0; self.clusters], steps: 0 })
    }

    /// Takes in a batch. Returns its inertia before the move, and the sum of the squared moves.
    fn step(
        &self,
        state: &mut MiniBatchState,
        batch: &Batch<'_>,
        random: &mut Generator,
        control: &Control,
    ) -> Result<(f64, f64)> {
        let (labels, inertia) = batch.assign(&state.centres, control)?;
        let (dims, mut centres) = (state.centres.dims(), state.centres.values().to_vec());
        let is_due =
            state.weights.contains(&0.0) || state.steps.is_multiple_of((10 * self.clusters).div_ceil(labels.len()));
        with_points!(&batch.points, points => vectorized!(_simd => for (row, &label) in labels.iter().enumerate() {
            let (weight, total) = (batch.weight(row), &mut state.weights[label as usize]);
            *total += weight;
            let share = if weight > 0.0 { weight / *total } else { 0.0 };
            for (centre, value) in centres[label as usize * dims..][..dims].iter_mut().zip(points.row(row)) {
                *centre += share * (value.to_f64() - *centre);
            }
        }));
        if is_due {
            self.reassign(&mut centres, &mut state.weights, batch, random);
        }
        let shift = centres.iter().zip(state.centres.values()).map(|(new, old)| (new - old).powi(2)).sum();
        (state.centres, state.steps) = (Points::from_vec(centres, dims)?, state.steps.saturating_add(1));
        Ok((inertia, shift))
    }

    /// Moves starved centres to random rows, of which it takes at most half of the batch.
    fn reassign(&self, centres: &mut [f64], weights: &mut [f64], batch: &Batch<'_>, random: &mut Generator) {
        let (rows, dims) = (batch.points.len(), batch.points.dims());
        let enough = self.reassignment_ratio * weights.iter().copied().fold(0.0, f64::max);
        let mut lightest: Vec<usize> = (0..weights.len()).collect();
        lightest.sort_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        let most = ((0..rows).filter(|&row| batch.weight(row) > 0.0).count() / 2).min(weights.len() - 1);
        let starved = lightest.partition_point(|&cluster| weights[cluster] < enough).min(most);
        if starved > 0 {
            for (&cluster, row) in
                lightest.iter().zip(seeding::random_rows(rows, batch.weights.as_deref(), starved, random))
            {
                let centre = centres[cluster * dims..].iter_mut();
                with_points!(&batch.points, points => centre.zip(points.row(row)).for_each(|(to, from)| *to = from.to_f64()));
                // With the least weight of those that stay, it is not moved again at once.
                weights[cluster] = weights[lightest[starved]];
            }
        }
    }
}

fn finish<F: Real>(
    state: MiniBatchState,
    points: &Points<'_, F>,
    weights: Option<&[f64]>,
    control: &Control,
) -> Result<MiniBatchFit<F>> {
    let model = KMeansModel::new(state.centres.scaled(1.0)?);
    let (labels, inertia) = assign(&points.erased(), &model.centres().erased(), Some(weights), control)?;
    let labels = labels.into_iter().map(|label| label as usize).collect();
    Ok(MiniBatchFit { model, labels, inertia: finite_inertia(inertia)?, state })
}

impl<F: Real> Fit<Points<'_, F>> for MiniBatchKMeans {
    type Model = MiniBatchFit<F>;

    fn fit_with(&self, points: &Points<'_, F>, control: &Control) -> Result<MiniBatchFit<F>> {
        finish(self.all_steps(&points.erased(), None, control)?, points, None, control)
    }
}

impl<F: Real> Fit<Weighted<'_, Points<'_, F>>> for MiniBatchKMeans {
    type Model = MiniBatchFit<F>;

    fn fit_with(&self, rows: &Weighted<'_, Points<'_, F>>, control: &Control) -> Result<MiniBatchFit<F>> {
        let (points, weights) = (rows.input(), Some(rows.weights_for(rows.input().len())?));
        finish(self.all_steps(&points.erased(), weights, control)?, points, weights, control)
    }
}
