use clus::Fit;
use clus::partition::{KMeans, Start};
use criterion::Criterion;
use linfa_clustering::KMeansInit;

use crate::data::Blobs;

const ROUNDS: usize = 10;

/// Both sides start from the first k rows, and run the same rounds.
pub fn bench(criterion: &mut Criterion) {
    for (rows, dims, k) in [(100_000, 3, 64), (50_000, 16, 100), (10_000, 128, 100)] {
        let data = Blobs::new(rows, dims);
        let start = Blobs(data.0.select(&(0..k).collect::<Vec<_>>()).unwrap());
        let mut group = criterion.benchmark_group(data.name("kmeans"));

        let theirs = linfa_clustering::KMeans::params(k)
            .init_method(KMeansInit::Precomputed(start.for_linfa()))
            .n_runs(1)
            .max_n_iterations(ROUNDS as u64)
            .tolerance(f64::MIN_POSITIVE);
        let dataset = linfa::DatasetBase::from(data.for_linfa());
        group.bench_function("linfa", |timer| timer.iter(|| linfa::traits::Fit::fit(&theirs, &dataset).unwrap()));

        let ours = KMeans::new(k).start(Start::Given(start.0)).max_iter(ROUNDS).tolerance(0.0);
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&data.0).unwrap()));
    }
}
