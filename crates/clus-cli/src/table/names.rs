//! Columns by name.

use anyhow::{Result, bail};

use super::{Table, layout};
use crate::words::list;

impl Table {
    /// What a column is called in messages, options and saved models.
    pub fn name(&self, column: usize) -> String {
        match self.layout.names[column].as_str() {
            "" => layout::numbered_name(column),
            name => name.to_owned(),
        }
    }

    /// The column with this name, or else with this number, counting from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let number = name.trim().parse().ok().filter(|number| (1..=self.surveys.len()).contains(number));
        self.find_named(name.trim()).or_else(|cause| number.map(|number| number - 1).ok_or(cause))
    }

    /// The column with this name. Letter case counts only where it tells two columns apart.
    pub fn find_named(&self, name: &str) -> Result<usize> {
        let (all, lower) = (0..self.surveys.len(), name.to_lowercase());
        let mut found: Vec<_> = all.clone().filter(|&column| self.layout.names[column] == name).collect();
        if found.is_empty() {
            found.extend(all.clone().filter(|&column| self.name(column).to_lowercase() == lower));
        }
        match found[..] {
            [] => bail!("there is no column {name:?}; the columns are {}", list(&self.names(all))),
            [column] => Ok(column),
            [a, b, ..] => bail!("columns {} and {} are both named {name:?}; rename one", a + 1, b + 1),
        }
    }

    pub fn names(&self, columns: impl IntoIterator<Item = usize>) -> Vec<String> {
        columns.into_iter().map(|column| self.name(column)).collect()
    }
}
