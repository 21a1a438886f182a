//! Any objects under a metric of the caller's own, and the metrics for strings.

use std::ops::Deref;

use clus_core::{Dissimilarity, Error, Laws, Queries, Result};

/// A symmetric distance between two objects. Closures that return `f64` or `Result<f64, E>` have this trait.
pub trait ItemMetric<T>: Sync {
    /// The distance between two objects.
    fn distance(&self, a: &T, b: &T) -> Result<f64>;

    /// What the metric guarantees. Algorithms rely on it without checking.
    fn laws(&self) -> Laws {
        Laws::default()
    }
}

/// What a closure may return as a distance.
pub trait IntoDistance {
    /// The distance, or why there is none.
    fn into_distance(self) -> Result<f64>;
}

impl IntoDistance for f64 {
    fn into_distance(self) -> Result<f64> {
        Ok(self)
    }
}

impl<E: ToString> IntoDistance for Result<f64, E> {
    fn into_distance(self) -> Result<f64> {
        self.map_err(|cause| Error::Data(cause.to_string()))
    }
}

impl<T, D: IntoDistance, F: Fn(&T, &T) -> D + Sync> ItemMetric<T> for F {
    fn distance(&self, a: &T, b: &T) -> Result<f64> {
        self(a, b).into_distance()
    }
}

const TRUE_METRIC: Laws = Laws { zero_self_distance: true, triangle_inequality: true, bounded_by_boxes: false };

/// The fewest insertions, deletions and substitutions of characters that turn one string into another.
#[derive(Debug, Clone, Copy, Default)]
pub struct Levenshtein;

impl<T: AsRef<str>> ItemMetric<T> for Levenshtein {
    fn distance(&self, a: &T, b: &T) -> Result<f64> {
        // One pair of this length already takes ten thousand million steps.
        const LONGEST: usize = 100_000;
        if [a, b].map(T::as_ref).iter().any(|text| text.len() > LONGEST && text.chars().count() > LONGEST) {
            return Err(Error::Data(format!("Levenshtein distance takes strings of at most {LONGEST} characters")));
        }
        Ok(strsim::levenshtein(a.as_ref(), b.as_ref()) as f64)
    }

    fn laws(&self) -> Laws {
        TRUE_METRIC
    }
}

/// The number of characters that differ between two strings of one length.
#[derive(Debug, Clone, Copy, Default)]
pub struct StringHamming;

impl<T: AsRef<str>> ItemMetric<T> for StringHamming {
    fn distance(&self, a: &T, b: &T) -> Result<f64> {
        strsim::hamming(a.as_ref(), b.as_ref()).map(|count| count as f64).map_err(|_| {
            let [a, b] = [a, b].map(|text| text.as_ref().chars().count());
            Error::Data(format!("Hamming distance needs strings of equal length, but they have {a} and {b} characters"))
        })
    }

    fn laws(&self) -> Laws {
        TRUE_METRIC
    }
}

/// Objects under an [`ItemMetric`], as a [`Dissimilarity`].
///
/// ```
/// use clus_metric::{Dissimilarity, Items, Levenshtein};
///
/// assert_eq!(Items::new(&["kitten", "sitting"], Levenshtein).distance(0, 1)?, 3.0);
/// let hours = Items::new(&[23, 2], |a: &i32, b: &i32| f64::from((a - b).abs().min(24 - (a - b).abs())));
/// assert_eq!(hours.distance(0, 1)?, 3.0);
/// # Ok::<(), clus_metric::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Items<C, M> {
    items: C,
    metric: M,
    laws: Laws,
}

impl<'a, T, M: ItemMetric<T>> Items<&'a [T], M> {
    /// Borrows the objects.
    pub fn new(items: &'a [T], metric: M) -> Self {
        Self { items, laws: metric.laws(), metric }
    }
}

impl<T, M: ItemMetric<T>> Items<Vec<T>, M> {
    /// Owns the objects.
    pub fn from_vec(items: Vec<T>, metric: M) -> Self {
        Self { items, laws: metric.laws(), metric }
    }
}

impl<T: Sync, C: Deref<Target = [T]> + Sync, M: ItemMetric<T>> Items<C, M> {
    /// Declares what the metric guarantees, which a closure cannot do itself.
    #[must_use]
    pub fn with_laws(self, laws: Laws) -> Self {
        Self { laws, ..self }
    }

    /// New objects to measure against these.
    pub fn queries<'q>(&'q self, items: &'q [T]) -> ItemQueries<'q, T, M> {
        ItemQueries { items, stored: &self.items, metric: &self.metric }
    }
}

impl<T: Sync, C: Deref<Target = [T]> + Sync, M: ItemMetric<T>> Dissimilarity for Items<C, M> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        self.queries(&self.items).distance(a, b)
    }

    fn laws(&self) -> Laws {
        Laws { bounded_by_boxes: false, ..self.laws }
    }
}

/// New objects and their distances to some [`Items`].
#[derive(Debug)]
pub struct ItemQueries<'a, T, M> {
    items: &'a [T],
    stored: &'a [T],
    metric: &'a M,
}

impl<T: Sync, M: ItemMetric<T>> Queries for ItemQueries<'_, T, M> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn stored_len(&self) -> usize {
        self.stored.len()
    }

    fn distance(&self, query: usize, stored: usize) -> Result<f64> {
        let cause = match self.metric.distance(&self.items[query], &self.stored[stored]) {
            // The absolute value clears the sign of -0, which would sort apart from 0.
            Ok(distance) if crate::is_distance(distance) => return Ok(distance.abs()),
            Ok(other) => format!("the metric returned {other}, but a distance must be finite and not negative"),
            Err(Error::Data(cause)) => cause,
            Err(other) => return Err(other),
        };
        Err(Error::row(query, format!("has no distance to row {stored}: {cause}")))
    }
}
