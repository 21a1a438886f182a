//! Mini-batch k-means (Sculley, 2010): each centre is the running mean of the rows that random batches gave it.
//!
//! A step costs the same however many rows there are. The result is near k-means's, but not a fixed point of it.

mod batches;
mod steps;

use clus_core::{Control, Fit, Labels, Points, Real, Result, Weighted};

use super::model::assign;
use super::{KMeansModel, Start, finite_inertia};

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
