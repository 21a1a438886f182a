use crate::AnyPoints;

/// Coordinates in which a distance is an increasing function of a norm, so that boxes bound it.
///
/// Searches compare *keys*, which are cheaper than distances: see [`Norm`]. The curve turns one into the other.
#[derive(Debug, Clone)]
pub struct Geometry<'a> {
    /// One row per item, already transformed (standardised, whitened, normalised). The keys between rows are finite.
    pub points: AnyPoints<'a>,
    /// How two rows give a key.
    pub norm: Norm,
    /// How a key gives a distance.
    pub curve: Curve,
}

/// How the coordinate differences of two rows combine into a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    /// The sum of their squares.
    Euclidean,
    /// The sum of their absolute values.
    Manhattan,
    /// The largest absolute value.
    Chebyshev,
}

/// An increasing function from keys to distances.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Curve {
    /// `factor * sqrt(key)`, as for Euclidean distance.
    Root(f64),
    /// `factor * key`, as for Manhattan and cosine distance.
    Linear(f64),
    /// `2 * asin(sqrt(key) / 2)`: the arc over a chord of the unit sphere.
    Arc,
    /// The norm is only a lower bound of the distance. A search prunes by it, and asks for the distance itself,
    /// which then serves as the key.
    LowerBound,
}

impl Curve {
    /// The distance that a key stands for.
    #[inline]
    pub fn distance(self, key: f64) -> f64 {
        match self {
            Self::Root(factor) => factor * key.sqrt(),
            Self::Linear(factor) => factor * key,
            Self::Arc if key.is_finite() => 2.0 * (0.5 * key.sqrt()).min(1.0).asin(),
            Self::Arc | Self::LowerBound => key,
        }
    }

    /// The largest key whose distance is at most `distance`, which is 0 or more.
    ///
    /// It bisects the bit patterns, because an inverse formula could round a point at exactly that distance out.
    pub fn largest_key(self, distance: f64) -> f64 {
        let (mut inside, mut outside) = (0, f64::INFINITY.to_bits());
        while outside - inside > 1 {
            let middle = inside.midpoint(outside);
            if self.distance(f64::from_bits(middle)) <= distance { inside = middle } else { outside = middle }
        }
        f64::from_bits(inside)
    }
}
