//! Stored rows laid out for the kernel that suits their formula and length.

use std::ops::Range;

use clus_core::{AnyPoints, Curve, Norm, Real, with_points};

use super::blocks::Block;
use super::divergence::Shares;
use super::formula::Formula;
use super::shortcut::{LONG_ROW, Shortcut};
use crate::engine::tiles::Panels;

#[derive(Debug)]
pub(super) enum Packed {
    Direct(Formula, Panels<f64>),
    Shares(Shares),
    Single(Shortcut<f32>, Curve),
    Double(Shortcut<f64>, Curve),
}

impl Packed {
    pub fn new(formula: Formula, points: &AnyPoints<'_>) -> Self {
        match formula {
            Formula::Norm(Norm::Euclidean, curve) if points.dims() >= LONG_ROW => match points {
                AnyPoints::F32(points) => Self::Single(Shortcut::new(points), curve),
                AnyPoints::F64(points) => Self::Double(Shortcut::new(points), curve),
            },
            Formula::JensenShannon => Self::Shares(with_points!(points, points => Shares::new(points))),
            _ => Self::Direct(
                formula,
                with_points!(points, points => {
                    Panels::new(points.len(), points.dims(), |row| points.row(row).iter().map(|x| x.to_f64()))
                }),
            ),
        }
    }

    /// Writes the distances from `rows` of `source` to `columns` of `stored`, which this was made from. Returns
    /// whether any may be infinite or NaN, which asks for the formula of one pair.
    pub fn block(
        &self,
        source: &AnyPoints<'_>,
        rows: &[usize],
        stored: &AnyPoints<'_>,
        columns: Range<usize>,
        out: &mut [f64],
    ) -> bool {
        match (self, source, stored) {
            (Self::Single(shortcut, curve), AnyPoints::F32(source), AnyPoints::F32(stored)) => {
                shortcut.distances(*curve, source, rows, stored, columns, out);
            }
            (Self::Double(shortcut, curve), AnyPoints::F64(source), AnyPoints::F64(stored)) => {
                shortcut.distances(*curve, source, rows, stored, columns, out);
            }
            (Self::Shares(shares), AnyPoints::F64(source), _) => {
                shares.distances(source, rows, columns, out);
                return true;
            }
            (Self::Direct(formula, panels), _, _) => {
                let mut values = Vec::with_capacity(rows.len() * source.dims());
                with_points!(source, source => for &row in rows {
                    values.extend(source.row(row).iter().map(|value| value.to_f64()));
                });
                let block = Block { rows: &values, dims: source.dims(), panels, columns };
                return block.distances(*formula, out);
            }
            _ => unreachable!("queries take the stored precision"),
        }
        false
    }
}
