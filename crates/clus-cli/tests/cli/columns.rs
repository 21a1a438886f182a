//! Which columns are used.

use serde_json::json;

use crate::{PENGUINS, SIZES, clus};

#[test]
fn text_ids_row_numbers_and_old_clusters_are_carried() {
    let rows: String = (0..6).map(|row| format!("{row},{0},{0},a{row},{0},{0},1\n", row * row + 7)).collect();
    let done = clus("kmeans - -k 2 --json", format!("n,user_id,CustomerID,code,humid,width,cluster\n{rows}"));
    assert_eq!(done.json()["columns"], json!(["humid", "width"]));
}

#[test]
fn columns_are_found_by_name_in_any_case_or_by_number() {
    let columns = |options: &str| clus(&format!("kmeans - -k 2 --json {options}"), SIZES).json()["columns"].clone();
    assert_eq!(columns("--columns H,w,h"), json!(["h", "w"]));
    assert_eq!(columns("--columns 3"), json!(["h"]));
    assert_eq!(columns("--ignore W"), json!(["h"]));
}

#[test]
fn a_bad_choice_of_columns_is_refused() {
    clus("kmeans - -k 2 --columns w,depth", SIZES).is_refused_with(&["depth", "name, w, h"]);
    clus("kmeans - -k 2 --columns name", SIZES).is_refused_with(&["Ann", "line 2"]);
    clus("kmeans - -k 2 --ignore w,h", SIZES).is_refused_with(&["--columns"]);
    clus("kmeans - -k 2 --columns w", SIZES.replacen('h', "w", 1)).is_refused_with(&["2 and 3"]);
}

#[test]
fn a_dominating_column_is_named_until_it_is_scaled() {
    let advice = |done: crate::Done| done.err.lines().find(|line| line.contains("--scale")).map(str::to_owned);
    assert!(advice(clus("kmeans - -k 3", PENGUINS)).unwrap().contains("of body_mass_g dwarfs"));
    assert_eq!(advice(clus("kmeans - -k 3 --scale", PENGUINS)), None);
    assert_eq!(advice(clus("kmeans - -k 2", "x,y,same\n1,2,0\n5,9,0\n7,3,0\n")), None);
}

#[test]
fn scaling_gives_each_column_unit_variance_at_any_magnitude() {
    let done = clus("kmeans - -k 1 --scale --json", "a,b,same\n1e300,1e-300,4\n-1e300,5e-300,4\n3e299,2e-300,4\n");
    assert!((done.json()["inertia"].as_f64().unwrap() - 6.0).abs() < 1e-9);
}
