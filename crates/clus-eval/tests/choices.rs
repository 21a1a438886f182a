//! Choices and rankings on data whose structure is known.

use std::f64::consts::TAU;

use clus_core::generator;
use clus_eval::*;
use clus_partition::{Fit, KMeans};
use rand::RngExt;

/// `each` points round each of the centres, with a standard deviation of 1.
fn blobs(centres: &[Vec<f64>], each: usize) -> Points<'static, f64> {
    let mut random = generator(1, 0);
    let mut normal = || (0..12).map(|_| random.random::<f64>() - 0.5).sum::<f64>();
    let values = centres.iter().cycle().take(each * centres.len()).flatten().map(|centre| centre + normal());
    Points::from_vec(values.collect(), centres[0].len()).unwrap()
}

fn corners(count: usize, dims: usize, side: f64) -> Vec<Vec<f64>> {
    (0..count).map(|at| (0..dims).map(|dim| side * (at >> dim.min(8) & 1) as f64).collect()).collect()
}

fn kmeans(points: &Points<'_, f64>, k: usize, control: &Control) -> Result<Labels> {
    Ok(KMeans::new(k).restarts(5).fit_with(points, control)?.labels)
}

fn scorer(points: &Points<'_, f64>) -> impl Fn(&Labels) -> Separation + use<> {
    let terrain = Terrain::new(&points.with_metric(Metric::Euclidean).unwrap(), &Control::new()).unwrap();
    move |labels| terrain.separation(labels, &Control::new()).unwrap()
}

/// The number of k-means clusters with the best separation, and that score.
fn best_separated(points: &Points<'_, f64>) -> (usize, f64) {
    let separation = scorer(points);
    let scores = (2..10).map(|k| (k, separation(&kmeans(points, k, &Control::new()).unwrap()).score));
    scores.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

#[test]
fn every_criterion_finds_the_blobs_at_any_scale() {
    for criterion in [Criterion::Silhouette, Criterion::Elbow, Criterion::Gap, Criterion::Bic] {
        for scale in [1.0, 1e-100] {
            let points = blobs(&corners(5, 3, 12.0), 60).scaled(scale).unwrap();
            assert_eq!(Sweep::new(1..=12).choose(criterion, &points, &kmeans, &Control::new()).unwrap().k, 5);
        }
    }
}

#[test]
fn a_large_constant_column_changes_no_choice() {
    let values = blobs(&corners(3, 2, 12.0), 40).rows().flat_map(|row| [row[0], row[1], 1.7e18]).collect();
    let points = Points::from_vec(values, 3).unwrap();
    for criterion in [Criterion::Silhouette, Criterion::Elbow, Criterion::Gap, Criterion::Bic] {
        let choice = Sweep::new(1..=6).choose(criterion, &points, &kmeans, &Control::new());
        assert_eq!(choice.unwrap().k, 3, "{criterion:?}");
    }
}

#[test]
fn copies_count_as_one_cluster_each() {
    for count in [1, 3] {
        let points = Points::from_vec(corners(count, 2, 0.1).concat().repeat(10), 2).unwrap();
        for criterion in [Criterion::Elbow, Criterion::Gap, Criterion::Bic] {
            let choice = Sweep::new(1..=6).choose(criterion, &points, &kmeans, &Control::new()).unwrap();
            assert_eq!(choice.k, count, "{criterion:?}");
            assert!(choice.scores.iter().all(|score| score.is_finite()));
        }
    }
}

#[test]
fn the_gap_and_bic_find_one_blob() {
    for criterion in [Criterion::Gap, Criterion::Bic] {
        let choice = Sweep::new(1..=8).choose(criterion, &blobs(&corners(1, 3, 0.0), 300), &kmeans, &Control::new());
        assert_eq!(choice.unwrap().k, 1, "{criterion:?}");
    }
}

#[test]
fn eps_covers_the_blobs_but_not_the_outliers() {
    let mut values = blobs(&corners(4, 2, 20.0), 200).into_vec();
    values.extend((0..80).map(|at| f64::from(at * 37 % 101 + 40)).chain([1e6, 1e6]));
    let items = Points::from_vec(values, 2).unwrap();
    let choice = choose_eps(&items.with_metric(Metric::Euclidean).unwrap(), 5, &Control::new()).unwrap();
    assert!(
        (720..=800).contains(&choice.distances.partition_point(|&distance| distance <= choice.eps)),
        "{}",
        choice.eps
    );
}

#[test]
fn real_clusters_are_stable_and_cuts_of_one_are_not() {
    let agreement = |points: Points<'_, f64>| {
        let cluster = |rows: &[usize]| kmeans(&points.select(rows)?, 4, &Control::new());
        let labels = cluster(&Vec::from_iter(0..points.len())).unwrap();
        Stability::measure(&labels, 10, 0.8, 0, cluster).unwrap()
    };
    assert_eq!(agreement(blobs(&corners(4, 5, 12.0), 50)), Stability { clusters: vec![1.0; 4], agreement: 1.0 });
    assert!(agreement(blobs(&corners(1, 5, 0.0), 200)).agreement < 0.7);
}

#[test]
fn separation_counts_blobs_in_few_and_many_dimensions() {
    for (dims, side) in [(2, 6.0), (3, 5.5), (30, 7.0)] {
        let (k, score) = best_separated(&blobs(&corners(4, dims, side), 150));
        assert!(k == 4 && score > 1.0 && score <= 4_f64.ln() + 1e-9, "{dims} dimensions: {k}, {score}");
    }
}

#[test]
fn separation_sees_nothing_in_one_blob_even_if_it_is_rounded() {
    for dims in [1, 2, 3, 30] {
        let points = blobs(&corners(1, dims, 0.0), 600);
        let rounded = Points::from_vec(points.values().iter().map(|value| value.round()).collect(), dims).unwrap();
        assert!(best_separated(&points).1 < 0.0 && best_separated(&rounded).1 < 0.0, "{dims} dimensions");
    }
}

#[test]
fn separation_prefers_rings_to_round_parts() {
    let place = |at: usize| (TAU * at as f64 / 800.0, if at.is_multiple_of(2) { 12.0 } else { 30.0 });
    let centres = (0..800).map(place).map(|(angle, radius)| vec![radius * angle.cos(), radius * angle.sin()]);
    let points = blobs(&Vec::from_iter(centres), 1);
    let rings = scorer(&points)(&(0..800).map(|at| at % 2).collect::<Vec<usize>>().into_iter().collect());
    assert!(rings.groups == 2 && (rings.score - 2_f64.ln()).abs() < 1e-9, "{rings:?}");
    assert!(best_separated(&points).1 < rings.score);
}
