//! Finds the table in a file from its first rows: the separator, any title above it, and the header.

use anyhow::{Result, bail, ensure};

use super::number::Form;
use super::records::{self, Record};
use super::text::{BLOCK, Text, ends_line};
use crate::formats::{MOST_COLUMNS, Origin, check_width};
use crate::options::InputOptions;
use crate::words::excerpt;

/// How many rows are studied. A title must take fewer than half of them.
const SAMPLE_ROWS: usize = 200;

pub struct Layout {
    pub separator: u8,
    /// One name per column; `column1`, `column2` and so on if there is no header.
    pub names: Vec<String>,
    /// The header as it was written.
    pub header: Option<String>,
    /// Where the first row of data starts.
    pub data_start: u64,
    /// The rows above the table that were taken for a title.
    pub title_rows: usize,
}

struct Row {
    offset: u64,
    raw: String,
    cells: Vec<String>,
}

impl Row {
    fn form(&self, column: usize) -> Form {
        self.cells.get(column).map_or(Form::Gap, |cell| Form::of(cell))
    }

    fn fills(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

impl Layout {
    pub fn find(text: &Text, options: &InputOptions) -> Result<Self> {
        let (names, header) = match &text.origin {
            Origin::Text => return Self::study(text, options.separator, options),
            Origin::Sheet { .. } => return Self::study(text, Some(b','), options),
            Origin::Array { width } => ((0..*width).map(numbered_name).collect(), None),
            Origin::Parquet(source) => {
                let names: Vec<_> = source.schema.fields().iter().map(|field| field.name().clone()).collect();
                let header = names.join(",");
                (names, Some(header))
            }
        };
        Ok(Self { separator: b',', names, header, data_start: 0, title_rows: 0 })
    }

    fn study(text: &Text, separator: Option<u8>, options: &InputOptions) -> Result<Self> {
        let start = after_lines(text, options.skip)?;
        ensure!(
            !text.read(start..start + 16)?.contains(&0),
            "the input is not CSV, TSV, Parquet, .xlsx or .npy; export it as CSV, or give --encoding utf-16le if it is \
             UTF-16"
        );
        let separator = separator.map_or_else(|| likely_separator(text, start), Ok)?;
        let rows = sample(text, start, separator)?;
        ensure!(!rows.is_empty(), "the input is empty");
        rows.iter().try_for_each(|row| check_width(row.cells.len() as u64))?;

        // The later rows show what data looks like. The table starts at the first row that is as full as they are.
        let body = &rows[rows.len() / 2..];
        let width = body.iter().map(Row::extent).max().unwrap_or(0);
        let mostly = |test: &dyn Fn(&Row) -> bool| 2 * body.iter().filter(|row| test(row)).count() > body.len();
        let filled: Vec<_> = (0..width).filter(|&column| mostly(&|row| row.fills(column))).collect();
        let numeric: Vec<_> = (0..width).filter(|&column| mostly(&|row| row.form(column).is_number())).collect();
        // The header may leave the first column, of row names, unnamed.
        let named = filled.strip_prefix(&[0]).filter(|rest| !rest.is_empty()).unwrap_or(&filled);
        let is_full = |row: &Row| named.iter().all(|&column| row.fills(column)) && !row.raw.starts_with("# ");
        let mut full = rows.iter().position(is_full).unwrap_or(0);

        // Names right above the data are its header, even if they leave some columns unnamed.
        if let [.., above, row] = &rows[..=full]
            && !options.no_header
            && is_header(row, &numeric) == Some(false)
            && above.cells.iter().filter(|cell| !cell.is_empty()).count() > 1
            && numeric.iter().any(|&column| above.form(column) != Form::Gap)
            && is_header(above, &numeric) == Some(true)
        {
            let fits = above.cells.len() >= width && above.extent() <= width;
            if fits && (options.header || !above.raw.starts_with("# ")) {
                full -= 1;
            } else if options.header {
                let line = text.line_at(row.offset)?;
                bail!(
                    "line {line} looks like data, but the line above it does not have its {width} cells; give that \
                     line a name for each column, or give --skip {} if line {line} is the header",
                    line - 1
                );
            }
        }

        // Without numbers, nothing tells a header that leaves a column unnamed from a title.
        if let [.., above, _] = &rows[..=full]
            && numeric.is_empty()
            && !options.no_header
            && (2..=width).contains(&above.cells.iter().filter(|cell| !cell.is_empty()).count())
            && above.extent() <= width
            && above.cells.len() >= width
            && !above.raw.starts_with("# ")
        {
            let line = text.line_at(above.offset)?;
            ensure!(
                options.header,
                "line {line} could be a header, a title or data: {:?}; say which with --header, --skip {line} or \
                 --no-header",
                excerpt(&above.raw)
            );
            full -= 1;
        }

        let has_header = match (options.header, options.no_header, is_header(&rows[full], &numeric)) {
            (true, ..) => true,
            (_, true, _) => false,
            (.., Some(verdict)) => verdict,
            (.., None) => bail!(
                "line {} could be a header or data: {:?}; say which with --header or --no-header",
                text.line_at(rows[full].offset)?,
                excerpt(&rows[full].raw)
            ),
        };
        if has_header {
            let header = &rows[full];
            let width = header.extent().max(width.min(header.cells.len()));
            let mark = char::from(separator);
            return Ok(Self {
                separator,
                names: header.cells[..width].to_vec(),
                header: Some(records::without_last(&header.raw, header.cells.len() - width, mark).to_owned()),
                data_start: header.offset + header.raw.len() as u64,
                title_rows: full,
            });
        }
        // Without a header, a row that is not full may be data with gaps, and must not pass for a title.
        let has_number = |row: &Row| (0..width).any(|column| row.form(column).is_number());
        let could_be_data = |row: &Row| numeric.iter().all(|&column| row.form(column) != Form::Text);
        let is_data = |row: &Row| {
            row.cells.len() >= width
                && (has_number(row) || (options.no_header && could_be_data(row) && !row.raw.starts_with("# ")))
        };
        let first = rows[..full].iter().position(is_data).unwrap_or(full);
        let width = rows[first..].iter().map(Row::extent).max().unwrap_or(0).min(rows[first].cells.len());
        let splits_decimals = separator == b',' && width == 2 && body.iter().all(|row| Form::of(&row.raw).is_number());
        ensure!(
            !(splits_decimals && first > 0 && !options.no_header),
            "{:?} could be one number or two; give --separator ';' for one, or --no-header for two",
            excerpt(&rows[first].raw)
        );
        let names = (0..width).map(numbered_name).collect();
        Ok(Self { separator, names, header: None, data_start: rows[first].offset, title_rows: first })
    }
}

/// The name of a column that the header does not name.
pub fn numbered_name(column: usize) -> String {
    format!("column{}", column + 1)
}

/// Whether `row` names the columns, of which `numeric` hold numbers further down. `None` if it could be either.
fn is_header(row: &Row, numeric: &[usize]) -> Option<bool> {
    let numbers: Vec<_> = numeric.iter().filter(|&&column| row.form(column).is_number()).collect();
    let words = numeric.iter().filter(|&&column| row.form(column) == Form::Text).count();
    // Columns are also named by counting: 0, 1, 2, or by years.
    let whole: Option<Vec<u32>> = numbers.iter().map(|&&column| row.cells[column].parse().ok()).collect();
    let counts = whole.is_some_and(|whole| match whole[..] {
        [0, _, _, ..] | [1900..=2100, _, ..] => whole.is_sorted_by(|a, b| b.checked_sub(*a) == Some(1)),
        [0, 1] | [1, 2, ..] => !row.fills(0),
        _ => false,
    });
    let gaps = numeric.iter().filter(|&&column| row.fills(column) && row.form(column) == Form::Gap).count();
    match (words, numbers.len()) {
        _ if counts => Some(true),
        // One "Na" may be sodium.
        (0, 0) if gaps > 1 => None,
        (_, 0) => Some(true),
        (0, _) => Some(false),
        (words, numbers) => (words > numbers).then_some(true),
    }
}

/// The separator that sets numbers apart and gives the most rows one width.
///
/// Ties go to the mark that is rarer inside cells. Width alone, which general sniffers go by, splits `1,5;2,5` at its
/// decimal commas.
fn likely_separator(text: &Text, start: u64) -> Result<u8> {
    let mut best = ((false, 0), b',');
    for separator in *b"\t;|, " {
        let rows = sample(text, start, separator)?;
        let mut widths: Vec<_> = rows[rows.len() / 2..].iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let Some(&width) = widths.get(widths.len() / 2).filter(|&&width| width > 1) else { continue };
        let regular = || rows.iter().filter(|row| row.cells.len() == width);
        let numeric = |row: &&Row| (0..width).any(|column| row.form(column).is_number());
        let score = (2 * regular().filter(numeric).count() >= regular().count(), regular().count());
        // Spaces are so common in text that they separate only numbers, and only when nothing else does as well.
        if score > best.0 && (separator != b' ' || (score.0 && !best.0.0 && score.1 > best.0.1)) {
            best = (score, separator);
        }
    }
    Ok(best.1)
}

fn sample(text: &Text, mut start: u64, separator: u8) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    while start < text.len && rows.len() < SAMPLE_ROWS / 10 {
        let block = records::block_at(text, start, separator)?;
        start = block.end;
        records::for_each(text, block, separator, |record: &Record| {
            if rows.len() < SAMPLE_ROWS {
                let cells = record.cells().take(MOST_COLUMNS + 1).map(str::to_owned).collect();
                rows.push(Row { offset: record.offset, raw: record.raw.to_owned(), cells });
            }
            Ok(())
        })?;
    }
    Ok(rows)
}

/// The offset after the first `count` lines. The `\n` of a last `\r\n` is left, and reads as an empty row.
fn after_lines(text: &Text, mut count: usize) -> Result<u64> {
    let (mut offset, mut previous) = (0, 0);
    while count > 0 && offset < text.len {
        for byte in text.read(offset..offset + BLOCK)? {
            count -= usize::from(ends_line(previous, byte));
            (offset, previous) = (offset + 1, byte);
            if count == 0 {
                break;
            }
        }
    }
    Ok(offset)
}
