//! The distance of one pair of transformed rows: the value that the tiles must match.

use clus_core::{Curve, Norm, Real};

use crate::engine::simd::Lane;
use crate::engine::squared::{SHORT_ROW, squared_distance};
use crate::vectorized;

/// What is left of a metric once the rows are transformed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Formula {
    Norm(Norm, Curve),
    Minkowski {
        p: f64,
        factor: f64,
    },
    Canberra,
    BrayCurtis,
    JensenShannon,
    /// The share of unequal values. Rows of bits have [their own formulas](super::bits).
    Mismatches,
}

impl Formula {
    /// Infinite where the distance overflows or divides by 0.
    pub fn distance<F: Lane>(self, a: &[F], b: &[F]) -> f64 {
        let pairs = || a.iter().zip(b).map(|(&a, &b)| (Real::to_f64(a), Real::to_f64(b)));
        let gaps = || pairs().map(|(a, b)| (a - b).abs());
        match self {
            Self::Norm(Norm::Euclidean, curve) if a.len() < SHORT_ROW => curve.distance(gaps().map(|x| x * x).sum()),
            Self::Norm(Norm::Euclidean, curve) => curve.distance(vectorized!(simd => squared_distance(simd, a, b))),
            Self::Norm(Norm::Manhattan, curve) => curve.distance(gaps().sum()),
            Self::Norm(Norm::Chebyshev, curve) => curve.distance(gaps().fold(0.0, f64::max)),
            // In units of the largest gap no power overflows, and one that underflows does not matter.
            Self::Minkowski { p, factor } => match gaps().fold(0.0, f64::max) {
                0.0 => 0.0,
                most => most * gaps().map(|gap| (gap / most).powf(p)).sum::<f64>().powf(p.recip()) * factor,
            },
            Self::Canberra => pairs().map(|(a, b)| ratio((a - b).abs(), a.abs() + b.abs())).sum(),
            Self::BrayCurtis => ratio(gaps().sum(), pairs().map(|(a, b)| (a + b).abs()).sum()),
            Self::JensenShannon => {
                (0.5 * pairs().map(|(a, b)| divergence(a.max(b), a.min(b))).sum::<f64>()).max(0.0).sqrt()
            }
            Self::Mismatches => pairs().filter(|(a, b)| a != b).count() as f64 / a.len() as f64,
        }
    }
}

/// A quotient in which 0/0 is 0.
#[inline(always)]
pub(super) fn ratio(part: f64, whole: f64) -> f64 {
    part / if part == 0.0 { 1.0 } else { whole }
}

/// `a ln(a/m) + b ln(b/m)`, where m is the mean of the two shares. The larger comes first, so it is symmetric.
fn divergence(a: f64, b: f64) -> f64 {
    let tilt = ratio(a - b, a + b);
    if tilt.abs() < 0.5 {
        // The same value, in a form whose two terms do not cancel as the shares approach each other.
        return (a - b) * tilt.atanh() + 0.5 * (a + b) * (-tilt * tilt).ln_1p();
    }
    let term = |share: f64| if share > 0.0 { share * (2.0 * share / (a + b)).ln() } else { 0.0 };
    term(a) + term(b)
}
