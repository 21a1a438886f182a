//! Agglomeration along links.

use clus_core::generator;
use clus_hier::metric::Condensed;
use clus_hier::{Agglomerative, Constrained, Fit, Linkage, Metric, Points, WithMetric};
use rand::RngExt;

#[test]
fn a_complete_graph_constrains_nothing() {
    let mut random = generator(3, 0);
    let points = Points::from_vec((0..120).map(|_| random.random::<f64>()).collect(), 3).unwrap();
    let data = points.with_metric(Metric::Euclidean).unwrap();
    let all: Vec<_> = (0..40).flat_map(|a| (0..40).map(move |b| [a, b])).collect();
    for name in ["single", "complete", "average", "weighted", "centroid", "median", "ward"] {
        let linkage: Linkage = name.parse().unwrap();
        let free = Agglomerative::new(linkage).fit(&data).unwrap();
        // Without any links, all are added.
        for (pairs, components) in [(all.clone(), 1), (Vec::new(), 40)] {
            let fit = Constrained::new(linkage, pairs).fit(&data).unwrap();
            assert_eq!(fit.components, components);
            for (merge, expected) in fit.dendrogram.merges().iter().zip(free.merges()) {
                assert_eq!(merge.children, expected.children, "{name}");
                assert!((merge.height - expected.height).abs() < 1e-6, "{name}");
            }
        }
    }
}

#[test]
fn only_the_links_count() {
    let points = Points::from_rows(&[0.0, 10.0, 11.0, 0.5], 1).unwrap();
    let data = points.with_metric(Metric::Euclidean).unwrap();
    let heights = |linkage, pairs| Constrained::new(linkage, pairs).fit(&data).unwrap().dendrogram.heights();
    assert_eq!(heights(Linkage::Complete, vec![[0, 1], [2, 1], [2, 3]]), [1.0, 10.0, 10.5]);
    assert_eq!(heights(Linkage::Average, vec![[0, 1], [2, 1], [0, 2], [2, 3], [1, 3]]), [1.0, 10.0, 10.5]);
    assert_eq!(heights(Linkage::Centroid, vec![[0, 1], [2, 1], [2, 3]])[..2], [1.0, 10.0]);
    assert_eq!(heights(Linkage::Single, vec![[0, 1], [2, 3]]), [0.5, 10.0, 10.5]);
}

#[test]
fn bad_links_and_centres_without_points_are_refused() {
    let distances = Condensed::new(&[1.0, 2.0, 3.0]).unwrap();
    let fault = |linkage, pairs| Constrained::new(linkage, pairs).fit(&distances).unwrap_err().to_string();
    assert!(fault(Linkage::Average, vec![[0, 3]]).contains("does not exist"));
    assert!(fault(Linkage::Ward, vec![[0, 1]]).contains("needs points"));
}
