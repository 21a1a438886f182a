//! Views of other libraries' matrices as [`Points`].

use crate::{Error, Points, Real, Result};

/// One point per row. Borrows a standard-layout array, and copies any other.
#[cfg(feature = "ndarray")]
impl<'a, F: Real> TryFrom<ndarray::ArrayView2<'a, F>> for Points<'a, F> {
    type Error = Error;

    fn try_from(array: ndarray::ArrayView2<'a, F>) -> Result<Self> {
        match array.to_slice() {
            Some(values) => Self::from_rows(values, array.ncols()),
            None => Self::from_vec(array.iter().copied().collect(), array.ncols()),
        }
    }
}

/// One point per column, which is how nalgebra stores a matrix, so nothing is copied.
#[cfg(feature = "nalgebra")]
impl<'a, F, R, C, S> TryFrom<&'a nalgebra::Matrix<F, R, C, S>> for Points<'a, F>
where
    F: Real,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    S: nalgebra::RawStorage<F, R, C> + nalgebra::IsContiguous,
{
    type Error = Error;

    fn try_from(matrix: &'a nalgebra::Matrix<F, R, C, S>) -> Result<Self> {
        Self::from_rows(matrix.as_slice(), matrix.nrows())
    }
}
