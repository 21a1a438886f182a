//! The kept models, spoilt and then used.

use std::fs;
use std::panic::catch_unwind;

use serde_json::Value;

use super::mutation::{pick, spoil_json};
use super::{Case, fuzz};
use crate::library::FORMS;
use crate::models::{Fixture, folder, read};

pub fn prediction(model: &Value) -> Case {
    let mut case =
        Case::new("predict model data --json --plot figure.svg", fs::read(folder().join("new.csv")).unwrap());
    case.files.push(("model", model.to_string().into()));
    case
}

#[test]
fn model_files() {
    let models: Vec<_> = Fixture::all().iter().map(|fixture| read(&fixture.name)).collect();
    fuzz(400, |random| {
        let mut model = pick(&models, random).clone();
        spoil_json(&mut model, random);
        prediction(&model).fault()
    });
}

#[test]
fn library_forms() {
    let forms = FORMS.map(|form| (read(&format!("library/{}", form.name))["saved"].take(), form));
    fuzz(4000, |random| {
        let (saved, form) = pick(&forms, random);
        let mut saved = saved.clone();
        spoil_json(&mut saved, random);
        catch_unwind(|| (form.load)(saved.clone())).err().map(|_| format!("{} panics on {saved}", form.name))
    });
}
