use clus::hier::{Agglomerative, Linkage};
use clus::metric::{Condensed, pdist};
use clus::{Control, Fit};
use criterion::Criterion;
use kodama::Method;

use crate::data::Blobs;

const LINKAGES: [(Linkage, Method); 5] = [
    (Linkage::Single, Method::Single),
    (Linkage::Complete, Method::Complete),
    (Linkage::Average, Method::Average),
    (Linkage::Centroid, Method::Centroid),
    (Linkage::Ward, Method::Ward),
];

/// kodama takes only distances, so from points it gets them from clus. The copy that it overwrites is not timed.
pub fn bench(criterion: &mut Criterion) {
    let data = Blobs::new(5000, 8);
    let distances = || pdist::<f64>(&data.euclidean(), &Control::new()).unwrap();
    let given = distances();
    for (linkage, method) in LINKAGES {
        let ours = Agglomerative::new(linkage);
        let theirs = |mut distances: Vec<f64>| kodama::linkage(&mut distances, data.0.len(), method);

        let mut group = criterion.benchmark_group(data.name(&format!("linkage-{linkage}")));
        group.bench_function("kodama", |timer| timer.iter(|| theirs(distances())));
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&data.euclidean()).unwrap()));
        group.finish();

        let mut group = criterion.benchmark_group(data.name(&format!("condensed-{linkage}")));
        group.bench_function("kodama", |timer| {
            timer.iter_batched(|| given.clone(), theirs, criterion::BatchSize::PerIteration);
        });
        group.bench_function("clus", |timer| timer.iter(|| ours.fit(&Condensed::new(&given).unwrap()).unwrap()));
    }
}
