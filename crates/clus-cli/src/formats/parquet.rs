//! Parquet, through Arrow's batches of rows.

use std::fmt;
use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ArrowWriter};
use parquet::basic::Compression;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;

use super::numpy::{push_real, push_whole};
use super::{Heading, LONGEST_ROW, Origin, Spool, check_width, push_cell};
use crate::output::Output;

/// The rows in one batch.
pub const BATCH: usize = 1024;
/// A row group is written once it holds this many bytes, which bounds the memory.
const GROUP_BYTES: usize = 64 << 20;

/// A Parquet file that can be read again, to copy its columns with their types.
pub struct Source {
    file: File,
    pub schema: SchemaRef,
}

impl Source {
    pub fn batches(&self) -> Result<ParquetRecordBatchReader> {
        self.read(ArrowReaderOptions::new())
    }

    fn read(&self, options: ArrowReaderOptions) -> Result<ParquetRecordBatchReader> {
        let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(self.file.try_clone()?, options)?;
        Ok(builder.with_batch_size(BATCH).build()?)
    }

    /// Whether a column holds measurements, and not strings of digits, categories, dates or pandas' index.
    pub fn is_numeric(&self, column: usize) -> bool {
        let field = self.schema.field(column);
        field.data_type().is_numeric() && !field.name().starts_with("__index_level_")
    }
}

pub(super) fn convert(file: File, spool: &mut Spool) -> Result<Origin> {
    super::footer::check_nesting(&file)?;
    let reader = ParquetRecordBatchReaderBuilder::try_new(file.try_clone()?)?;
    let source = Source { file, schema: reader.schema().clone() };
    ensure!(!source.schema.fields().is_empty(), "it has no columns");
    check_width(source.schema.fields().len() as u64)?;
    let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let is_known =
        |chunk: &ColumnChunkMetaData| !matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO);
    ensure!(chunks.clone().all(is_known), "clus reads neither Brotli nor LZO; save it with Snappy or Zstandard");
    spool.admit(chunks.map(declared_size).fold(0, u64::saturating_add))?;

    // A view takes no memory when a long string repeats, so the limit is met before the memory is spent.
    let as_views = ArrowReaderOptions::new()
        .with_arrow_string_type(Some(ArrowStringType::Utf8View))
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let mut line = Vec::new();
    for batch in source.read(as_views)? {
        let batch = batch?;
        let columns = batch.columns().iter().map(in_utc).collect::<Result<Vec<_>>>()?;
        let printers = columns.iter().zip(source.schema.fields()).map(|(column, field)| {
            printer(column).with_context(|| format!("the column {:?} has a type that clus cannot read", field.name()))
        });
        let printers = printers.collect::<Result<Vec<_>>>()?;
        for row in 0..batch.num_rows() {
            for (column, print) in columns.iter().zip(&printers) {
                if column.is_valid(row) {
                    print(&mut line, row)?;
                }
                line.push(b',');
            }
            spool.end_row(&mut line)?;
        }
    }
    Ok(Origin::Parquet(source))
}

/// The least that a chunk takes, as text or in memory. All the values of a list are in memory at once.
fn declared_size(chunk: &ColumnChunkMetaData) -> u64 {
    let column = chunk.column_descr();
    let each = column.type_length().max(if column.max_rep_level() > 0 { 16 } else { 1 });
    chunk.num_values().saturating_mul(each.into()).max(chunk.uncompressed_size()).unsigned_abs()
}

/// Printing a moment in a named time zone would need the database of zones.
fn in_utc(column: &ArrayRef) -> Result<ArrayRef> {
    Ok(match column.data_type() {
        DataType::Timestamp(unit, Some(_)) => {
            let data = column.to_data().into_builder().data_type(DataType::Timestamp(*unit, Some("+00:00".into())));
            arrow_array::make_array(data.build()?)
        }
        _ => column.clone(),
    })
}

type Printer<'a> = Box<dyn Fn(&mut Vec<u8>, usize) -> Result<()> + 'a>;

/// The text of a cell, which refuses to outgrow the room that is left in its row.
struct Cell {
    text: String,
    room: usize,
}

impl fmt::Write for Cell {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.room = self.room.saturating_sub(piece.len());
        if self.room == 0 { Err(fmt::Error) } else { self.text.write_str(piece) }
    }
}

/// The commonest types bypass Arrow's formatter, which is slower.
fn printer(column: &ArrayRef) -> Result<Printer<'_>> {
    fn each<'a, T>(values: &'a [T], push: fn(&mut Vec<u8>, &T)) -> Printer<'a> {
        Box::new(move |line, row| {
            push(line, &values[row]);
            Ok(())
        })
    }
    Ok(match column.data_type() {
        DataType::Float64 => each(column.as_primitive::<Float64Type>().values(), push_real),
        DataType::Float32 => each(column.as_primitive::<Float32Type>().values(), push_real),
        DataType::Int64 => each(column.as_primitive::<Int64Type>().values(), push_whole),
        DataType::Int32 => each(column.as_primitive::<Int32Type>().values(), push_whole),
        _ => {
            let formatter = ArrayFormatter::try_new(column, &FormatOptions::new())?;
            Box::new(move |line, row| {
                let mut cell = Cell { text: String::new(), room: (LONGEST_ROW as usize).saturating_sub(line.len()) };
                let written = formatter.value(row).write(&mut cell);
                ensure!(cell.room > 0, "a row is longer than the limit of {} MB", LONGEST_ROW / 1_000_000);
                push_cell(line, &cell.text);
                Ok(written?)
            })
        }
    })
}

impl Heading {
    pub fn field(&self) -> Field {
        Field::new(&self.name, if self.is_whole { DataType::Int64 } else { DataType::Float64 }, true)
    }

    pub fn array(&self, values: impl Iterator<Item = f64>) -> ArrayRef {
        let values = values.map(|value| Some(value).filter(|value| !value.is_nan()));
        match self.is_whole {
            true => Arc::new(values.map(|value| value.map(|value| value as i64)).collect::<Int64Array>()),
            false => Arc::new(values.collect::<Float64Array>()),
        }
    }
}

/// Writes batches of rows, each given as its columns.
pub fn write(output: &Output, schema: Schema, batches: impl IntoIterator<Item = Result<Vec<ArrayRef>>>) -> Result<()> {
    let schema = Arc::new(schema);
    output.write_binary(|out| {
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(out, schema.clone(), Some(properties))?;
        for columns in batches {
            writer.write(&RecordBatch::try_new(schema.clone(), columns?)?)?;
            if writer.in_progress_size() > GROUP_BYTES {
                writer.flush()?;
            }
        }
        writer.close()?;
        Ok(())
    })
}

/// Writes a table of numbers from pieces that hold whole rows.
pub fn write_numbers(
    output: &Output,
    headings: &[Heading],
    pieces: impl IntoIterator<Item = Result<Vec<f64>>>,
) -> Result<()> {
    let columns = |values: Vec<f64>| {
        let column = |at| values.iter().copied().skip(at).step_by(headings.len());
        headings.iter().enumerate().map(|(at, heading)| heading.array(column(at))).collect()
    };
    let schema = Schema::new(headings.iter().map(Heading::field).collect::<Vec<_>>());
    write(output, schema, pieces.into_iter().map(|piece| piece.map(columns)))
}
