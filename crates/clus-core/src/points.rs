use std::borrow::Cow;
use std::slice::ChunksExact;

use crate::threads::OnThreads;
use crate::{Error, Real, Result};

/// The most rows that one input may have: labels are `i32`.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// A row-major table of finite coordinates, borrowed or owned, with at least one row and one column.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unchecked<F>"))]
pub struct Points<'a, F: Real> {
    dims: usize,
    values: Cow<'a, [F]>,
    #[cfg_attr(feature = "serde", serde(skip))]
    magnitude: f64,
}

impl<'a, F: Real> Points<'a, F> {
    /// Borrows `values`, which holds one row of `dims` coordinates after another.
    pub fn from_rows(values: &'a [F], dims: usize) -> Result<Self> {
        Self::checked(Cow::Borrowed(values), dims)
    }

    /// Like [`from_rows`](Self::from_rows), but owns the values.
    pub fn from_vec(values: Vec<F>, dims: usize) -> Result<Self> {
        Self::checked(Cow::Owned(values), dims)
    }

    fn checked(values: Cow<'a, [F]>, dims: usize) -> Result<Self> {
        if dims == 0 {
            return Err(Error::Empty("columns"));
        }
        if values.is_empty() {
            return Err(Error::Empty("rows"));
        }
        if !values.len().is_multiple_of(dims) {
            return Err(Error::Shape { what: "values in the last row", expected: dims, found: values.len() % dims });
        }
        if values.len() / dims > MAX_ROWS {
            return Err(Error::parameter("the number of rows", format!("at most {MAX_ROWS}"), values.len() / dims));
        }
        let magnitude = match values.len() {
            ..=CHECK_BLOCK => magnitude(&values),
            _ => values.chunks(CHECK_BLOCK).par_map(magnitude).into_iter().fold(0.0, f64::max),
        };
        if magnitude.is_infinite()
            && let Some(at) = values.iter().position(|value| !value.to_f64().is_finite())
        {
            return Err(Error::NotFinite { row: at / dims, column: at % dims, value: values[at].to_f64() });
        }
        Ok(Self { dims, values, magnitude })
    }

    /// The number of rows.
    #[allow(clippy::len_without_is_empty, reason = "never empty")]
    pub fn len(&self) -> usize {
        self.values.len() / self.dims
    }

    /// The number of columns.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// The coordinates of one row. Panics if there is no such row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[F] {
        &self.values[row * self.dims..][..self.dims]
    }

    /// The rows in order.
    pub fn rows(&self) -> ChunksExact<'_, F> {
        self.values.chunks_exact(self.dims)
    }

    /// All coordinates, row after row.
    pub fn values(&self) -> &[F] {
        &self.values
    }

    /// The largest absolute coordinate.
    pub fn magnitude(&self) -> f64 {
        self.magnitude
    }

    /// A borrowed view of the same rows.
    pub fn view(&self) -> Points<'_, F> {
        Points { dims: self.dims, values: Cow::Borrowed(&self.values), magnitude: self.magnitude }
    }

    /// Views of `rows` rows at a time. Each keeps the [`magnitude`](Self::magnitude) of the whole.
    #[doc(hidden)]
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Points<'_, F>> {
        self.values.chunks(rows * self.dims).map(|values| Points { values: Cow::Borrowed(values), ..self.view() })
    }

    /// A view whose precision is known only at run time.
    pub fn erased(&self) -> AnyPoints<'_> {
        F::erase(self.view())
    }

    /// The same rows, copied if they were borrowed.
    pub fn into_owned(self) -> Points<'static, F> {
        Points { dims: self.dims, values: Cow::Owned(self.values.into_owned()), magnitude: self.magnitude }
    }

    /// The coordinates, copied if they were borrowed.
    pub fn into_vec(self) -> Vec<F> {
        self.values.into_owned()
    }

    /// A copy of the given rows, in the given order. Panics if one does not exist.
    pub fn select(&self, rows: &[usize]) -> Result<Points<'static, F>> {
        let mut values = Vec::with_capacity(rows.len() * self.dims);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        Points::from_vec(values, self.dims)
    }

    /// A copy in precision `G`, with every coordinate multiplied by `factor`.
    pub fn scaled<G: Real>(&self, factor: f64) -> Result<Points<'static, G>> {
        Points::from_vec(self.values.iter().map(|value| G::from_f64(value.to_f64() * factor)).collect(), self.dims)
    }
}

const CHECK_BLOCK: usize = 1 << 17;

/// The largest absolute value, or infinity if any is not finite. Separate lanes let the compiler vectorise it.
fn magnitude<F: Real>(values: &[F]) -> f64 {
    let zero = F::default();
    let (mut largest, mut poison) = ([zero; 8], [zero; 8]);
    let (chunks, rest) = values.as_chunks::<8>();
    let mut last = [zero; 8];
    last[..rest.len()].copy_from_slice(rest);
    let mut absorb = |chunk: &[F; 8]| {
        for lane in 0..8 {
            largest[lane] = if largest[lane] > chunk[lane].abs() { largest[lane] } else { chunk[lane].abs() };
            poison[lane] = poison[lane] + chunk[lane] * zero;
        }
    };
    chunks.iter().for_each(&mut absorb);
    absorb(&last);
    if poison != [zero; 8] { f64::INFINITY } else { largest.iter().fold(0.0, |most, value| value.to_f64().max(most)) }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked<F> {
    dims: usize,
    values: Vec<F>,
}

#[cfg(feature = "serde")]
impl<F: Real> TryFrom<Unchecked<F>> for Points<'_, F> {
    type Error = Error;

    fn try_from(stored: Unchecked<F>) -> Result<Self> {
        Self::from_vec(stored.values, stored.dims).map_err(|cause| Error::Model(cause.to_string()))
    }
}

/// [`Points`] of either precision.
///
/// Generic entry points erase their input to this, so that an algorithm is compiled once, in its own crate.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum AnyPoints<'a> {
    /// Single precision.
    F32(Points<'a, f32>),
    /// Double precision.
    F64(Points<'a, f64>),
}

/// Evaluates an expression on the typed [`Points`] inside an [`AnyPoints`].
#[macro_export]
macro_rules! with_points {
    ($any:expr, $points:pat => $body:expr) => {
        match $any {
            $crate::AnyPoints::F32($points) => $body,
            $crate::AnyPoints::F64($points) => $body,
        }
    };
}

impl AnyPoints<'_> {
    /// The number of rows.
    #[allow(clippy::len_without_is_empty, reason = "never empty")]
    pub fn len(&self) -> usize {
        with_points!(self, points => points.len())
    }

    /// The number of columns.
    pub fn dims(&self) -> usize {
        with_points!(self, points => points.dims())
    }

    /// A borrowed view of the same rows.
    pub fn view(&self) -> AnyPoints<'_> {
        with_points!(self, points => points.erased())
    }
}

impl<'a, F: Real> From<Points<'a, F>> for AnyPoints<'a> {
    fn from(points: Points<'a, F>) -> Self {
        F::erase(points)
    }
}
