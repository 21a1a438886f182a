use std::fmt;
use std::str::FromStr;

use clus_core::{Error, Laws, Result};

/// A distance between two rows of numbers. The definitions are SciPy's.
///
/// The boolean metrics take any value but 0 as true. Below, `n` is the length of a row, `n11` and `n00` count the
/// places where both rows are true and both false, and `r = n10 + n01` those where they differ. 0/0 is 0.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Metric {
    /// The length of the straight line.
    #[default]
    Euclidean,
    /// The sum of the squared differences.
    SquaredEuclidean,
    /// Euclidean distance with each column divided by its standard deviation.
    StandardizedEuclidean {
        /// One variance per column; `None` takes the sample variances of the data.
        variances: Option<Vec<f64>>,
    },
    /// Euclidean distance after whitening.
    Mahalanobis {
        /// The inverse of the covariance matrix; `None` takes the sample covariance of the data.
        inverse_covariance: Option<Vec<f64>>,
    },
    /// The sum of the absolute differences.
    Manhattan,
    /// The largest absolute difference.
    Chebyshev,
    /// The p-norm of the differences, for any p above 0.
    Minkowski(f64),
    /// 1 minus the cosine of the angle.
    Cosine,
    /// 1 minus Pearson's correlation.
    Correlation,
    /// The sum of `|a − b| / (|a| + |b|)`.
    Canberra,
    /// `Σ|a − b| / Σ|a + b|`.
    BrayCurtis,
    /// The root of the Jensen-Shannon divergence, in nats, between the rows scaled to sum to 1.
    JensenShannon,
    /// The arc on the unit sphere between two rows of latitude and longitude, in radians.
    Haversine,
    /// The share of the places where the values differ.
    Hamming,
    /// `r / (n11 + r)`.
    Jaccard,
    /// `r / (2 n11 + r)`.
    Dice,
    /// `2 n10 n01 / (n11 n00 + n10 n01)`.
    Yule,
    /// `(r − n11 + n) / (r + n)`.
    Kulsinski,
    /// `2r / (n + r)`.
    RogersTanimoto,
    /// `(n − n11) / n`.
    RussellRao,
    /// The same as [`RogersTanimoto`](Self::RogersTanimoto).
    SokalMichener,
    /// `2r / (n11 + 2r)`.
    SokalSneath,
    /// A metric with a weight on each column: see [`weighted`](Self::weighted).
    Weighted {
        /// The metric without weights.
        metric: Box<Metric>,
        /// One weight per column, 0 or more.
        weights: Vec<f64>,
    },
}

/// Each metric under its first name, and then the other names.
const NAMED: [(&str, Metric); 27] = [
    ("euclidean", Metric::Euclidean),
    ("sqeuclidean", Metric::SquaredEuclidean),
    ("seuclidean", Metric::StandardizedEuclidean { variances: None }),
    ("mahalanobis", Metric::Mahalanobis { inverse_covariance: None }),
    ("manhattan", Metric::Manhattan),
    ("chebyshev", Metric::Chebyshev),
    ("minkowski", Metric::Minkowski(2.0)),
    ("cosine", Metric::Cosine),
    ("correlation", Metric::Correlation),
    ("canberra", Metric::Canberra),
    ("braycurtis", Metric::BrayCurtis),
    ("jensenshannon", Metric::JensenShannon),
    ("haversine", Metric::Haversine),
    ("hamming", Metric::Hamming),
    ("jaccard", Metric::Jaccard),
    ("dice", Metric::Dice),
    ("yule", Metric::Yule),
    ("kulsinski", Metric::Kulsinski),
    ("rogerstanimoto", Metric::RogersTanimoto),
    ("russellrao", Metric::RussellRao),
    ("sokalmichener", Metric::SokalMichener),
    ("sokalsneath", Metric::SokalSneath),
    ("l2", Metric::Euclidean),
    ("l1", Metric::Manhattan),
    ("cityblock", Metric::Manhattan),
    ("infinity", Metric::Chebyshev),
    ("matching", Metric::Hamming),
];

impl Metric {
    /// Every name that parses.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.into_iter().map(|(name, _)| name)
    }

    /// Multiplies each column's term by its weight.
    ///
    /// The Minkowski family, squared Euclidean, cosine, correlation and Bray-Curtis distance take weights. Chebyshev
    /// distance only leaves out the columns of weight 0.
    #[must_use]
    pub fn weighted(self, weights: Vec<f64>) -> Self {
        Self::Weighted { metric: Box::new(self), weights }
    }

    /// Whether the metric reads its rows as true and false.
    pub fn is_boolean(&self) -> bool {
        use Metric::*;
        matches!(self, Jaccard | Dice | Yule | Kulsinski | RogersTanimoto | RussellRao | SokalMichener | SokalSneath)
    }

    /// The metric without its weights, and with Minkowski's special cases under their own names.
    pub(crate) fn plain(&self) -> &Self {
        match self {
            Self::Weighted { metric, .. } => metric.plain(),
            Self::Minkowski(1.0) => &Self::Manhattan,
            Self::Minkowski(2.0) => &Self::Euclidean,
            Self::Minkowski(f64::INFINITY) => &Self::Chebyshev,
            _ => self,
        }
    }

    /// The laws that hold whatever the data. Boxes depend on the number of columns, so that law is left out.
    pub(crate) fn laws(&self) -> Laws {
        use Metric::*;
        let triangle_inequality = match self.plain() {
            Minkowski(p) => *p >= 1.0,
            SquaredEuclidean | Cosine | Correlation | BrayCurtis | Dice | Yule | Kulsinski => false,
            _ => true,
        };
        Laws { zero_self_distance: !matches!(self, Kulsinski | RussellRao), triangle_inequality, ..Laws::default() }
    }
}

impl FromStr for Metric {
    type Err = Error;

    /// Takes SciPy's and scikit-learn's names, in any case and with or without hyphens.
    fn from_str(name: &str) -> Result<Self> {
        let wanted = name.to_lowercase().replace(['-', '_'], "");
        NAMED.into_iter().find(|(known, _)| *known == wanted).map(|(_, metric)| metric).ok_or_else(|| {
            let names = Self::names().collect::<Vec<_>>().join(", ");
            Error::parameter("metric", format!("one of {names}"), format!("'{name}'"))
        })
    }
}

impl fmt::Display for Metric {
    /// The name, without parameters.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Weighted { metric, .. } = self {
            return write!(formatter, "weighted {metric}");
        }
        let same_kind = |(_, known): &(_, Self)| std::mem::discriminant(known) == std::mem::discriminant(self);
        formatter.write_str(NAMED.into_iter().find(same_kind).map_or("", |(name, _)| name))
    }
}
