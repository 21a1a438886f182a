//! Fits of rows in blocks, against those of the whole.

use clus_core::generator;
use clus_metric::WithMetric;
use clus_partition::blocks::InMemory;
use clus_partition::passes::KMeansSummary;
use clus_partition::{Control, Fit, KMeans, KMedoids, MedoidMethod, Metric, Points, Predict, Start};
use rand::RngExt;

const BLOCK_ROWS: [usize; 3] = [7, 333, 5000];

/// Twenty tight clusters, one after another, so that most blocks see only one.
fn blobs(dims: usize, scale: f64) -> Points<'static, f64> {
    let random = &mut generator(dims as u64, 0);
    let centres: Vec<f64> = (0..20 * dims).map(|_| random.random_range(-50.0..50.0)).collect();
    let value = |at: usize| (centres[at / (50 * dims) * dims + at % dims] + random.random::<f64>()) * scale;
    Points::from_vec((0..1000 * dims).map(value).collect(), dims).unwrap()
}

fn fit_blocks(kmeans: &KMeans, points: &Points<'_, f64>, block_rows: usize) -> KMeansSummary {
    kmeans.fit_blocks(&InMemory::new(points, block_rows).unwrap(), &Control::new()).unwrap()
}

fn is_close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-10 * expected.abs()
}

#[test]
fn kmeans_from_the_same_start_ends_alike() {
    for (dims, scale, spherical) in
        [(2, 1.0, false), (5, 1.0, true), (70, 1.0, false), (3, 1e140, false), (3, 1e-140, false)]
    {
        let points = blobs(dims, scale);
        // Equal centres leave clusters empty.
        for start in [Start::Random, Start::Given(points.select(&[0, 0, 0, 1, 500, 500]).unwrap())] {
            let kmeans = KMeans::new(6).start(start).restarts(2).spherical(spherical).seed(3);
            let whole = kmeans.fit(&points).unwrap();
            for block_rows in BLOCK_ROWS {
                let found = fit_blocks(&kmeans, &points, block_rows);
                assert_eq!(found.model.predict(&points).unwrap(), whole.labels);
                assert_eq!((found.rounds, found.sizes), (whole.rounds, whole.labels.sizes()));
                assert!(is_close(found.inertia, whole.inertia));
            }
        }
    }
}

#[test]
fn parallel_seeding_finds_every_cluster_however_the_rows_are_cut() {
    let points = blobs(4, 1.0);
    let fits = BLOCK_ROWS.map(|block_rows| fit_blocks(&KMeans::new(20), &points, block_rows));
    for fit in &fits {
        assert_eq!(fit.sizes, [50; 20]);
        assert_eq!(fit.model.predict(&points), fits[0].model.predict(&points));
    }
}

#[test]
fn parallel_seeding_gets_past_copies() {
    let values = (0..5).flat_map(|at| vec![100f64.powi(at); 200]).collect();
    let points = Points::from_vec(values, 1).unwrap();
    assert_eq!(fit_blocks(&KMeans::new(5), &points, 64).sizes, [200; 5]);
    assert_eq!(fit_blocks(&KMeans::new(8), &points, 64).inertia, 0.0);
}

#[test]
fn clara_draws_the_same_samples() {
    let (points, control) = (blobs(3, 1.0), &Control::new());
    let clara = KMedoids::new(7).method(MedoidMethod::Clara { samples: None, sample_size: None }).seed(5);
    for metric in [Metric::Euclidean, Metric::Canberra, Metric::Cosine] {
        let whole = clara.fit(&points.with_metric(metric.clone()).unwrap()).unwrap();
        for block_rows in BLOCK_ROWS {
            let found = clara.fit_blocks(&metric, &InMemory::new(&points, block_rows).unwrap(), control).unwrap();
            assert_eq!(found.rows, whole.model.medoids());
            assert_eq!(found.model.predict(&points).unwrap(), whole.labels);
            assert!(is_close(found.cost, whole.cost));
        }
    }
    let refusal = KMedoids::new(7).fit_blocks(&Metric::Euclidean, &InMemory::new(&points, 9).unwrap(), control);
    assert!(refusal.unwrap_err().to_string().contains("CLARA"));
}
