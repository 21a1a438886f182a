use clus::Fit;
use clus::mixture::GaussianMixture;
use criterion::Criterion;
use linfa_clustering::GaussianMixtureModel;

use crate::data::Blobs;

/// linfa takes no start, so each side runs from its own k-means start to the same tolerance.
pub fn bench(criterion: &mut Criterion) {
    for (rows, dims) in [(20_000, 3), (10_000, 16)] {
        let data = Blobs::new(rows, dims);
        let mut group = criterion.benchmark_group(data.name("gmm"));

        let theirs = GaussianMixtureModel::params(10).n_runs(1).tolerance(1e-3);
        let dataset = linfa::DatasetBase::from(data.for_linfa());
        group.bench_function("linfa", |timer| timer.iter(|| linfa::traits::Fit::fit(&theirs, &dataset).unwrap()));

        let ours = GaussianMixture::new(10).tolerance(1e-3);
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&data.0).unwrap()));
    }
}
