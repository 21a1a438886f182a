//! One column of text under an edit distance.

use anyhow::{Result, ensure};
use clus::metric::{ItemMetric, Levenshtein, StringHamming};
use clus::{Dissimilarity, Laws};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::words::list;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Edits {
    Levenshtein,
    Hamming,
}

impl Edits {
    fn metric(self) -> &'static dyn ItemMetric<String> {
        match self {
            Self::Levenshtein => &Levenshtein,
            Self::Hamming => &StringHamming,
        }
    }

    pub fn between(self, a: &String, b: &String) -> clus::Result<f64> {
        self.metric().distance(a, b)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Strings {
    pub edits: Edits,
    pub texts: Vec<String>,
}

impl Dissimilarity for Strings {
    fn len(&self) -> usize {
        self.texts.len()
    }

    fn distance(&self, a: usize, b: usize) -> clus::Result<f64> {
        self.edits.between(&self.texts[a], &self.texts[b])
    }

    fn laws(&self) -> Laws {
        self.edits.metric().laws()
    }
}

/// The texts in the job's one column. Only an empty cell is a gap here, since "none" is also a word.
pub fn read(job: &mut Job, edits: Edits) -> Result<Vec<String>> {
    let names = list(&job.names());
    ensure!(job.columns.len() == 1, "this metric compares one column of text; choose one of {names} with --columns");
    let mut texts = job.table.texts(job.columns[0])?;
    job.leave_out((0..texts.len()).filter(|&row| texts[row].is_empty()).collect())?;
    texts.retain(|text| !text.is_empty());
    let length = |row: usize| texts[row].chars().count();
    if let (Edits::Hamming, Some(row)) = (edits, (0..texts.len()).find(|&row| length(row) != length(0))) {
        let problem = format!("has {} characters, not {}; use levenshtein for unequal lengths", length(row), length(0));
        return job.check(Err(clus::Error::row(row, problem)));
    }
    Ok(texts)
}
