//! Writes the input table with columns added on the right.
//!
//! A row of text is copied as it was written, with its separator, quotes and spaces. So text is never altered, and none
//! can turn into a spreadsheet formula. In other formats a cell has a type, and text that CSV would make a formula is
//! marked as text.

use std::io::Write;

use anyhow::Result;
use arrow_schema::Schema;

use crate::formats::{Format, Heading, numpy, parquet, push_cell};
use crate::gaps::Gaps;
use crate::output::Output;
use crate::style::{Style, as_text};
use crate::table::{Batches, Table};

/// The name of the column of labels.
pub const CLUSTER: &str = "cluster";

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
pub fn write(output: &Output, table: &Table, added: &[Added], gaps: &Gaps) -> Result<()> {
    match output.format {
        Format::Text | Format::Tsv => output.write(|out| write_text(out, output.format, table, added, gaps)),
        Format::Numpy => write_array(output, table.len(), added, gaps),
        Format::Parquet => {
            let names = added.iter().map(|column| free_name(table, &column.name));
            write_parquet(output, table.typed()?, names, added, gaps)
        }
    }
}

impl Added {
    pub fn clusters(labels: &[i32]) -> Self {
        Self { name: CLUSTER.into(), values: labels.iter().map(|&label| label.into()).collect() }
    }

    fn is_whole(&self) -> bool {
        self.name == CLUSTER
    }

    fn at(&self, row: usize, gaps: &Gaps) -> f64 {
        gaps.position(row).map_or(f64::NAN, |position| self.values[position])
    }
}

/// An array has one type, so it holds only the added columns. Clusters alone are integers, unless there are gaps.
pub fn write_array(output: &Output, rows: usize, added: &[Added], gaps: &Gaps) -> Result<()> {
    let values = (0..rows).flat_map(|row| added.iter().map(move |column| column.at(row, gaps)));
    match added {
        [only] if only.is_whole() && gaps.0.is_empty() => {
            numpy::write(output, &[rows], [Ok(values.map(|label| label as i64).collect())])
        }
        [_] => numpy::write(output, &[rows], [Ok(values.collect())]),
        _ => numpy::write(output, &[rows, added.len()], [Ok(values.collect())]),
    }
}

/// Writes typed columns, and after them the added ones under `names`.
pub fn write_parquet(
    output: &Output,
    (schema, batches): (Schema, Batches),
    names: impl Iterator<Item = String>,
    added: &[Added],
    gaps: &Gaps,
) -> Result<()> {
    let headings: Vec<_> =
        names.zip(added).map(|(name, column)| Heading { name, is_whole: column.is_whole() }).collect();
    let fields = schema.fields().iter().cloned().chain(headings.iter().map(|heading| heading.field().into()));
    let mut rows = 0..0;
    let batches = batches.map(|columns| {
        let mut columns = columns?;
        rows = rows.end..rows.end + columns[0].len();
        for (heading, column) in headings.iter().zip(added) {
            columns.push(heading.array(rows.clone().map(|row| column.at(row, gaps))));
        }
        Ok(columns)
    });
    parquet::write(output, Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()), batches)
}

fn write_text(out: &mut dyn Write, format: Format, table: &Table, added: &[Added], gaps: &Gaps) -> Result<()> {
    let (layout, is_converted) = (&table.layout, table.origin().is_converted());
    let style = if is_converted { Style::of_new(table, format) } else { Style::of(table) };
    let push_cells = |line: &mut Vec<u8>, cells: &mut dyn Iterator<Item = &str>| {
        for cell in cells.take(layout.names.len()) {
            push_cell(line, &as_text(cell));
            line.push(style.separator);
        }
        line.pop();
    };
    let mut header = Vec::new();
    match &layout.header {
        Some(written) if !is_converted => header.extend_from_slice(written.as_bytes()),
        _ => push_cells(&mut header, &mut layout.names.iter().map(String::as_str)),
    }
    for column in added {
        write!(header, "{}{}", char::from(style.separator), free_name(table, &column.name))?;
    }
    header.push(b'\n');
    out.write_all(&header)?;

    table.render(out, |row, record, line| {
        match is_converted {
            true => push_cells(line, &mut record.fields()),
            false => line.extend_from_slice(record.written(layout.names.len()).as_bytes()),
        }
        let position = gaps.position(row);
        for column in added {
            line.push(style.separator);
            style.push(line, position.map_or(f64::NAN, |position| column.values[position]));
        }
        line.push(b'\n');
    })
}
