//! The Lp criteria: how each measures a distance, and where it puts a centre.

use super::observations::present;

/// What FASTCLUS minimises. It sets both the distance and the centre.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Least {
    /// p = 1: Manhattan distance, and medians.
    Absolute,
    /// p = 2: Euclidean distance, and means.
    #[default]
    Squares,
    /// p = ∞: Chebyshev distance, and midranges.
    Largest,
}

impl Least {
    /// Adds one difference to a key, which is a distance before any root. A gap adds nothing.
    #[inline(always)]
    pub(super) fn add(self, key: f64, difference: f64) -> f64 {
        let size = if difference.is_nan() { 0.0 } else { difference.abs() };
        match self {
            Self::Absolute => key + size,
            Self::Squares => key + size * size,
            Self::Largest => key.max(size),
        }
    }

    #[inline(always)]
    pub(super) fn key(self, row: &[f64], seed: &[f64]) -> f64 {
        row.iter().zip(seed).fold(0.0, |key, (value, seed)| self.add(key, value - seed))
    }

    #[inline(always)]
    pub(super) fn root(self, key: f64) -> f64 {
        if self == Self::Squares { key.sqrt() } else { key }
    }

    /// The distance for a row's key. A sum over m of v values is scaled by v/m.
    #[inline(always)]
    pub(super) fn distance(self, key: f64, row: &[f64]) -> f64 {
        self.root(if self == Self::Largest { key } else { key * (row.len() as f64 / present(row) as f64) })
    }
}

/// The median of values with weights above zero. Where the weight splits evenly, it lies between two of them.
pub(super) fn weighted_median(values: &mut [(f64, f64)]) -> Option<f64> {
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (half, mut below) = (values.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0, 0.0);
    let at = values.iter().position(|(_, weight)| {
        below += weight;
        below >= half
    })?;
    Some(values.get(at + 1).filter(|_| below == half).map_or(values[at].0, |next| values[at].0.midpoint(next.0)))
}

pub(super) fn midrange(values: &[(f64, f64)]) -> Option<f64> {
    let values = || values.iter().map(|&(value, _)| value);
    Some(values().reduce(f64::min)?.midpoint(values().reduce(f64::max)?))
}
