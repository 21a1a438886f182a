use std::cmp::Reverse;
use std::collections::BTreeSet;

use clus_core::generator;
use clus_grid::blocks::InMemory;
use clus_grid::{Bounds, Clique, CliqueFit, Control, Fit, Points, Predict, describe};
use rand::RngExt;

use crate::{Rows, bin, flood, holds, refuses, sample};

fn cube(dims: usize, top: u32) -> Bounds {
    Bounds::new(vec![(0.0, f64::from(top)); dims]).unwrap()
}

fn clusters(fit: &CliqueFit) -> Vec<(Vec<usize>, Rows)> {
    let listed = fit.model.clusters().enumerate();
    listed.map(|(number, cluster)| (cluster.dims.to_vec(), Rows::from_iter(fit.members(number)))).collect()
}

#[test]
fn it_finds_what_counting_every_subspace_finds() {
    for seed in 0..60 {
        let random = &mut generator(seed, 0);
        // The finest grids need several words to a key, and sorting in place of tables.
        let (dims, intervals) = (random.random_range(1..6), [1, 4, 8, 16, 1 << 20][seed as usize % 5]);
        let (rows, least) = if seed % 12 == 3 { (9000, 150) } else { (200, random.random_range(2..12)) };
        let points = sample(random, rows, dims, 16);
        let fit = Clique::new().intervals(intervals).min_points(least).bounds(cube(dims, 16)).fit(&points).unwrap();

        let mut wanted = BTreeSet::new();
        for mask in 1..1 << dims {
            let subspace: Vec<_> = (0..dims).filter(|dim| mask >> dim & 1 == 1).collect();
            let mut cells = bin(&points, &subspace, 16.0 / intervals as f64, intervals as u32);
            cells.retain(|_, rows| rows.len() as u64 >= least);
            wanted.extend(flood(cells).into_iter().map(|rows| (subspace.clone(), rows)));
        }
        let found = clusters(&fit);
        assert_eq!((found.len(), BTreeSet::from_iter(found.clone())), (wanted.len(), wanted), "seed {seed}");

        let rank = |(dims, rows): &(Vec<usize>, Rows)| (dims.len(), rows.len());
        for row in 0..rows {
            let best = found.iter().filter(|cluster| cluster.1.contains(&row)).map(rank).max();
            let own = fit.labels.cluster(row).map(|label| &found[label]).filter(|cluster| cluster.1.contains(&row));
            assert_eq!(own.map(rank), best);
        }
        assert!(!fit.labels.sizes().contains(&0));
        assert_eq!(fit.model.predict(&points).unwrap(), fit.labels);
    }
}

#[test]
fn the_full_space_may_have_any_number_of_columns() {
    // A walk of single steps, whose cells touch across every word of the key.
    let (random, mut at, mut values) = (&mut generator(1, 0), vec![8.0; 70], Vec::new());
    for _ in 0..500 {
        let dim = random.random_range(0..70);
        at[dim] = f64::clamp(at[dim] + [-1.0, 1.0, 1.0, -1.0, 2.0][random.random_range(0..5)], 0.0, 16.0);
        values.extend(&at);
    }
    let points = Points::from_vec(values, 70).unwrap();
    let fit = Clique::new().cell_width(1.0).min_points(1).subspaces(false).bounds(cube(70, 16)).fit(&points).unwrap();
    let wanted = flood(bin(&points, &Vec::from_iter(0..70), 1.0, 17));
    assert_eq!(fit.labels.members().into_iter().map(Rows::from_iter).collect::<BTreeSet<_>>(), wanted);
}

#[test]
fn boxes_cover_a_cluster_exactly_and_each_is_needed() {
    for seed in 0..30 {
        let (random, dims) = (&mut generator(seed, 0), seed as usize % 3 + 1);
        let points = sample(random, 2 * 8usize.pow(dims as u32), dims, 8);
        let fit = Clique::new().intervals(8).min_points(1).subspaces(false).bounds(cube(dims, 8)).fit(&points).unwrap();
        assert!(fit.model.clusters().is_sorted_by_key(|cluster| Reverse(cluster.region.size())));
        for (number, cluster) in fit.model.clusters().enumerate() {
            let boxes = cluster.region.boxes(&Control::new()).unwrap();
            let inside = |skipped: usize| {
                let kept = || boxes.iter().enumerate().filter(move |(place, _)| *place != skipped);
                let is_inside = |&row: &usize| kept().any(|(_, sides)| holds(sides, points.row(row).iter().copied()));
                (0..points.len()).filter(is_inside).collect::<Vec<_>>()
            };
            assert_eq!(inside(usize::MAX), fit.members(number));
            assert!((0..boxes.len()).all(|skipped| (inside(skipped).len() as u64) < cluster.region.size()));
        }
    }
}

#[test]
fn descriptions_are_short() {
    let words = |values: &[f64], clique: Clique| {
        let fit = clique.min_points(1).subspaces(false).fit(&Points::from_rows(values, 2).unwrap()).unwrap();
        describe(&fit.model.cluster(0).region.boxes(&Control::new()).unwrap(), &["x", "y"])
    };
    assert_eq!(words(&[0.1, 7.0, 0.31, 7.0, 0.35, 7.0, 1.1, 7.0], Clique::new()), "0.3 ≤ x < 0.4 and y = 7");
    let corner = words(&[0.0, 0.0, 0.0, 2.0, 2.0, 0.0], Clique::new().intervals(2));
    assert_eq!(corner, "(0 ≤ x ≤ 2 and 0 ≤ y < 1) or (0 ≤ x < 1 and 0 ≤ y ≤ 2)");
    let stairs: Vec<_> = (0..20).flat_map(|step| [f64::from(step / 2), f64::from((step + 1) / 2)]).collect();
    assert!(words(&stairs, Clique::new().cell_width(1.0)).ends_with("more boxes"));
}

#[test]
fn any_split_of_the_rows_gives_the_same_model() {
    let (points, control) = (sample(&mut generator(3, 0), 300_000, 3, 1000), Control::new());
    for (clique, block_rows) in [(Clique::new(), 299_999), (Clique::new().intervals(500).min_points(700), 70_000)] {
        let model = clique.fit_blocks(&InMemory::new(&points, block_rows).unwrap(), &control).unwrap();
        let fit = clique.fit(&points).unwrap();
        assert!(model == fit.model && model.predict(&points).unwrap() == fit.labels);
    }
}

#[test]
fn a_share_must_be_above_the_threshold() {
    let values: Vec<_> = (0..100).map(|row| f64::from(row >= 29)).collect();
    let count = |share| Clique::new().threshold(share).fit(&Points::from_rows(&values, 1).unwrap()).unwrap().labels;
    assert_eq!([0.0, 0.28, 0.29, 0.71].map(|share| count(share).cluster_count()), [2, 2, 1, 0]);
}

#[test]
fn a_new_row_need_be_inside_only_along_its_clusters_columns() {
    let points = Points::from_rows(&[0.0, 0.0, 0.0, 5.0, 0.0, 10.0, 10.0, 2.0], 2).unwrap();
    let model = Clique::new().min_points(3).fit(&points).unwrap().model;
    assert_eq!(*model.predict(&Points::from_rows(&[0.5, 99.0, -0.5, 5.0], 2).unwrap()).unwrap(), [0, -1]);
}

#[test]
fn pruning_keeps_the_subspaces_that_cover_most() {
    let random = &mut generator(0, 0);
    let mut values: Vec<f64> = (0..6 * 4000).map(|_| random.random()).collect();
    values.chunks_mut(6).take(2000).for_each(|row| row[..3].fill(0.55));
    values.chunks_mut(6).skip(3700).for_each(|row| row[3..].fill(0.15));
    let points = Points::from_vec(values, 6).unwrap();
    let largest = |mdl| {
        let model = Clique::new().threshold(0.075).mdl(mdl).fit(&points).unwrap().model;
        model.subspaces().iter().filter(|it| it.dims.len() == 3).map(|it| it.dims.clone()).collect::<Vec<_>>()
    };
    assert_eq!((largest(false), largest(true)), (vec![vec![0, 1, 2], vec![3, 4, 5]], vec![vec![0, 1, 2]]));
}

#[test]
fn bad_input_is_refused() {
    let points = sample(&mut generator(0, 0), 100, 3, 16);
    for (clique, cause) in [
        (Clique::new().intervals(0), "intervals"),
        (Clique::new().intervals(usize::MAX), "intervals"),
        (Clique::new().cell_width(0.0), "cell_width"),
        (Clique::new().cell_width(f64::NAN), "cell_width"),
        (Clique::new().cell_width(1e-300), "2^30 intervals"),
        (Clique::new().threshold(1.0), "threshold"),
        (Clique::new().min_points(0), "min_points"),
        (Clique::new().bounds(cube(3, 5)), "wider bounds"),
        (Clique::new().bounds(cube(2, 16)), "columns"),
        (Clique::new().max_subspaces(6), "max_subspaces"),
        (Clique::new().max_subspaces(6).mdl(true).min_points(1).intervals(1), "max_subspaces"),
        (Clique::new().max_units(5), "max_units"),
    ] {
        refuses(clique.fit(&points), cause);
    }
    assert!(Clique::new().max_subspaces(7).fit(&points).is_ok());
    refuses(Clique::new().fit(&Points::from_rows(&[1.0; 400], 200).unwrap()), "max_subspaces");
    refuses(Clique::new().fit(&Points::from_rows(&[f64::MIN, f64::MAX], 1).unwrap()), "rescale");

    let control = Control::new();
    control.cancel();
    refuses(Clique::new().fit_with(&points, &control), "cancelled");
}
