use clus_core::generator;
use clus_grid::{Clique, CliqueFit, Control, Fit, Predict, Query, Sting, StingModel};
use serde_json::{Value, from_value, json, to_value};

use crate::sample;

/// Copies of a saved value, each with one number or list spoilt.
fn damaged(saved: &Value) -> Vec<Value> {
    let with = |place: &dyn Fn(&mut Value) -> &mut Value, part: &Value| {
        let replaced = |spoilt| {
            let mut copy = saved.clone();
            *place(&mut copy) = spoilt;
            copy
        };
        damaged(part).into_iter().map(replaced).collect::<Vec<_>>()
    };
    match saved {
        Value::Object(fields) => fields.iter().flat_map(|(name, part)| with(&|it| &mut it[name], part)).collect(),
        Value::Array(items) if !items.is_empty() => [with(&|it| &mut it[0], &items[0]), vec![json!([])]].concat(),
        _ => vec![json!(0), json!(99), json!(-1), json!(u64::MAX)],
    }
}

#[test]
fn models_load_as_they_were_and_damage_never_panics() {
    let (points, control) = (sample(&mut generator(0, 0), 40, 2, 16), Control::new());
    let fit = Clique::new().min_points(3).fit(&points).unwrap();
    let saved = to_value(&fit).unwrap();
    assert_eq!(from_value::<CliqueFit>(saved.clone()).unwrap(), fit);
    for fit in damaged(&saved).into_iter().flat_map(from_value::<CliqueFit>) {
        fit.model.predict(&points).unwrap();
        fit.model
            .clusters()
            .for_each(|cluster| drop((cluster.region.boxes(&control), fit.labels_in(cluster.subspace))));
    }

    let model = Sting::new().depth(3).fit_attributes(&points, Some(&points), &control).unwrap();
    let (saved, query) = (to_value(&model).unwrap(), Query::new().between(1, 2.0, 9.0).share(0.5).level(2));
    assert_eq!(from_value::<StingModel>(saved.clone()).unwrap().query(&query, &control), model.query(&query, &control));
    for mut model in damaged(&saved).into_iter().flat_map(from_value::<StingModel>) {
        let _ = model.query(&query, &control).map(|answer| answer.labels());
        let _ = (model.predict(&points), model.add(&points, Some(&points), &control));
    }
}
