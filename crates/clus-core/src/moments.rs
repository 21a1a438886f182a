/// The total weight, mean and sum of squared deviations of some values.
///
/// Moments of separate parts merge into those of the whole (Chan, Golub and LeVeque). They are built from
/// deviations, so data far from the origin keeps its digits.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Moments {
    /// The sum of the weights, or the count.
    pub weight: f64,
    /// The weighted mean; 0 while there are no values.
    pub mean: f64,
    /// The weighted sum of squared deviations from the mean.
    pub squares: f64,
}

impl Moments {
    /// Adds one value.
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        self.merge(&Self { weight, mean: value, squares: 0.0 });
    }

    /// Adds all the values behind `other`.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if other.weight > 0.0 {
            let gap = other.mean - self.mean;
            let share = other.weight / (self.weight + other.weight);
            self.squares += other.squares + self.weight * share * gap * gap;
            self.mean += gap * share;
            self.weight += other.weight;
        }
    }

    /// The variance with the total weight as its divisor.
    pub fn variance(&self) -> f64 {
        self.squares / self.weight
    }

    /// The variance with one less than the total weight as its divisor.
    pub fn sample_variance(&self) -> f64 {
        self.squares / (self.weight - 1.0)
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value, 1.0));
        moments
    }
}
