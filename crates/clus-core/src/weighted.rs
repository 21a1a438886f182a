use crate::{Error, Result};

/// An input with one weight per row. A weight of 2 counts as the row given twice.
#[derive(Debug)]
pub struct Weighted<'a, I: ?Sized> {
    input: &'a I,
    weights: &'a [f64],
}

impl<'a, I: ?Sized> Weighted<'a, I> {
    /// Refuses weights that are negative, not finite or all zero. A fit checks that there is one per row.
    pub fn new(input: &'a I, weights: &'a [f64]) -> Result<Self> {
        if let Some(row) = weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
            let problem = format!("has the weight {}; weights must be finite and not negative", weights[row]);
            return Err(Error::row(row, problem));
        }
        match weights.iter().sum::<f64>() {
            0.0 => Err(Error::Data("the weights are all zero; at least one weight must be above zero".into())),
            f64::INFINITY => Err(Error::Data("the sum of the weights overflows; scale them down".into())),
            _ => Ok(Self { input, weights }),
        }
    }

    /// The rows.
    pub fn input(&self) -> &'a I {
        self.input
    }

    /// The weights, if there is one for each of `rows` rows.
    pub fn weights_for(&self, rows: usize) -> Result<&'a [f64]> {
        Error::check_shape("weights (one per row)", rows, self.weights.len())?;
        Ok(self.weights)
    }
}
