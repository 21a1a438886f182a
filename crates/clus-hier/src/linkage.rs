use std::fmt;
use std::str::FromStr;

use clus_core::{Curve, Dissimilarity, Error, Geometry, Norm};

/// How the distance between two clusters follows from the distances between their items.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// The least distance.
    Single,
    /// The greatest distance.
    Complete,
    /// The mean distance (UPGMA).
    Average,
    /// The mean of the distances from the two parts of a cluster, whatever their sizes (WPGMA).
    Weighted,
    /// The distance between the means (UPGMC). A merge can be lower than the one before it.
    Centroid,
    /// Like centroid, but a cluster's centre is midway between those of its parts (WPGMC).
    Median,
    /// The square root of twice the rise in the sum of squares.
    Ward,
}

const NAMES: [(Linkage, &str); 7] = [
    (Linkage::Single, "single"),
    (Linkage::Complete, "complete"),
    (Linkage::Average, "average"),
    (Linkage::Weighted, "weighted"),
    (Linkage::Centroid, "centroid"),
    (Linkage::Median, "median"),
    (Linkage::Ward, "ward"),
];

impl Linkage {
    /// Whether it can be used on these distances. Centroid, median and Ward linkage need Euclidean ones, and trust
    /// precomputed ones to be so.
    pub fn suits(self, data: &dyn Dissimilarity) -> bool {
        let is_euclidean =
            |geometry: Geometry<'_>| matches!((geometry.norm, geometry.curve), (Norm::Euclidean, Curve::Root(_)));
        !self.uses_centres() || data.is_precomputed() || data.geometry().is_some_and(is_euclidean)
    }

    /// Refuses no items, and distances that it does not suit.
    pub(crate) fn check(self, data: &dyn Dissimilarity) -> Result<(), Error> {
        if !self.suits(data) {
            let advice = "use the euclidean metric, or average linkage";
            return Err(Error::Data(format!("{self} linkage needs Euclidean distances; {advice}")));
        }
        if data.is_empty() { Err(Error::Empty("rows")) } else { Ok(()) }
    }

    /// Whether it measures between cluster centres. Its costs are then squared Euclidean distances.
    pub(crate) fn uses_centres(self) -> bool {
        matches!(self, Self::Centroid | Self::Median | Self::Ward)
    }

    /// Whether a merged cluster is never nearer to a third than both its parts were. Mutual nearest neighbours can
    /// then merge in any order.
    pub(crate) fn is_reducible(self) -> bool {
        !matches!(self, Self::Centroid | Self::Median)
    }

    /// What two parts of these sizes each count for in the cluster that they form.
    pub(crate) fn shares(self, first: f64, second: f64) -> [f64; 2] {
        match self {
            Self::Weighted | Self::Median => [0.5; 2],
            _ => [first, second].map(|size| size / (first + second)),
        }
    }

    /// The cost of a merge per unit of squared distance between the centres.
    #[inline(always)]
    pub(crate) fn size_factor(self, first: f64, second: f64) -> f64 {
        if self == Self::Ward { 2.0 * (first * second) / (first + second) } else { 1.0 }
    }
}

impl FromStr for Linkage {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
        let choices = || format!("one of {}", NAMES.map(|(_, name)| name).join(", "));
        known
            .map(|&(linkage, _)| linkage)
            .ok_or_else(|| Error::parameter("the linkage", choices(), format!("{name:?}")))
    }
}

impl fmt::Display for Linkage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(NAMES[*self as usize].1)
    }
}
