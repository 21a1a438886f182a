//! Splits text into records, and into blocks of whole records that threads can parse on their own.

use std::ops::Range;

use anyhow::{Context, Result};
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::text::{BLOCK, Text};

/// One row of the input.
pub struct Record<'a> {
    /// Where it starts in the text.
    pub offset: u64,
    /// The row as it was written, without its line end.
    pub raw: &'a str,
    fields: &'a ByteRecord,
    /// The fields end to end.
    joined: &'a str,
    separator: u8,
}

impl<'a> Record<'a> {
    /// The cells without their quotes and surrounding spaces. A run of separating spaces counts as one.
    pub fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let (mut rest, spaced) = (self.joined, self.separator == b' ');
        self.fields.iter().filter(move |field| !(spaced && field.is_empty())).map(move |field| {
            let cell;
            (cell, rest) = rest.split_at(field.len());
            let cell = cell.trim();
            // The parser leaves quotes that follow a space.
            cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
        })
    }

    /// The number of cells.
    pub fn width(&self) -> usize {
        if self.separator == b' ' { self.cells().count() } else { self.fields.len() }
    }

    /// Whether a quote that is never closed has swallowed the lines after it.
    pub fn has_open_quote(&self) -> bool {
        self.joined.contains('\n') && self.raw.matches('"').count() % 2 == 1
    }

    /// The row as it was written, without the empty cells past `width`.
    pub fn written(&self, width: usize) -> &'a str {
        without_last(self.raw, self.width().saturating_sub(width), char::from(self.separator))
    }
}

/// A written row without its last `count` cells, which are empty.
pub fn without_last(raw: &str, count: usize, separator: char) -> &str {
    (0..count).fold(raw, |raw, _| raw.rsplit_once(separator).map_or(raw, |(kept, _)| kept))
}

fn reader(bytes: &[u8], separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes)
}

/// Visits the records in `block` that are not blank.
pub fn for_each(
    text: &Text,
    block: Range<u64>,
    separator: u8,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<()> {
    let bytes = text.read(block.clone())?;
    let source = str::from_utf8(&bytes).context("the input changed while it was being read")?;
    let (mut reader, mut fields) = (reader(&bytes, separator), ByteRecord::new());
    let mut end = 0;
    while reader.read_byte_record(&mut fields)? {
        let start = std::mem::replace(&mut end, reader.position().byte() as usize);
        let raw = source[start..end].trim_start_matches(['\r', '\n', '\u{feff}']);
        let record = Record {
            offset: block.start + (end - raw.len()) as u64,
            raw: raw.trim_end_matches(['\r', '\n']),
            fields: &fields,
            joined: str::from_utf8(fields.as_slice())?,
            separator,
        };
        if record.cells().any(|cell| !cell.is_empty()) {
            visit(&record)?;
        }
    }
    Ok(())
}

/// A run of whole records that begins at `start`, and is about [`BLOCK`] bytes long unless one record is longer.
pub fn block_at(text: &Text, start: u64, separator: u8) -> Result<Range<u64>> {
    let mut length = BLOCK;
    while start + length < text.len {
        let bytes = text.read(start..start + length)?;
        // Only inside quotes can a line end be part of a cell, and only a parse tells where those are.
        let cut = if bytes.contains(&b'"') {
            let (mut reader, mut fields, mut last) = (reader(&bytes, separator), ByteRecord::new(), 0);
            while reader.read_byte_record(&mut fields)? {
                last = fields.position().map_or(0, |position| position.byte());
            }
            last
        } else {
            bytes.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(0) as u64
        };
        if cut > 0 {
            return Ok(start..start + cut);
        }
        length *= 2;
    }
    Ok(start..text.len)
}
