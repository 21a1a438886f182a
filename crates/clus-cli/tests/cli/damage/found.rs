//! What fuzzing has found, and the refusal that each input now gets.

use serde_json::json;

use super::Case;
use super::models::prediction;
use crate::models::read;
use crate::{SIZES, long_table};

#[test]
fn a_huge_label_makes_no_table_of_sizes() {
    let mut model = read("dbscan");
    model["model"]["dbscan"]["model"]["cores"] = json!(vec![i32::MAX; 12]);
    prediction(&model).run().is_refused_with(&["more clusters than items"]);
}

#[test]
fn a_deep_or_endless_model_is_refused() {
    let start = r#"{"model":{"dbscan":{"rows":{"numbers":{"metric":{"metric":"#;
    let deep = start.to_owned() + &r#"{"weighted":{"metric":"#.repeat(100_000);
    Case::new("predict data -", deep).run().is_refused_with(&["recursion limit"]);
    Case::new("predict /dev/zero -", "").run().is_refused_with(&["is not a clus model"]);
}

#[test]
fn repeats_and_strings_past_their_limits_are_refused() {
    for command in ["kmeans", "kmeans --mini-batch=4", "kmedians", "kmedoids", "gmm", "spectral"] {
        let case = Case::new(&format!("{command} data -k 2 --restarts 1000001"), SIZES);
        case.run().is_refused_with(&["at most 1000000"]);
    }
    let texts = format!("word\n{}\n{}\n", "a".repeat(100_001), "b".repeat(100_001));
    Case::new("dist data --metric levenshtein", texts).run().is_refused_with(&["at most 100000 characters"]);
}

#[test]
fn a_cap_on_the_address_space_counts_as_a_lack_of_memory() {
    let case = Case::new("whispers data --neighbors 2500", long_table("a"));
    case.run().is_refused_with(&["GB of memory"]);
}

#[test]
fn sting_describes_cells_of_many_columns() {
    let row = |value: &str| vec![value; 40_000].join(",") + "\n";
    assert_eq!(Case::new("sting data", row("1") + &row("2")).run().labels(), ["0", "1"]);
}
