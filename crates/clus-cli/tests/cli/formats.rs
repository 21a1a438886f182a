//! Parquet, NumPy, Excel and gzip. The samples hold the table `SIZES`, with awkward names.

use std::fs::{self, File};
use std::io::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, DictionaryArray, RecordBatch, StringArray};
use flate2::Compression;
use flate2::write::GzEncoder;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::{SIZES, clus, clus_in, long_table};

pub const PARQUET: &[u8] = include_bytes!("../data/sizes.parquet");
pub const EXCEL: &[u8] = include_bytes!("../data/sizes.xlsx");
pub const ARRAY: &[u8] = include_bytes!("../data/sizes.npy");
const RESULT: &str = "kmeans - -k 2 --json";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn array(kind: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// The file that a command writes.
fn written(arguments: &str, name: &str, input: impl AsRef<[u8]>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(clus_in(folder.path(), &format!("{arguments} -o {name}"), input).text(), "");
    fs::read(folder.path().join(name)).unwrap()
}

fn batch(bytes: &[u8]) -> RecordBatch {
    let mut file: File = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap().next().unwrap().unwrap()
}

#[test]
fn every_format_gives_the_clean_result_from_a_file_or_a_pipe() {
    let (clean, folder) = (clus(RESULT, SIZES).json(), tempfile::tempdir().unwrap());
    for bytes in [SIZES.as_bytes(), PARQUET, EXCEL, ARRAY].into_iter().flat_map(|it| [it.to_vec(), gzip(it)]) {
        fs::write(folder.path().join("data"), &bytes).unwrap();
        for mut found in [clus(RESULT, &bytes).json(), clus_in(folder.path(), "kmeans data -k 2 --json", "").json()] {
            found["columns"] = clean["columns"].clone();
            assert_eq!(found, clean);
        }
    }
}

#[test]
fn text_is_carried_through_and_never_becomes_a_formula() {
    for (input, date) in [(PARQUET, ",007,2024-05-31T10:00:00Z,"), (EXCEL, ",2024-05-31,")] {
        let done = clus("kmeans - -k 2", input);
        for part in ["\n'=1+1,1.5,", "\n'@Bo,", "\n\" Cy, \"\"C\"\" \",", "\n-2,", "\n\"Ed\nEdd\",", "\n,40", date] {
            assert!(done.text().contains(part), "{part:?} not in {}", done.text());
        }
        assert!(done.text().starts_with("'=name,w,h,"));
        assert!(written("kmeans - -k 2", "out.tsv", input).starts_with(b"'=name\tw\th\t"));
    }
}

#[test]
fn parquet_keeps_its_columns_and_their_types() {
    let (before, after) = (batch(PARQUET), batch(&written("kmeans - -k 2", "out.parquet", PARQUET)));
    assert_eq!(after.columns()[..5], *before.columns());
    let labels = after["cluster"].as_primitive::<Int64Type>().values();
    assert_eq!(serde_json::json!(labels[..]), clus(RESULT, SIZES).json()["labels"]);
}

#[test]
fn text_becomes_parquet_without_loss() {
    let table = batch(&written("kmeans - -k 2 --columns x", "out.parquet", "code,n,x\n007,1,1.5\n=8,NA,\n9,3,9.5\n"));
    assert_eq!(table["code"].as_string::<i32>(), &StringArray::from(vec!["007", "=8", "9"]));
    assert_eq!(Vec::from_iter(table["n"].as_primitive::<Int64Type>()), [Some(1), None, Some(3)]);
    assert!(table["cluster"].is_null(1));

    let long = long_table("a");
    let again = clus("kmeans - -k 2 --ignore cluster", written("kmeans - -k 2", "out.parquet", &long));
    assert_eq!(again.labels(), clus("kmeans - -k 2", &long).labels());
    assert!(again.text().lines().skip(1).all(|line| line.ends_with(",0,0") || line.ends_with(",1,1")));
}

#[test]
fn parquet_gets_distinct_names_and_every_digit() {
    let table = batch(&written("kmeans - -k 1 --columns x", "out.parquet", "a,a,a.1,x\n-99999999999999999999,1,2,3\n"));
    assert_eq!(table["a"].as_string::<i32>().value(0), "-99999999999999999999");
    assert_eq!(["a.2", "a.1"].map(|name| table[name].as_primitive::<Int64Type>().value(0)), [1, 2]);
}

#[test]
fn a_decimal_comma_in_text_does_not_rescale_the_numbers_of_a_sheet() {
    let marks = include_bytes!("../data/marks.xlsx");
    clus(RESULT, marks).is_refused_with(&["1,5", "decimal mark"]);
    clus("kmeans - -k 2 --decimal comma", marks).is_refused_with(&["--decimal comma", "thousands"]);
    assert_eq!(clus("kmeans - -k 2 --columns x --json", marks).json()["inertia"], 0.78125);
}

#[test]
fn results_are_written_as_arrays() {
    let read = |arguments, input| written(arguments, "out.npy", input);
    let labels = npyz::NpyFile::new(&read("kmeans - -k 2", SIZES)[..]).unwrap().into_vec::<i64>().unwrap();
    assert_eq!(serde_json::json!(labels), clus(RESULT, SIZES).json()["labels"]);
    let doubles = |arguments, input| {
        let bytes = read(arguments, input);
        let array = npyz::NpyFile::new(&bytes[..]).unwrap();
        (array.shape().to_vec(), array.into_vec::<f64>().unwrap())
    };
    assert_eq!(doubles("dist -", "x,y\n0,0\n3,4\n"), (vec![2, 2], vec![0.0, 5.0, 5.0, 0.0]));
    assert_eq!(doubles("neighbors - -k 1", "x,y\n0,0\n3,4\n"), (vec![2, 3], vec![1.0, 2.0, 5.0, 2.0, 1.0, 5.0]));
    assert!(doubles("kmeans - -k 1", "x,y\n0,0\n3,\n").1[1].is_nan());
    clus("kmeans - -k 2 -o out.xlsx", SIZES).is_refused_with(&["no .xlsx"]);
}

#[test]
fn a_sheet_is_chosen_by_name() {
    assert!(clus(RESULT, EXCEL).err.contains("Other"));
    assert_eq!(clus("kmeans - -k 1 --sheet other", EXCEL).text(), "x,cluster\n1.5,0\n2.5,0\n9.5,0\n");
    clus("kmeans - -k 1 --sheet June", EXCEL).is_refused_with(&["June", "Sizes"]);
}

#[test]
fn damaged_files_never_crash() {
    for whole in [PARQUET, EXCEL, ARRAY, &gzip(SIZES.as_bytes())] {
        for at in (8..whole.len()).step_by(whole.len() / 20) {
            clus(RESULT, &whole[..at]).is_refused_with(&["cannot read"]);
            let mut changed = whole.to_vec();
            changed[at] ^= 0xff;
            let done = clus(RESULT, changed);
            assert!(matches!(done.status, Some(0 | 1)) && !done.err.contains("panicked"), "{}", done.err);
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    clus(RESULT, array("<f8", "(1000000000000, 1000)", &[0; 64])).is_refused_with(&["too short"]);
    clus(RESULT, array("|u1", "(1, 200001)", &[0; 200_001])).is_refused_with(&["200000 columns"]);
    clus(RESULT, array("|O", "(2, 2)", &[0; 64])).is_refused_with(&["cannot read"]);
    clus(RESULT, array("<f8", "(2, 2, 2)", &[0; 64])).is_refused_with(&["two axes"]);
    clus(RESULT, "1,".repeat(200_001)).is_refused_with(&["200000 columns"]);

    // A schema of 100,000 groups, each inside the last.
    let footer =
        [&b"\x15\x02\x19\xfc\xa0\x8d\x06"[..], &b"\x35\x00\x18\x01g\x15\x02\x00".repeat(100_000), b"\0"].concat();
    let nested = [&b"PAR1"[..], &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    clus(RESULT, nested).is_refused_with(&["100 levels"]);

    let million = gzip(&vec![b'1'; 1_000_000]);
    clus(RESULT, million.repeat(70)).is_refused_with(&["line 1", "64 MB"]);
    clus(RESULT, million.repeat(600)).is_refused_with(&["512 MB"]);

    let long = "a".repeat(1_000_000);
    let words = Arc::new(StringArray::from(vec![&*long]));
    let column: ArrayRef = Arc::new(DictionaryArray::<Int32Type>::new(vec![0; 600].into(), words));
    let table = RecordBatch::try_from_iter([("text", column)]).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), None).unwrap();
    writer.write(&table).unwrap();
    clus(RESULT, writer.into_inner().unwrap()).is_refused_with(&["512 MB"]);
}

#[test]
fn silhouettes_keep_their_fractions_in_every_format() {
    let table = "x,cluster\n0,0\n2,0\n10,1\n12,1\n";
    let text = clus("score - --per-row", table);
    let expected = Vec::from_iter(text.labels().iter().map(|cell| cell.parse::<f64>().unwrap()));
    assert!((expected[0] - 9.0 / 11.0).abs() < 1e-12);
    let array = written("score - --per-row", "out.npy", table);
    assert_eq!(npyz::NpyFile::new(&array[..]).unwrap().into_vec::<f64>().unwrap(), expected);
    let typed = batch(&written("score - --per-row", "out.parquet", table));
    assert_eq!(
        typed["silhouette"].as_any().downcast_ref::<arrow_array::Float64Array>().unwrap().values(),
        &expected[..]
    );
}
