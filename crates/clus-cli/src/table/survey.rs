//! What each column holds, counted over every row. Counts of blocks merge in order.

use super::number::{Decimal, Form};

#[derive(Debug, Clone, Default)]
pub struct Survey {
    forms: [usize; Form::COUNT],
    rows: usize,
    /// The first cell, while the cells are numbers that rise by one.
    run_start: Option<f64>,
    /// Whether the file gives the column a type that is not a number.
    pub is_declared_text: bool,
}

impl Survey {
    pub fn add(&mut self, cell: &str) {
        self.forms[Form::of(cell) as usize] += 1;
        let may_run = self.rows == 0 || self.run_start.is_some();
        self.extend_run(may_run.then(|| Decimal::Point.parse(cell).or(Decimal::Comma.parse(cell))).flatten(), 1);
    }

    pub fn merge(&mut self, later: &Self) {
        self.forms.iter_mut().zip(later.forms).for_each(|(count, more)| *count += more);
        if later.rows > 0 {
            self.extend_run(later.run_start, later.rows);
        }
    }

    fn extend_run(&mut self, next: Option<f64>, rows: usize) {
        self.run_start = match self.rows {
            0 => next,
            _ => self.run_start.filter(|start| next == Some(start + self.rows as f64)),
        };
        self.rows += rows;
    }

    pub fn count(&self, form: Form) -> usize {
        self.forms[form as usize]
    }

    /// Whether at least half of the values are numbers. The rest are then typos, not a sign of a text column.
    pub fn is_numeric(&self) -> bool {
        let numbers = self.rows - self.count(Form::Gap) - self.count(Form::Text);
        !self.is_declared_text && numbers > 0 && numbers >= self.count(Form::Text)
    }

    pub fn is_text(&self) -> bool {
        self.count(Form::Gap) < self.rows && !self.is_numeric()
    }

    /// Whether the column counts the rows, from 0 or 1, for longer than a measurement would by chance.
    pub fn is_row_number(&self) -> bool {
        self.rows >= 5 && matches!(self.run_start, Some(0.0 | 1.0))
    }
}
