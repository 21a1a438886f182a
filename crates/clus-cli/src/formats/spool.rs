//! The temporary file into which an input is unpacked, and the limits on its size.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use anyhow::{Context, Result, ensure};

/// An input may unpack to this many bytes, or to [`MOST_GROWTH`] times its size if that is more.
const LEAST_LIMIT: u64 = 512_000_000;
const MOST_GROWTH: u64 = 100;
/// A row is held in memory whole, several times over.
pub const LONGEST_ROW: u64 = 64_000_000;
pub const MOST_COLUMNS: usize = 200_000;

pub fn check_width(columns: u64) -> Result<()> {
    ensure!(columns <= MOST_COLUMNS as u64, "the table has more than the limit of {MOST_COLUMNS} columns");
    Ok(())
}

pub struct Spool {
    file: BufWriter<File>,
    written: u64,
    pub limit: u64,
}

impl Spool {
    pub fn for_input_of(size: u64) -> Result<Self> {
        let file = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR to a folder with room")?;
        let limit = size.saturating_mul(MOST_GROWTH).max(LEAST_LIMIT);
        Ok(Self { file: BufWriter::with_capacity(1 << 18, file), written: 0, limit })
    }

    /// Refuses an input that unpacks to at least `size` bytes, if that is past the limit.
    pub fn admit(&self, size: u64) -> io::Result<()> {
        if size <= self.limit {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it grows past the limit of {} MB for a file of its size; to read it anyway, save it as plain CSV",
            self.limit / 1_000_000
        )))
    }

    /// Writes a row from its cells, each of which is followed by a comma.
    pub fn end_row(&mut self, row: &mut Vec<u8>) -> io::Result<()> {
        row.pop();
        if row.is_empty() {
            // An empty line is no row at all.
            row.extend_from_slice(b"\"\"");
        }
        row.push(b'\n');
        self.write_all(row)?;
        row.clear();
        Ok(())
    }

    pub fn finish(self) -> Result<File> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.admit(self.written + bytes.len() as u64)?;
        let explain = |cause| io::Error::other(format!("{cause} in the temporary folder, which TMPDIR sets"));
        let count = self.file.write(bytes).map_err(explain)?;
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Appends text as one CSV cell, in quotes if it holds anything that some reader takes for a separator.
pub fn push_cell(row: &mut Vec<u8>, text: &str) {
    if text.contains([',', ';', '\t', '"', '\r', '\n', '\u{feff}']) {
        row.push(b'"');
        row.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        row.push(b'"');
    } else {
        row.extend_from_slice(text.as_bytes());
    }
}
