//! Refuses a Parquet schema that nests too deeply. The library builds it by recursion, and would overflow the stack.
//!
//! The footer is in Thrift's compact protocol. Its field 2 lists the nodes of the schema depth first, and field 5 of a
//! node counts its children. Everything else is skipped.

use std::fs::File;

use anyhow::{Context, Result, bail, ensure};
use parquet::file::reader::ChunkReader;

const DEEPEST: usize = 100;
const DAMAGED: &str = "its footer is damaged or missing; the file may be cut short";

pub(super) fn check_nesting(file: &File) -> Result<()> {
    let end = file.metadata()?.len().checked_sub(8).context(DAMAGED)?;
    let &[a, b, c, d, b'P', b'A', b'R', b'1'] = &file.get_bytes(end, 8)?[..] else { bail!(DAMAGED) };
    let length = u32::from_le_bytes([a, b, c, d]);
    let footer = file.get_bytes(end.checked_sub(length.into()).context(DAMAGED)?, length as usize)?;
    Thrift(&footer).fields(|thrift, id, kind| if id == 2 { thrift.schema() } else { thrift.skip(kind, 0) })
}

struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn schema(&mut self) -> Result<()> {
        // For each open group, how many of its children are still to come.
        let mut open: Vec<u64> = Vec::new();
        for _ in 0..self.list()?.0 {
            let mut children = 0;
            self.fields(|thrift, id, kind| match id {
                5 => thrift.number().map(|zigzag| children = zigzag >> 1),
                _ => thrift.skip(kind, 0),
            })?;
            open.last_mut().into_iter().for_each(|left| *left -= 1);
            open.push(children);
            ensure!(open.len() <= DEEPEST, "its columns nest deeper than the limit of {DEEPEST} levels");
            while open.pop_if(|left| *left == 0).is_some() {}
        }
        Ok(())
    }

    /// Calls `read` with the id and the type of each field of a struct.
    fn fields(&mut self, mut read: impl FnMut(&mut Self, u64, u8) -> Result<()>) -> Result<()> {
        let mut id = 0u64;
        while let header @ 1.. = self.byte()? {
            id = if header >> 4 == 0 { self.number()? >> 1 } else { id + u64::from(header >> 4) };
            // The two boolean types are their own values.
            if !matches!(header & 15, 1 | 2) {
                read(self, id, header & 15)?;
            }
        }
        Ok(())
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Result<()> {
        ensure!(depth < DEEPEST, DAMAGED);
        let bytes = match kind {
            // Booleans and bytes, integers, doubles, strings, UUIDs; then lists and sets, and structs.
            1..=3 => 1,
            4..=6 => self.number().map(|_| 0)?,
            7 => 8,
            8 => self.number()?,
            13 => 16,
            9 | 10 => {
                let (count, kind) = self.list()?;
                return (0..count).try_for_each(|_| self.skip(kind, depth + 1));
            }
            12 => return self.fields(|thrift, _, kind| thrift.skip(kind, depth + 1)),
            _ => bail!(DAMAGED),
        };
        self.0.split_off(..usize::try_from(bytes)?).map(|_| ()).context(DAMAGED)
    }

    /// The length of a list, and the type of its items.
    fn list(&mut self) -> Result<(u64, u8)> {
        let header = self.byte()?;
        Ok((if header >> 4 == 15 { self.number()? } else { (header >> 4).into() }, header & 15))
    }

    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return Ok(number);
            }
        }
        bail!(DAMAGED)
    }

    fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().context(DAMAGED)
    }
}
