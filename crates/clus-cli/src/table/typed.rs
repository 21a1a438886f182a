//! The columns of a table with types, for Parquet. A Parquet input has its own; those of text follow from the cells.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, Float64Array, Int64Array, StringArray};
use arrow_schema::{DataType, Field, Schema};
use rayon::prelude::*;

use super::{Block, Decimal, Table, is_gap};
use crate::formats::Origin;

/// The narrowest type that loses nothing of some cells, from the narrowest up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Whole,
    Real,
    Text,
}

/// Batches of rows, each as its columns.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Vec<ArrayRef>>> + 'a>;

impl Table {
    pub fn typed(&self) -> Result<(Schema, Batches<'_>)> {
        if let Origin::Parquet(source) = &self.text.origin {
            let batches = source.batches()?.map(|batch| Ok(batch?.columns().to_vec()));
            return Ok(((*source.schema).clone(), Box::new(batches)));
        }
        let kinds = self.kinds()?;
        let given: HashSet<_> = self.names(0..kinds.len()).into_iter().collect();
        let mut suffixes = HashMap::new();
        let fields = kinds.iter().enumerate().map(|(column, kind)| {
            // Readers of Parquet find columns by name.
            let mut name = self.name(column);
            if let Some(suffix) = suffixes.get_mut(&name) {
                while given.contains(&name) {
                    *suffix += 1;
                    name = format!("{}.{suffix}", self.name(column));
                }
            } else {
                suffixes.insert(name.clone(), 0usize);
            }
            Field::new(name, [DataType::Int64, DataType::Float64, DataType::Utf8][*kind as usize].clone(), true)
        });
        let schema = Schema::new(fields.collect::<Vec<_>>());
        let batches = self.batches().flat_map(move |batch| {
            self.blocks[batch].par_iter().map(|block| self.arrays(block, &kinds)).collect::<Vec<_>>()
        });
        Ok((schema, Box::new(batches)))
    }

    fn kinds(&self) -> Result<Vec<Kind>> {
        let at_least = || -> Vec<_> {
            self.surveys.iter().map(|survey| if survey.is_numeric() { Kind::Whole } else { Kind::Text }).collect()
        };
        let of_block = |block| {
            let mut kinds = at_least();
            self.for_each(block, |_, record| {
                for (kind, cell) in kinds.iter_mut().zip(record.cells()).filter(|(kind, _)| **kind != Kind::Text) {
                    *kind = self.kind(cell).max(*kind);
                }
                Ok(())
            })
            .map(|()| kinds)
        };
        let widest = |a: Vec<Kind>, b: Vec<Kind>| Ok(a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect());
        self.blocks.par_iter().map(of_block).try_reduce(at_least, widest)
    }

    /// Codes such as `007` and `+4420`, and whole numbers past 64 bits, stay text.
    fn kind(&self, cell: &str) -> Kind {
        let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
        let is_digits = !unsigned.is_empty() && unsigned.bytes().all(|byte| byte.is_ascii_digit());
        match cell.parse::<i64>() {
            _ if matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]) => Kind::Text,
            Ok(_) if cell.starts_with('+') => Kind::Text,
            Ok(_) => Kind::Whole,
            Err(_) if is_digits || (self.decimal.is_none() && cell.contains([',', '.'])) => Kind::Text,
            Err(_) if self.real(cell).is_some() => Kind::Real,
            Err(_) if is_gap(cell) => Kind::Whole,
            Err(_) => Kind::Text,
        }
    }

    fn real(&self, cell: &str) -> Option<f64> {
        self.decimal.unwrap_or(Decimal::Point).parse(cell)
    }

    fn arrays(&self, block: &Block, kinds: &[Kind]) -> Result<Vec<ArrayRef>> {
        // For each column: its cells end to end, and where each ends.
        let mut columns = vec![(String::new(), vec![0]); kinds.len()];
        self.for_each(block, |_, record| {
            for (((text, ends), kind), (field, cell)) in
                columns.iter_mut().zip(kinds).zip(record.fields().zip(record.cells()))
            {
                text.push_str(if *kind == Kind::Text { field } else { cell });
                ends.push(text.len());
            }
            Ok(())
        })?;
        let array = |((text, ends), kind): (&(String, Vec<usize>), &Kind)| -> ArrayRef {
            let cells = ends.windows(2).map(|ends| &text[ends[0]..ends[1]]);
            match kind {
                Kind::Whole => Arc::new(cells.map(|cell| cell.parse().ok()).collect::<Int64Array>()),
                Kind::Real => Arc::new(cells.map(|cell| self.real(cell)).collect::<Float64Array>()),
                Kind::Text => Arc::new(cells.map(|cell| (!cell.is_empty()).then_some(cell)).collect::<StringArray>()),
            }
        };
        Ok(columns.iter().zip(kinds).map(array).collect())
    }
}
