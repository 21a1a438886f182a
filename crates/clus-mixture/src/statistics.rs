//! What a pass learns of some rows, and the M step that turns it into a model.

use clus_core::{Error, Points, Result};

use crate::{Covariance, MixtureModel, Spread};

/// The share that a component keeps when no row belongs to it.
const LEAST_SHARE: f64 = f64::EPSILON * f64::EPSILON;

/// The weight, mean and scatter of each component's rows. Those of separate rows under one model merge.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Statistics {
    pub(crate) covariance: Covariance,
    pub(crate) components: Vec<Component>,
    /// The weighted sum of the rows' log densities.
    pub(crate) log_density: f64,
    pub(crate) weight: f64,
}

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Component {
    pub weight: f64,
    pub mean: Vec<f64>,
    /// Weighted sums of products of deviations from `mean`: the lower triangle row by row, or only its diagonal.
    pub scatter: Vec<f64>,
}

/// The two columns behind each value of a scatter.
pub(crate) fn column_pairs(covariance: Covariance, dims: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..dims)
        .flat_map(move |row| (if covariance.has_matrices() { 0 } else { row }..=row).map(move |column| (row, column)))
}

impl Statistics {
    /// Adds the rows behind `other`, by the rule of Chan, Golub and LeVeque.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let sizes = |of: &Self| (of.covariance, of.components.len(), of.dims());
        if sizes(self) != sizes(other) {
            return Err(Error::Data("statistics merge only if they come from the same model".into()));
        }
        self.log_density += other.log_density;
        self.weight += other.weight;
        for (ours, theirs) in
            self.components.iter_mut().zip(&other.components).filter(|(_, theirs)| theirs.weight > 0.0)
        {
            let gaps: Vec<f64> = theirs.mean.iter().zip(&ours.mean).map(|(theirs, ours)| theirs - ours).collect();
            let share = theirs.weight / (ours.weight + theirs.weight);
            for (at, (row, column)) in column_pairs(self.covariance, gaps.len()).enumerate() {
                ours.scatter[at] += theirs.scatter[at] + ours.weight * share * gaps[row] * gaps[column];
            }
            ours.mean.iter_mut().zip(&gaps).for_each(|(mean, gap)| *mean += share * gap);
            ours.weight += theirs.weight;
        }
        Ok(())
    }

    /// The mean log density of the rows under the model that made the pass.
    pub fn log_likelihood(&self) -> f64 {
        self.log_density / self.weight
    }

    /// The most likely model, with `regularisation` added to each variance. A component without rows keeps its mean.
    pub fn maximise(&self, regularisation: f64) -> Result<MixtureModel> {
        Error::check_non_negative("the regularisation", regularisation)?;
        let covariances = self.covariances(regularisation);
        if !covariances.iter().all(|value| value.is_finite()) {
            return Err(Error::Data("the variances overflow; scale the values or the weights down".into()));
        }
        MixtureModel::new(self.covariance, self.shares(), self.means()?, Spread::Covariances(covariances)).map_err(
            |_| {
                let problem = "a component has collapsed, so its covariance is singular";
                Error::Data(format!(
                    "{problem}; use fewer components, scale the columns or raise the regularisation (reg_covar)"
                ))
            },
        )
    }

    pub(crate) fn dims(&self) -> usize {
        self.components[0].mean.len()
    }

    pub(crate) fn shares(&self) -> Vec<f64> {
        let total: f64 = self.components.iter().map(|component| component.weight).sum();
        self.components.iter().map(|component| (component.weight / total).max(LEAST_SHARE)).collect()
    }

    pub(crate) fn means(&self) -> Result<Points<'static, f64>> {
        Points::from_vec(self.components.iter().flat_map(|component| &component.mean).copied().collect(), self.dims())
    }

    pub(crate) fn covariances(&self, regularisation: f64) -> Vec<f64> {
        let (dims, side) = (self.dims(), self.covariance.side(self.dims()));
        let mut values = vec![0.0; self.covariance.count(self.components.len(), dims) * side * side];
        for (at, component) in self.components.iter().enumerate().filter(|(_, component)| component.weight > 0.0) {
            for ((row, column), &scatter) in column_pairs(self.covariance, dims).zip(&component.scatter) {
                let (first, divisor) = match self.covariance {
                    Covariance::Full => (at * dims * dims, component.weight),
                    Covariance::Tied => (0, self.weight),
                    Covariance::Diagonal => (at * dims + row, component.weight),
                    Covariance::Spherical => (at, component.weight * dims as f64),
                };
                let (row, column) = if side > 1 { (row, column) } else { (0, 0) };
                values[first + row * side + column] += scatter / divisor;
                values[first + column * side + row] = values[first + row * side + column];
            }
        }
        for matrix in values.chunks_mut(side * side) {
            matrix.iter_mut().step_by(side + 1).for_each(|variance| *variance += regularisation);
        }
        values
    }

    /// Whether a mean lies so far from its origin that its square exceeds `limit` times its variance.
    pub(crate) fn have_strayed(&self, origins: &[f64], limit: f64, regularisation: f64) -> bool {
        self.components.iter().zip(origins.chunks(self.dims())).any(|(component, origin)| {
            (0..origin.len()).any(|at| {
                let scatter = component.scatter[if self.covariance.has_matrices() { at * (at + 3) / 2 } else { at }];
                (component.mean[at] - origin[at]).powi(2) > limit * (scatter / component.weight + regularisation)
            })
        })
    }
}
