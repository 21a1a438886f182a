//! Batches of rows, and where they are drawn from.

use clus_core::{AnyPoints, Control, Points, Result, with_points};

use crate::kmeans::model::assign;

/// Some rows and their weights.
pub(super) struct Batch<'a> {
    pub points: AnyPoints<'a>,
    pub weights: Option<Vec<f64>>,
}

impl Batch<'_> {
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn assign(&self, centres: &Points<'_, f64>, control: &Control) -> Result<(Vec<u32>, f64)> {
        let weights = Some(self.weights.as_deref());
        match self.points {
            AnyPoints::F32(_) => assign(&self.points, &centres.scaled::<f32>(1.0)?.into(), weights, control),
            AnyPoints::F64(_) => assign(&self.points, &centres.erased(), weights, control),
        }
    }
}

/// The rows that batches are drawn from: those with any weight.
pub(super) struct Source<'a> {
    points: &'a AnyPoints<'a>,
    weighted: Option<(Vec<usize>, &'a [f64])>,
}

impl<'a> Source<'a> {
    pub fn new(points: &'a AnyPoints<'a>, weights: Option<&'a [f64]>) -> Self {
        let weighted = weights.map(|weights| ((0..weights.len()).filter(|&row| weights[row] > 0.0).collect(), weights));
        Self { points, weighted }
    }

    pub fn len(&self) -> usize {
        self.weighted.as_ref().map_or(self.points.len(), |(rows, _)| rows.len())
    }

    pub fn batch(&self, positions: impl Iterator<Item = usize>) -> Result<Batch<'static>> {
        let rows: Vec<usize> = positions.map(|at| self.weighted.as_ref().map_or(at, |(rows, _)| rows[at])).collect();
        let weights = self.weighted.as_ref().map(|(_, weights)| rows.iter().map(|&row| weights[row]).collect());
        Ok(Batch { points: with_points!(self.points, points => points.select(&rows)?.into()), weights })
    }
}
