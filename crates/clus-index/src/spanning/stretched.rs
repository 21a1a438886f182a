//! Dividing distances by alpha gives the same spanning tree as multiplying core distances by it, which leaves the keys
//! of the index as they are. The weights are divided afterwards.

use std::f64::consts::PI;

use clus_core::{Curve, Error, Result};

/// The key of opposite points on the unit sphere. A stretched arc can be longer, so past it a key grows as the arc does.
const OPPOSITE: f64 = 4.0;

#[derive(Clone, Copy)]
pub(crate) struct Stretched {
    curve: Curve,
    alpha: f64,
}

impl Stretched {
    pub fn new(curve: Curve, alpha: f64) -> Result<Self> {
        let is_valid = alpha > 0.0 && alpha.is_finite();
        if is_valid { Ok(Self { curve, alpha }) } else { Err(Error::parameter("alpha", "finite and above 0", alpha)) }
    }

    /// The key of alpha times the distance that `key` stands for.
    #[inline]
    pub fn core(self, key: f64) -> f64 {
        let stretched = match self.curve {
            _ if self.alpha == 1.0 => return key,
            Curve::Root(_) => key * self.alpha * self.alpha,
            Curve::Linear(_) | Curve::LowerBound => key * self.alpha,
            Curve::Arc => {
                let arc = self.alpha * self.curve.distance(key);
                OPPOSITE * (arc.min(PI) / 2.0).sin().powi(2) + (arc - PI).max(0.0)
            }
        };
        // The search needs a finite key; `distance` makes it infinite again.
        stretched.min(f64::MAX)
    }

    /// The distance that a weight or a stretched core stands for, over alpha.
    #[inline]
    pub fn distance(self, key: f64) -> f64 {
        match self.curve {
            _ if self.alpha == 1.0 => self.curve.distance(key),
            _ if key == f64::MAX => f64::INFINITY,
            Curve::Arc if key > OPPOSITE => (PI + (key - OPPOSITE)) / self.alpha,
            _ => self.curve.distance(key) / self.alpha,
        }
    }
}
