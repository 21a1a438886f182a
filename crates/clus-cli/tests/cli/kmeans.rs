//! `clus kmeans` and `clus predict`.

use std::fs;

use crate::{PENGUINS, SIZES, clus, clus_in, long_table};

#[test]
fn penguins_are_labelled_and_the_saved_model_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let fit = clus_in(folder.path(), "kmeans - -k 3 --scale --ignore year --save model.json", PENGUINS);
    let labels = fit.labels();
    assert_eq!((labels.len(), labels.iter().filter(|label| label.is_empty()).count()), (344, 2));
    let gentoo = fit.text().lines().find(|line| line.starts_with("Gentoo")).unwrap().chars().last().unwrap();
    assert!(fit.text().lines().filter(|line| line.ends_with(gentoo)).all(|line| line.starts_with("Gentoo")));
    assert_eq!(clus_in(folder.path(), "predict model.json -", PENGUINS).text(), fit.text());

    // One row has no spread of its own, and its columns may come in any order.
    let first = "BODY_MASS_G,flipper_length_mm,bill_depth_mm,bill_length_mm\n3750,181,18.7,39.1\n";
    assert_eq!(clus_in(folder.path(), "predict model.json -", first).labels(), labels[..1]);
    clus_in(folder.path(), "predict model.json -", SIZES).is_refused_with(&["bill_length_mm"]);
}

#[test]
fn a_damaged_model_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    clus_in(folder.path(), "kmeans - -k 2 --scale --save model.json", SIZES).text();
    let model = fs::read_to_string(folder.path().join("model.json")).unwrap();
    let cases = [
        (model[..model.len() / 2].to_owned(), "damaged"),
        (model.replacen("\"format\":1", "\"format\":9", 1), "version 9"),
        (model.replace("[\"w\",\"h\"]", "[\"w\"]"), "one per column"),
        (model.replace("[\"w\",\"h\"]", "[\"w\",\"W\"]"), "twice"),
        (model.replace("\"deviation\":", "\"deviation\":-"), "deviation"),
    ];
    for (damaged, cause) in cases {
        fs::write(folder.path().join("model.json"), damaged).unwrap();
        clus_in(folder.path(), "predict model.json -", SIZES).is_refused_with(&[cause]);
    }
}

#[test]
fn a_weight_counts_as_repeated_rows() {
    let inertia = |options: &str, table: &str| {
        clus(&format!("kmeans - -k 1 --json {options}"), table).json()["inertia"].as_f64().unwrap()
    };
    for scale in ["", "--scale"] {
        let weighted = inertia(&format!("--weights n {scale}"), "x,n\n0,3\n4,1\n9,\n");
        assert!((weighted - inertia(scale, "x\n0\n0\n0\n4\n")).abs() < 1e-9);
    }
}

#[test]
fn an_error_about_a_row_names_its_line_past_gaps_and_blanks() {
    clus("kmeans - -k 1 --weights n", "x,n\nNA,1\n\n2,1\n3,-1\n").is_refused_with(&["line 5 has the weight -1"]);
}

#[test]
fn bad_parameters_are_refused() {
    clus("kmeans - -k 7", SIZES).is_refused_with(&["only 6 rows"]);
    clus("kmeans - -k 0", SIZES).is_refused_with(&["at least 1"]);
    clus("kmeans - -k 2 --threads 0", SIZES).is_refused_with(&["--threads"]);
    clus("kmeans absent.csv -k 2", "").is_refused_with(&["absent.csv"]);
}

#[test]
fn threads_change_nothing() {
    let run =
        |threads| clus(&format!("kmeans - -k 9 --restarts 2 --scale --json --threads {threads}"), long_table("a"));
    assert_eq!(run(1).json(), run(3).json());
}
