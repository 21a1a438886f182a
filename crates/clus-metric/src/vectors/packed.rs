//! Stored rows laid out for the kernel that suits their formula and length.

use std::ops::Range;

use clus_core::{AnyPoints, Curve, Norm, Real, with_points};

use super::blocks::{Block, apply_curve, negative_entropy};
use super::formula::Formula;
use super::shortcut::{LONG_ROW, Shortcut};
use crate::engine::tiles::Panels;

#[derive(Debug)]
pub(super) enum Packed {
    Direct { formula: Formula, panels: Panels<f64>, entropies: Vec<f64> },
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
            _ => Self::Direct {
                formula,
                panels: with_points!(points, points => {
                    Panels::new(points.len(), points.dims(), |row| points.row(row).iter().map(|x| x.to_f64()))
                }),
                entropies: match (formula, points) {
                    (Formula::JensenShannon, AnyPoints::F64(points)) => points.rows().map(negative_entropy).collect(),
                    _ => Vec::new(),
                },
            },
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
                shortcut.keys(source, rows, stored, columns, out);
                apply_curve(*curve, out);
            }
            (Self::Double(shortcut, curve), AnyPoints::F64(source), AnyPoints::F64(stored)) => {
                shortcut.keys(source, rows, stored, columns, out);
                apply_curve(*curve, out);
            }
            (Self::Direct { formula, panels, entropies }, _, _) => {
                let mut values = Vec::with_capacity(rows.len() * source.dims());
                with_points!(source, source => for &row in rows {
                    values.extend(source.row(row).iter().map(|value| value.to_f64()));
                });
                let block = Block { rows: &values, dims: source.dims(), panels, columns, entropies };
                return block.distances(*formula, out);
            }
            _ => unreachable!("queries take the stored precision"),
        }
        false
    }
}
