//! NumPy's .npy: arrays of one or two axes in, and arrays of results out.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use anyhow::{Result, bail, ensure};
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, TypeChar, WriteOptions, WriterBuilder};

use super::{Origin, Spool, check_width, push_cell};
use crate::output::Output;

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
const OTHER_TYPE: &str =
    "it must hold integers, float32, float64, booleans or strings; save records and objects as Parquet or CSV";

pub(super) fn convert(file: File, spool: &mut Spool) -> Result<Origin> {
    let size = file.metadata()?.len();
    check_header(&file)?;
    let array = NpyFile::new(BufReader::new(file))?;
    let (rows, width) = match *array.shape() {
        [rows] => (rows, 1),
        [rows, width] => (rows, width),
        ref shape => bail!("it must have one or two axes, but has the shape {shape:?}"),
    };
    ensure!(rows > 0 && width > 0, "it is empty");
    let DType::Plain(kind) = array.dtype() else { bail!(OTHER_TYPE) };
    let needed = [rows, width].into_iter().try_fold(kind.size_field().max(1), u64::checked_mul);
    ensure!(needed.is_some_and(|needed| needed <= size), "it is too short for {rows} rows of {width} values");
    check_width(width)?;

    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => copy::<f64>(array, spool, push_real),
        (TypeChar::Float, 4) => copy::<f32>(array, spool, push_real),
        (TypeChar::Int, 8) => copy::<i64>(array, spool, push_whole),
        (TypeChar::Int, 4) => copy::<i32>(array, spool, push_whole),
        (TypeChar::Int, 2) => copy::<i16>(array, spool, push_whole),
        (TypeChar::Int, 1) => copy::<i8>(array, spool, push_whole),
        (TypeChar::Uint, 8) => copy::<u64>(array, spool, push_whole),
        (TypeChar::Uint, 4) => copy::<u32>(array, spool, push_whole),
        (TypeChar::Uint, 2) => copy::<u16>(array, spool, push_whole),
        (TypeChar::Uint, 1) => copy::<u8>(array, spool, push_whole),
        (TypeChar::Bool, _) => copy::<bool>(array, spool, |row, &truth| row.push(b'0' + u8::from(truth))),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => copy::<String>(array, spool, |row, text| push_cell(row, text)),
        _ => bail!(OTHER_TYPE),
    }?;
    Ok(Origin::Array { width: width as usize })
}

/// Keeps a long or nested header from the parser. That of a plain array opens two brackets: its own and its shape's.
fn check_header(mut file: &File) -> Result<()> {
    let mut start = Vec::new();
    file.take(12 + LONGEST_HEADER as u64).read_to_end(&mut start)?;
    let header = match start.get(6..).unwrap_or_default() {
        [1, _, a, b, rest @ ..] => rest.get(..u16::from_le_bytes([*a, *b]).into()),
        [_, _, a, b, c, d, rest @ ..] => rest.get(..u32::from_le_bytes([*a, *b, *c, *d]) as usize),
        _ => None,
    };
    let Some(header) = header else { bail!("its header is cut short, or longer than {LONGEST_HEADER} bytes") };
    ensure!(header.iter().filter(|byte| b"([{".contains(byte)).count() <= 2, OTHER_TYPE);
    Ok(file.rewind()?)
}

fn copy<T: Deserialize>(array: NpyFile<BufReader<File>>, spool: &mut Spool, push: fn(&mut Vec<u8>, &T)) -> Result<()> {
    let second = |axes: &[u64]| axes.get(1).map_or(1, |&length| length as usize);
    let (rows, width) = (array.shape()[0] as usize, second(array.shape()));
    let (down, across) = (array.strides()[0] as usize, second(array.strides()));
    let (values, mut line) = (array.into_vec::<T>()?, Vec::new());
    for row in 0..rows {
        for column in 0..width {
            push(&mut line, &values[row * down + column * across]);
            line.push(b',');
        }
        spool.end_row(&mut line)?;
    }
    Ok(())
}

pub(super) fn push_real<T: zmij::Float + Copy>(row: &mut Vec<u8>, value: &T) {
    row.extend_from_slice(zmij::Buffer::new().format(*value).as_bytes());
}

pub(super) fn push_whole<T: itoa::Integer + Copy>(row: &mut Vec<u8>, value: &T) {
    row.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes());
}

/// Writes an array from pieces that hold its values row by row.
pub fn write<T: AutoSerialize>(
    output: &Output,
    shape: &[usize],
    pieces: impl IntoIterator<Item = Result<Vec<T>>>,
) -> Result<()> {
    let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
    output.write_binary(|out| {
        let mut array = WriteOptions::<T>::new().default_dtype().shape(&shape).writer(&mut *out).begin_nd()?;
        for piece in pieces {
            array.extend(piece?)?;
        }
        Ok(array.finish()?)
    })
}
