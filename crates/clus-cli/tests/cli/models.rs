//! Saved models. The files in `tests/models` are never rewritten: every later version must load them.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::clus_in;

#[derive(Deserialize)]
pub struct Fixture {
    pub name: String,
    /// What made it from `fitted.csv`.
    command: String,
    /// What it gives the rows of `new.csv`.
    labels: Value,
}

impl Fixture {
    pub fn all() -> Vec<Self> {
        serde_json::from_value(read("index")).unwrap()
    }
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models")
}

pub fn read(name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder().join(format!("{name}.json"))).unwrap()).unwrap()
}

#[test]
fn every_kept_model_gives_its_labels() {
    for Fixture { name, labels, .. } in Fixture::all() {
        assert_eq!(clus_in(&folder(), &format!("predict {name}.json new.csv --json"), "").json()["labels"], labels);
    }
}

#[test]
fn a_model_saved_now_gives_its_rows_the_labels_of_the_fit() {
    let (scratch, rows) = (tempfile::tempdir().unwrap(), fs::read(folder().join("fitted.csv")).unwrap());
    for Fixture { command, .. } in Fixture::all() {
        let [fitted, predicted] = [&format!("{command} --save model.json"), "predict model.json"]
            .map(|command| clus_in(scratch.path(), &format!("{command} - --json"), &rows).json()["labels"].take());
        assert_eq!(fitted, predicted, "{command}");
    }
}

#[test]
fn every_kind_of_model_and_of_stored_rows_is_kept() {
    let scratch = tempfile::tempdir().unwrap();
    let kept: String = Fixture::all().iter().map(|fixture| read(&fixture.name).to_string()).collect();
    for model in [json!({"?": 0}), json!({"dbscan": {"rows": {"?": 0}}})] {
        // The refusal of an unknown kind lists the known ones.
        fs::write(scratch.path().join("model.json"), json!({"model": model}).to_string()).unwrap();
        let refusal = clus_in(scratch.path(), "predict model.json -", "").err;
        for kind in refusal.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2) {
            assert!(kept.contains(&format!("{{\"{kind}\":{{")), "add a saved model with {kind} to tests/models");
        }
    }
}
