//! Python classes round Rust values that serialise.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub fn json_exception(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Declares a frozen class with the given methods. It pickles as the value's saved form, which is checked as it loads.
macro_rules! pickled_class {
    ($visibility:vis struct $class:ident($value:ty); $($methods:tt)*) => {
        #[pyclass(frozen, module = "clus._native")]
        $visibility struct $class($visibility $value);

        #[pymethods]
        impl $class {
            #[new]
            fn load(saved: &str) -> PyResult<Self> {
                serde_json::from_str(saved).map(Self).map_err($crate::pickled::json_exception)
            }

            fn __getnewargs__(&self) -> PyResult<(String,)> {
                Ok((serde_json::to_string(&self.0).map_err($crate::pickled::json_exception)?,))
            }

            $($methods)*
        }
    };
}
pub(crate) use pickled_class;
