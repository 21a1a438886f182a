//! The final seeds, and how rows are assigned to them.

use clus_core::threads::OnThreads;
use clus_core::{Control, Error, Labels, Points, Predict, Result};

use super::Least;
use super::observations::{Observations, check_magnitude, present};
use super::seeds::Seeds;
use crate::nearest::nearest_centres;

const BLOCK_ROWS: usize = 1024;

/// The seeds of a FASTCLUS fit. A row belongs to the nearest, and to the lowest-numbered one on a tie.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FastClusModel {
    #[cfg(feature = "serde")]
    pub(super) format: clus_core::FormatVersion,
    pub(super) seeds: Points<'static, f64>,
    pub(super) least: Least,
    pub(super) nomiss: bool,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "checked_limit"))]
    pub(super) strict: Option<f64>,
}

impl FastClusModel {
    /// The final seeds, one per row.
    pub fn seeds(&self) -> &Points<'static, f64> {
        &self.seeds
    }

    /// Whether rows with gaps are left unassigned.
    pub fn is_nomiss(&self) -> bool {
        self.nomiss
    }

    /// Each row's label, and its distance to the nearest seed: NaN if it has too many gaps to be measured.
    pub fn assign(&self, rows: &Observations<'_>, control: &Control) -> Result<(Labels, Vec<f64>)> {
        Error::check_shape("columns", self.seeds.dims(), rows.dims())?;
        check_magnitude(rows.filled.magnitude().max(self.seeds.magnitude()).max(1.0))?;
        // The k-means engine serves the complete rows, where the distance is Euclidean.
        let known =
            (self.least == Least::Squares).then(|| nearest_centres(&rows.filled, &self.seeds, control)).transpose()?;
        let seeds = Seeds::of(&self.seeds, self.least);
        let (mut labels, mut distances) = (vec![clus_core::NOISE; rows.len()], vec![f64::NAN; rows.len()]);
        let blocks = labels.chunks_mut(BLOCK_ROWS).zip(distances.chunks_mut(BLOCK_ROWS)).enumerate();
        blocks.par_try_each(|(block, (labels, distances))| {
            let keys = &mut Vec::new();
            for (at, (label, distance)) in (block * BLOCK_ROWS..).zip(labels.iter_mut().zip(distances)) {
                let row = rows.row(at);
                let (seed, key) = match &known {
                    Some(known) if present(row) == row.len() => {
                        (known[at] as usize, Least::Squares.key(row, self.seeds.row(known[at] as usize)))
                    }
                    _ if is_measurable(row, self.nomiss) => seeds.measure(row, keys),
                    _ => continue,
                };
                *distance = self.least.distance(key, row);
                if self.strict.is_none_or(|limit| *distance <= limit) {
                    *label = seed as i32;
                }
            }
            control.check()
        })?;
        Ok((labels.try_into()?, distances))
    }

    /// The rows, with each gap filled from the row's seed. Unassigned rows keep their gaps.
    pub fn impute(&self, rows: &Observations<'_>, control: &Control) -> Result<Vec<f64>> {
        let mut filled = Vec::with_capacity(rows.len() * rows.dims());
        for (row, cluster) in rows.rows().zip(self.assign(rows, control)?.0.clusters()) {
            let seed = cluster.map_or(row, |cluster| self.seeds.row(cluster));
            filled.extend(row.iter().zip(seed).map(|(&value, &seed)| if value.is_nan() { seed } else { value }));
        }
        Ok(filled)
    }
}

pub(super) fn is_measurable(row: &[f64], nomiss: bool) -> bool {
    present(row) >= if nomiss { row.len() } else { 1 }
}

impl Predict<Observations<'_>> for FastClusModel {
    fn predict_with(&self, rows: &Observations<'_>, control: &Control) -> Result<Labels> {
        Ok(self.assign(rows, control)?.0)
    }
}

#[cfg(feature = "serde")]
fn checked_limit<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    let limit: Option<f64> = serde::Deserialize::deserialize(from)?;
    Error::check_non_negative("strict", limit.unwrap_or(0.0)).map(|()| limit).map_err(serde::de::Error::custom)
}
