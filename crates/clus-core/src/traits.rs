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
