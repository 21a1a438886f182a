//! The input as UTF-8 text that threads read in pieces.
//!
//! A UTF-8 file stays on disk, so a large table costs no memory. Pipes and other encodings are held in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::formats::{self, Bytes, Origin};
use crate::options::InputOptions;

/// How many bytes are read at a time.
pub const BLOCK: u64 = 1 << 18;

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

pub struct Text {
    source: Mutex<Box<dyn Source>>,
    pub len: u64,
    /// The encoding that the input was saved in.
    pub encoding: &'static Encoding,
    pub origin: Origin,
}

impl Text {
    /// Opens a file, or standard input for `-`.
    pub fn open(options: &InputOptions) -> Result<Self> {
        Ok(match formats::open(options)? {
            (Bytes::File(file), origin) if origin.is_converted() => Self { origin, ..Self::new(file, UTF_8)? },
            (Bytes::File(file), _) if options.encoding.is_none() && is_utf8(&file)? => Self::new(file, UTF_8)?,
            (Bytes::File(mut file), _) => {
                let mut bytes = Vec::new();
                file.rewind()?;
                file.read_to_end(&mut bytes)?;
                Self::decode(bytes, options.encoding)?
            }
            (Bytes::Memory(bytes), _) => Self::decode(bytes, options.encoding)?,
        })
    }

    fn decode(bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> io::Result<Self> {
        match encoding.unwrap_or_else(|| guess(&bytes)) {
            encoding if encoding == UTF_8 && str::from_utf8(&bytes).is_ok() => Self::new(Cursor::new(bytes), UTF_8),
            encoding => {
                let (text, encoding, _) = encoding.decode(&bytes);
                Self::new(Cursor::new(text.into_owned()), encoding)
            }
        }
    }

    fn new(mut source: impl Source + 'static, encoding: &'static Encoding) -> io::Result<Self> {
        let len = source.seek(SeekFrom::End(0))?;
        Ok(Self { len, source: Mutex::new(Box::new(source)), encoding, origin: Origin::Text })
    }

    /// The bytes in `range`, which may reach past the end.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.len).saturating_sub(range.start) as usize];
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        source.seek(SeekFrom::Start(range.start))?;
        source.read_exact(&mut bytes).context("the input changed while it was being read")?;
        Ok(bytes)
    }

    /// The number, from 1, of the line that holds the byte at `offset`. It reads all the text before that byte.
    ///
    /// In a converted table a line is a row, whatever its cells hold.
    pub fn line_at(&self, offset: u64) -> Result<usize> {
        let (mut line, mut previous, mut in_cell) = (1, 0, false);
        for start in (0..offset).step_by(BLOCK as usize) {
            for byte in self.read(start..offset.min(start + BLOCK))? {
                in_cell ^= byte == b'"' && self.origin.is_converted();
                line += usize::from(!in_cell && ends_line(previous, byte));
                previous = byte;
            }
        }
        Ok(line)
    }
}

/// Whether `byte` is the first of a line end: `\n`, `\r\n` or `\r`.
pub fn ends_line(previous: u8, byte: u8) -> bool {
    byte == b'\r' || (byte == b'\n' && previous != b'\r')
}

fn is_utf8(file: &File) -> io::Result<bool> {
    let (mut reader, mut piece) = (BufReader::new(file), Vec::new());
    // Reading on to the end of a line never splits a character.
    while reader.by_ref().take(BLOCK).read_to_end(&mut piece)? + reader.read_until(b'\n', &mut piece)? > 0 {
        if str::from_utf8(&piece).is_err() {
            return Ok(false);
        }
        piece.clear();
    }
    Ok(true)
}

/// The likeliest encoding. Decoding lets a byte-order mark overrule it.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let Err(fault) = str::from_utf8(bytes) else { return UTF_8 };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(fault.valid_up_to() + BLOCK as usize)], false);
    detector.guess(None, Utf8Detection::Deny)
}
