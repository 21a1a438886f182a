//! `clus dist`, and through it every kind of `--metric`.

use std::fs;

use crate::{clus, clus_in};

const CORNERS: &str = "name,x,y\na,0,0\ngap,,1\nb,3,4\nc,6,8\n";

#[track_caller]
fn assert_first_row(options: &str, table: &str, expected: &[f64]) {
    let row = clus(&format!("dist - --json {options}"), table).json()["distances"][0].clone();
    let found: Vec<f64> = serde_json::from_value(row).unwrap();
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(agree, "{options}: {found:?}");
}

#[test]
fn the_matrix_names_its_rows_and_reads_back_as_precomputed() {
    let done = clus("dist -", CORNERS);
    assert_eq!(done.text(), "row,to_1,to_3,to_4\n1,0,5,10\n3,5,0,5\n4,10,5,0\n");
    assert_first_row("--metric precomputed", done.text(), &[0.0, 5.0, 10.0]);
    assert_first_row("--metric precomputed", ",a,b\na,0,2.5\nb,2.5,0\n", &[0.0, 2.5]);
    assert_eq!(clus("dist -", "x;y\n0;0\n1,5;2\n").text(), "row;to_1;to_2\n1;0;2,5\n2;2,5;0\n");
}

#[test]
fn each_kind_of_metric_reads_its_own_columns() {
    assert_first_row("--metric Manhattan", CORNERS, &[0.0, 7.0, 14.0]);
    assert_first_row("--metric minkowski --p 3", CORNERS, &[0.0, 91_f64.cbrt(), 728_f64.cbrt()]);
    let places = "people,Longitude,Latitude\n5,0,0\n9,120,0\n2,170,90\n";
    assert_first_row("--metric haversine", places, &[0.0, 120_f64.to_radians(), 90_f64.to_radians()]);
    assert_first_row("--metric levenshtein", "word,n\nkitten,4\n,5\nsitting,8\nnone,9\n", &[0.0, 3.0, 5.0]);
    assert_first_row("--metric hamming", "code\nACGT\nACCA\n", &[0.0, 2.0]);
    assert_first_row("--metric gower", "id,x,colour\n7,0,red\n3,NA,\n9,5,blue\n4,10,\n", &[0.0, 0.75, 1.0]);
}

#[test]
fn new_rows_are_measured_with_the_fitted_scale() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.csv"), "x,kind\n0,a\n8,b\n").unwrap();
    let measure = |options: &str| clus_in(folder.path(), &format!("dist old.csv --from - {options}"), "kind,x\nb,4\n");
    assert_eq!(measure("--scale").text(), "row,to_1,to_2\n1,1,1\n");
    assert_eq!(measure("--metric gower --to 2").text(), "row,to_2\n1,0.25\n");
    assert_eq!(measure("--metric levenshtein --to 2,1").text(), "row,to_2,to_1\n1,0,1\n");
    assert_first_row("--to 4", CORNERS, &[10.0]);
}

#[test]
fn an_undefined_distance_names_its_cause() {
    let cases: [(&str, &str, &[&str]); 9] = [
        ("--metric cosine", "x,y\n,1\n1,2\n0,0\n", &["line 4"]),
        ("--metric haversine", "a,b\n10,20\n120,5\n", &["line 3", "latitude 120"]),
        ("--metric hamming", "code\nACGT\nACG\n", &["line 3", "levenshtein"]),
        ("--metric levenshtein", "a,b\nx,y\nz,w\n", &["--columns"]),
        ("--metric precomputed", "a,b\n0,1\n1,0\n2,2\n", &["square"]),
        ("--metric gower --scale", CORNERS, &["--scale"]),
        ("--metric nearness", CORNERS, &["nearness", "canberra"]),
        ("--p 3", CORNERS, &["minkowski"]),
        ("--to 2", CORNERS, &["row 2"]),
    ];
    for (options, table, causes) in cases {
        clus(&format!("dist - {options}"), table).is_refused_with(causes);
    }
}
