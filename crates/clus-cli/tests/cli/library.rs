//! The library's saved forms that no model file of the command holds. They are kept in `tests/models/library`.

use anyhow::Result;
use clus::density::{Extraction, Hdbscan, HdbscanFit, Optics, OpticsFit, Steep};
use clus::grid::{Bounds, Clique, CliqueFit, Query, Sting, StingModel};
use clus::hier::{Agglomerative, Dendrogram, Linkage};
use clus::metric::MetricPoints;
use clus::partition::{KMeans, KMeansModel, KMedians, KMediansModel};
use clus::prelude::*;
use serde_json::{Value, from_value, json, to_value};

use crate::models::read;

pub struct Form {
    pub name: &'static str,
    save: fn() -> Result<Value>,
    /// Loads the value, uses it as a program might, and gives labels.
    pub load: fn(Value) -> Result<Labels>,
}

fn points() -> Points<'static, f64> {
    let rows = [[0.0, 1.0], [1.0, 0.0], [1.0, 1.5], [0.5, 0.5], [9.0, 8.0], [8.0, 9.0], [9.5, 9.0], [8.5, 8.5]];
    Points::from_vec(rows.concat(), 2).unwrap()
}

fn items() -> Result<MetricPoints<'static>> {
    Ok(MetricPoints::new(points(), Metric::Euclidean)?)
}

pub const FORMS: [Form; 9] = [
    Form {
        name: "dendrogram",
        save: || Ok(to_value(Agglomerative::new(Linkage::Ward).fit(&items()?)?)?),
        load: |saved| {
            let tree: Dendrogram = from_value(saved)?;
            tree.to_newick(&vec!["leaf"; tree.leaves().len()])?;
            tree.cut_inconsistency(1.0, 2)?;
            tree.cophenetic().correlation(&items()?, &Control::new())?;
            Ok(tree.cut_count(2)?)
        },
    },
    Form {
        name: "optics",
        save: || Ok(to_value(Optics::new(3).max_eps(5.0).fit(&items()?)?)?),
        load: |saved| {
            let fit: OpticsFit = from_value(saved)?;
            fit.steep_clusters(Steep::default())?;
            Ok(fit.cut(2.0)?)
        },
    },
    Form {
        name: "hdbscan",
        save: || Ok(to_value(Hdbscan::new(3).fit(&items()?)?)?),
        load: |saved| {
            let fit: HdbscanFit = from_value(saved)?;
            fit.hierarchy.cut(2.0, 2)?;
            fit.hierarchy.extract(Extraction::new(2))?;
            Ok(fit.model.predict(&items()?.queries(&points())?)?)
        },
    },
    Form {
        name: "clique",
        save: || Ok(to_value(Clique::new().intervals(3).min_points(2).fit(&points())?)?),
        load: |saved| {
            let fit: CliqueFit = from_value(saved)?;
            for (number, cluster) in fit.model.clusters().enumerate() {
                cluster.region.boxes(&Control::new())?;
                drop((fit.labels_in(cluster.subspace), fit.members(number)));
            }
            Ok(fit.model.predict(&points())?)
        },
    },
    Form {
        name: "sting",
        save: || Ok(to_value(Sting::new().depth(2).fit_attributes(&points(), Some(&points()), &Control::new())?)?),
        load: |saved| {
            let (mut model, control): (StingModel, _) = (from_value(saved)?, Control::new());
            for (exact, level) in [(true, 1), (false, 2)] {
                let query = Query::new().between(1, 0.5, 9.0).share(0.5).exact(exact).level(level);
                model.query(&query, &control)?.labels()?;
            }
            model.regions(&control)?.iter().for_each(|region| drop(region.summaries()));
            model.add(&points(), Some(&points()), &control)?;
            Ok(model.predict(&points())?)
        },
    },
    Form {
        name: "bounds",
        save: || Ok(to_value(Bounds::of(&points()))?),
        load: |saved| Ok(Clique::new().intervals(3).bounds(from_value(saved)?).fit(&points())?.labels),
    },
    Form {
        name: "kmeans-f32",
        save: || Ok(to_value(KMeans::new(2).fit(&points().scaled::<f32>(1.0)?)?.model)?),
        load: |saved| Ok(from_value::<KMeansModel<f32>>(saved)?.predict(&points().scaled(1.0)?)?),
    },
    Form {
        name: "kmedians-f32",
        save: || Ok(to_value(KMedians::new(2).fit(&points().scaled::<f32>(1.0)?)?.model)?),
        load: |saved| Ok(from_value::<KMediansModel<f32>>(saved)?.predict(&points().scaled(1.0)?)?),
    },
    Form {
        name: "weighted-f32",
        save: || {
            let metric = Metric::Manhattan.weighted(vec![1.0, 2.0]);
            Ok(to_value(MetricPoints::new(points().scaled::<f32>(1.0)?, metric)?)?)
        },
        load: |saved| Ok(Hdbscan::new(3).fit(&from_value::<MetricPoints>(saved)?)?.labels),
    },
];

#[test]
fn every_kept_form_gives_its_labels_and_so_does_one_saved_now() {
    for Form { name, save, load } in FORMS {
        let mut kept = read(&format!("library/{name}"));
        for saved in [kept["saved"].take(), save().unwrap()] {
            assert_eq!(json!(load(saved).unwrap()), kept["labels"], "{name}");
        }
    }
}
