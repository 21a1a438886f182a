//! A sheet of an .xlsx workbook as CSV, with a line for each row. A formula gives the value that was saved with it.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use anyhow::{Context, Result, ensure};
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::{LONGEST_ROW, Origin, Spool, push_cell};
use crate::words::list;

/// The size of a sheet in Excel.
const ROWS: u32 = 1 << 20;
const COLUMNS: u32 = 1 << 14;

type Workbook<'a> = Xlsx<BufReader<&'a File>>;

pub fn convert(file: &File, wanted: Option<&str>, spool: &mut Spool) -> Result<Origin> {
    check_size(file, spool)?;
    let mut workbook = Xlsx::new(BufReader::new(file))?;
    let (name, others) = choose_sheet(&workbook, wanted)?;

    // The size that a sheet states is often wrong, so a first pass finds its columns.
    let (mut first, mut last) = (COLUMNS, 0);
    for_each_cell(&mut workbook, &name, |_, column, _| {
        (first, last) = (first.min(column), last.max(column));
        Ok(())
    })?;
    ensure!(first <= last, "the sheet {name:?} is empty; choose another with --sheet");

    let (mut line, mut current, mut filled) = (Vec::new(), 0, first);
    let mut end_line = |line: &mut Vec<u8>, filled: u32| {
        if line.is_empty() {
            return spool.write_all(b"\n");
        }
        line.extend((filled..=last).map(|_| b','));
        spool.end_row(line)
    };
    for_each_cell(&mut workbook, &name, |row, column, value| {
        while current < row {
            end_line(&mut line, filled)?;
            (current, filled) = (current + 1, first);
        }
        ensure!(row == current && column >= filled, "the cells of row {} are out of order", row + 1);
        line.extend((filled..column).map(|_| b','));
        push_value(&mut line, value)?;
        ensure!(
            line.len() as u64 <= LONGEST_ROW,
            "row {} is longer than the limit of {} MB",
            row + 1,
            LONGEST_ROW / 1_000_000
        );
        line.push(b',');
        filled = column + 1;
        Ok(())
    })?;
    end_line(&mut line, filled)?;
    Ok(Origin::Sheet { name, others })
}

/// The workbook's reader holds its strings in memory, and an archive may understate their size.
fn check_size(file: &File, spool: &Spool) -> Result<()> {
    let (mut archive, mut size) = (ZipArchive::new(BufReader::new(file))?, 0);
    for index in 0..archive.len() {
        size += io::copy(&mut archive.by_index(index)?.take(spool.limit - size + 1), &mut io::sink())?;
        spool.admit(size)?;
    }
    Ok(())
}

/// The sheet of the wanted name, or else the first that is shown; and the others that are shown.
fn choose_sheet(workbook: &Workbook, wanted: Option<&str>) -> Result<(String, Vec<String>)> {
    let sheets = || workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let shown = sheets().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let mut others: Vec<_> = shown.map(|sheet| sheet.name.clone()).collect();
    let name = match wanted {
        Some(wanted) => sheets()
            .map(|sheet| &sheet.name)
            .find(|name| name.to_lowercase() == wanted.to_lowercase())
            .with_context(|| format!("there is no sheet {wanted:?}; the sheets are {}", list(&others)))?,
        None => others.first().context("it has no sheet of cells")?,
    }
    .clone();
    others.retain(|other| *other != name);
    Ok((name, others))
}

fn for_each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(u32, u32, &DataRef) -> Result<()>,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        ensure!(row < ROWS && column < COLUMNS, "a cell lies outside the sheet");
        if *cell.get_value() != DataRef::Empty {
            visit(row, column, cell.get_value())?;
        }
    }
    Ok(())
}

fn push_value(line: &mut Vec<u8>, value: &DataRef) -> io::Result<()> {
    match value {
        DataRef::Int(number) => write!(line, "{number}")?,
        DataRef::Float(number) => write!(line, "{number}")?,
        DataRef::Bool(truth) => line.extend_from_slice(if *truth { b"TRUE" } else { b"FALSE" }),
        DataRef::SharedString(text) => push_cell(line, text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => push_cell(line, text),
        DataRef::DateTime(moment) => line.extend_from_slice(date_or_time(moment).as_bytes()),
        DataRef::Error(error) => write!(line, "{error}")?,
        DataRef::Empty => {}
    }
    Ok(())
}

fn date_or_time(moment: &ExcelDateTime) -> String {
    let clock = |hours: u64, minutes: u64, seconds: u64, millis: u64| match millis {
        0 => format!("{hours:02}:{minutes:02}:{seconds:02}"),
        _ => format!("{hours:02}:{minutes:02}:{seconds:02}.{millis:03}"),
    };
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let millis = (days.abs() * 86_400_000.0).round() as u64;
        let time = clock(millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000);
        return format!("{}{time}", if days < 0.0 { "-" } else { "" });
    }
    let (year, month, day, hours, minutes, seconds, millis) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match days.fract() {
        0.0 => date,
        _ => format!("{date} {}", clock(hours.into(), minutes.into(), seconds.into(), millis.into())),
    }
}
