use clus::Fit;
use clus::density::{Dbscan, Hdbscan, Optics};
use criterion::Criterion;
use linfa::traits::Transformer;
use petal_clustering::{Fit as _, HDbscan};
use petal_neighbors::distance::Euclidean;

use crate::data::Blobs;

const MIN_SAMPLES: usize = 10;

pub fn bench(criterion: &mut Criterion) {
    for (rows, dims, eps) in [(50_000, 2, 0.2), (10_000, 8, 2.0)] {
        let data = Blobs::new(rows, dims);
        let (for_linfa, for_petal) = (data.for_linfa(), data.for_petal());

        let mut group = criterion.benchmark_group(data.name("dbscan"));
        let linfa = linfa_clustering::Dbscan::params(MIN_SAMPLES).tolerance(eps);
        group.bench_function("linfa", |timer| timer.iter(|| linfa.transform(&for_linfa).unwrap()));
        let mut petal = petal_clustering::Dbscan::new(eps, MIN_SAMPLES, Euclidean::default());
        group.bench_function("petal", |timer| timer.iter(|| petal.fit(&for_petal, None)));
        let ours = Dbscan::new(eps, MIN_SAMPLES);
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&data.euclidean()).unwrap()));
        group.finish();

        let mut group = criterion.benchmark_group(data.name("optics"));
        let mut petal = petal_clustering::Optics::new(eps, MIN_SAMPLES, Euclidean::default());
        group.bench_function("petal", |timer| timer.iter(|| petal.fit(&for_petal, None)));
        let ours = Optics::new(MIN_SAMPLES).max_eps(eps);
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&data.euclidean()).unwrap().cut(eps).unwrap()));
        group.finish();

        let mut group = criterion.benchmark_group(data.name("hdbscan"));
        let mut petal = HDbscan { min_samples: MIN_SAMPLES, min_cluster_size: 50, ..HDbscan::default() };
        group.bench_function("petal", |timer| timer.iter(|| petal.fit(&for_petal, None)));
        let ours = Hdbscan::new(50).min_samples(MIN_SAMPLES);
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&data.euclidean()).unwrap()));
    }
}
