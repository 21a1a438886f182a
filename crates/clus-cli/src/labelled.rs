//! Writes the input table with columns added on the right.
//!
//! Each row is copied as it was written, with its separator, quotes and spaces. So text is never altered, and none can
//! turn into a spreadsheet formula.

use std::io::Write;

use anyhow::Result;

use crate::gaps::Gaps;
use crate::table::{Decimal, Table};

/// A column of results, with one value for each row that the job used. NaN leaves a cell empty.
pub struct Added {
    pub name: String,
    pub values: Vec<f64>,
}

/// `name`, or `name_2` and so on if the table already has such a column.
pub fn free_name(table: &Table, name: &str) -> String {
    let is_taken = |name: &str| table.layout.names.iter().any(|other| other.eq_ignore_ascii_case(name));
    let (mut free, mut number) = (name.to_owned(), 1);
    while is_taken(&free) {
        number += 1;
        free = format!("{name}_{number}");
    }
    free
}

/// Writes every row. The added cells of a row with a gap are empty.
pub fn write(out: &mut dyn Write, table: &Table, added: &[Added], gaps: &Gaps) -> Result<()> {
    let (layout, style) = (&table.layout, Style::of(table));
    let mut header = layout.header.clone().map_or_else(|| layout.names.clone(), |header| vec![header]);
    header.extend(added.iter().map(|column| free_name(table, &column.name)));
    writeln!(out, "{}", header.join(&char::from(style.separator).to_string()))?;

    table.render(out, |row, record, line| {
        line.extend_from_slice(record.written(layout.names.len()).as_bytes());
        let position = gaps.position(row);
        for column in added {
            line.push(style.separator);
            style.push(line, position.map_or(f64::NAN, |position| column.values[position]));
        }
        line.push(b'\n');
    })
}

/// The marks with which numbers are written.
#[derive(Clone, Copy)]
pub struct Style {
    pub separator: u8,
    pub decimal: u8,
}

impl Style {
    /// The marks of the input, so that whatever saved it can open the output.
    pub fn of(table: &Table) -> Self {
        let separator = table.layout.separator;
        Self {
            separator,
            decimal: if table.decimal == Some(Decimal::Comma) && separator != b',' { b',' } else { b'.' },
        }
    }

    /// Appends a number with all its digits, or nothing for NaN.
    pub fn push(self, line: &mut Vec<u8>, value: f64) {
        if value == f64::from(value as i32) {
            line.extend_from_slice(itoa::Buffer::new().format(value as i32).as_bytes());
        } else if !value.is_nan() {
            let mut buffer = zmij::Buffer::new();
            line.extend(buffer.format(value).bytes().map(|byte| if byte == b'.' { self.decimal } else { byte }));
        }
    }
}
