use clus_core::{AnyPoints, Dissimilarity, Geometry, Laws, Result};
use clus_metric::vectorized;

use super::scanners::exact_key;

/// A bare [`Geometry`] as a [`Dissimilarity`], for indexing points that an algorithm makes, such as cluster means.
/// The curve must be exact, not a lower bound.
#[derive(Debug, Clone)]
pub struct Coordinates<'a>(pub Geometry<'a>);

impl Dissimilarity for Coordinates<'_> {
    fn len(&self) -> usize {
        self.0.points.len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        let Geometry { points, norm, curve } = &self.0;
        Ok(curve.distance(vectorized!(simd => exact_key(simd, *norm, (points, a), (points, b)))))
    }

    fn laws(&self) -> Laws {
        Laws { zero_self_distance: true, triangle_inequality: false, bounded_by_boxes: true }
    }

    fn geometry(&self) -> Option<Geometry<'_>> {
        Some(Geometry { points: self.0.points.view(), ..self.0 })
    }

    fn is_single_precision(&self) -> bool {
        matches!(self.0.points, AnyPoints::F32(_))
    }
}
