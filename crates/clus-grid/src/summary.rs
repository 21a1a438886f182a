//! What a cell knows about one attribute.

use std::f64::consts::SQRT_2;

use clus_core::Moments;

/// The mean, spread and range of some values.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Summary {
    /// Their count, mean and squared deviations.
    pub moments: Moments,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
}

impl Summary {
    pub(crate) const EMPTY: Self =
        Self { moments: Moments { weight: 0.0, mean: 0.0, squares: 0.0 }, min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.moments.mean
    }

    /// The population standard deviation.
    pub fn deviation(&self) -> f64 {
        self.moments.variance().sqrt()
    }

    #[inline]
    pub(crate) fn add(&mut self, value: f64) {
        self.merge(&Self { moments: Moments { weight: 1.0, mean: value, squares: 0.0 }, min: value, max: value });
    }

    /// Adds all the values behind `other`.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.moments.merge(&other.moments);
        self.min = if self.min < other.min { self.min } else { other.min };
        self.max = if self.max > other.max { self.max } else { other.max };
    }

    /// The share of the values from `low` to `high`, if they follow a normal curve that is cut off at their range.
    pub(crate) fn estimated_share(&self, low: f64, high: f64) -> f64 {
        if low <= self.min && self.max <= high {
            return 1.0;
        }
        let curve = |value: f64| libm::erf((value - self.mean()) / (SQRT_2 * self.deviation()));
        let share = (curve(high.min(self.max)) - curve(low.max(self.min))) / (curve(self.max) - curve(self.min));
        // This also turns the 0 / 0 of equal values outside the range into 0.
        share.max(0.0)
    }
}

#[test]
fn the_estimate_follows_the_normal_curve() {
    let summary = Summary { moments: Moments { weight: 4.0, mean: 10.0, squares: 16.0 }, min: -90.0, max: 110.0 };
    assert!((summary.estimated_share(8.0, 12.0) - 0.682_689).abs() < 1e-6);
    assert_eq!([summary.estimated_share(10.0, f64::INFINITY), summary.estimated_share(200.0, 300.0)], [0.5, 0.0]);
}
