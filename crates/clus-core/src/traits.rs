use crate::{Control, Labels, Result};

/// Parameters that can be fitted to an input of type `I`.
pub trait Fit<I: ?Sized> {
    /// What the fit produces.
    type Model;

    /// Fits, reporting progress to `control` and stopping when it is cancelled.
    fn fit_with(&self, input: &I, control: &Control) -> Result<Self::Model>;

    /// Fits to the end.
    fn fit(&self, input: &I) -> Result<Self::Model> {
        self.fit_with(input, &Control::new())
    }
}

/// A fitted model that labels new rows of type `I`.
pub trait Predict<I: ?Sized> {
    /// Labels each row, reporting progress to `control` and stopping when it is cancelled.
    fn predict_with(&self, input: &I, control: &Control) -> Result<Labels>;

    /// Labels each row.
    fn predict(&self, input: &I) -> Result<Labels> {
        self.predict_with(input, &Control::new())
    }
}

/// Implements [`Fit`] for every [`Dissimilarity`](crate::Dissimilarity), concrete or `dyn`, by one function of the
/// parameters, a `&dyn Dissimilarity` and a `&Control`.
#[macro_export]
macro_rules! fit_distances {
    ($parameters:ty => $model:ty, $fit:expr) => {
        impl $crate::Fit<dyn $crate::Dissimilarity + '_> for $parameters {
            type Model = $model;

            fn fit_with(&self, data: &dyn $crate::Dissimilarity, control: &$crate::Control) -> $crate::Result<$model> {
                let fit: fn(&Self, &dyn $crate::Dissimilarity, &$crate::Control) -> $crate::Result<$model> = $fit;
                fit(self, data, control)
            }
        }

        impl<D: $crate::Dissimilarity> $crate::Fit<D> for $parameters {
            type Model = $model;

            fn fit_with(&self, data: &D, control: &$crate::Control) -> $crate::Result<$model> {
                $crate::Fit::fit_with(self, data as &dyn $crate::Dissimilarity, control)
            }
        }
    };
}

/// Implements [`Predict`] for all [`Queries`](crate::Queries), concrete or `dyn`, by one function of the model, a
/// `&dyn Queries` and a `&Control`.
#[macro_export]
macro_rules! predict_queries {
    ($model:ty, $predict:path) => {
        impl $crate::Predict<dyn $crate::Queries + '_> for $model {
            fn predict_with(
                &self,
                new: &dyn $crate::Queries,
                control: &$crate::Control,
            ) -> $crate::Result<$crate::Labels> {
                $predict(self, new, control)
            }
        }

        impl<Q: $crate::Queries> $crate::Predict<Q> for $model {
            fn predict_with(&self, new: &Q, control: &$crate::Control) -> $crate::Result<$crate::Labels> {
                $predict(self, new, control)
            }
        }
    };
}
