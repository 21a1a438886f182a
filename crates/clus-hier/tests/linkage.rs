//! Every way of agglomerating against the textbook algorithm, and what a dendrogram says.

use clus_core::generator;
use clus_hier::metric::{Condensed, Items, Levenshtein, MetricPoints, pdist};
use clus_hier::{Agglomerative, Control, Dendrogram, Dissimilarity, Fit, Linkage, Metric, Points, WithMetric};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

const LINKAGES: [Linkage; 7] = [
    Linkage::Single,
    Linkage::Complete,
    Linkage::Average,
    Linkage::Weighted,
    Linkage::Centroid,
    Linkage::Median,
    Linkage::Ward,
];

/// Replays the merges on a plain matrix: each must join a closest pair, at its distance. That allows any order of ties.
fn assert_is_textbook(tree: &Dendrogram, data: &dyn Dissimilarity, linkage: Linkage, tolerance: f64) {
    let len = data.len();
    assert_eq!(tree.len(), len);
    let mut between: Vec<Vec<f64>> =
        (0..len).map(|a| (0..len).map(|b| data.distance(a, b).unwrap()).collect()).collect();
    let (mut row_of, mut live): (Vec<usize>, Vec<usize>) = ((0..len).collect(), (0..len).collect());
    let mut sizes = vec![1.0; len];
    for merge in tree.merges() {
        let [s, t] = merge.children.map(|child| row_of[child]);
        let pairs = live.iter().enumerate().flat_map(|(at, a)| live[..at].iter().map(|b| between[*a][*b]));
        let (least, joined) = (pairs.fold(f64::INFINITY, f64::min), between[s][t]);
        let slack = tolerance * joined + 1e-7;
        assert!(
            joined <= least + slack && (merge.height - joined).abs() <= slack,
            "{linkage}: {merge:?}, {joined}, {least}"
        );
        live.retain(|&row| row != t);
        for &v in live.iter().filter(|&&v| v != s) {
            let (a, b, ns, nt, nv): (f64, f64, f64, f64, f64) =
                (between[v][s], between[v][t], sizes[s], sizes[t], sizes[v]);
            let root = |square: f64| square.max(0.0).sqrt();
            between[v][s] = match linkage {
                Linkage::Single => a.min(b),
                Linkage::Complete => a.max(b),
                Linkage::Average => (ns * a + nt * b) / (ns + nt),
                Linkage::Weighted => (a + b) / 2.0,
                Linkage::Centroid => {
                    root((ns * a * a + nt * b * b - ns * nt * joined * joined / (ns + nt)) / (ns + nt))
                }
                Linkage::Median => root((a * a + b * b) / 2.0 - joined * joined / 4.0),
                Linkage::Ward => root(((nv + ns) * a * a + (nv + nt) * b * b - nv * joined * joined) / (nv + ns + nt)),
            };
            between[s][v] = between[v][s];
        }
        sizes[s] += sizes[t];
        row_of.push(s);
    }
}

fn points(shape: u8, rows: usize, dims: usize, seed: u64) -> Points<'static, f64> {
    let random = &mut generator(seed, 0);
    let value = |at: usize| match (shape, at / dims, random.random::<f64>()) {
        (0, _, unit) => 1.0 + (unit * 4.0).floor(),
        (1, row, _) if row % 2 == 0 => 0.5,
        (2, row, _) => (1 + row * row + at % dims) as f64,
        (3, _, unit) => 1e9 + unit,
        (_, _, unit) => unit,
    };
    Points::from_vec((0..rows * dims).map(value).collect(), dims).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_way_gives_the_textbook_tree(
        linkage in prop::sample::select(&LINKAGES[..]), shape in 0..6u8, rows in 1..330usize, dims in 1..14usize,
        metric in prop::sample::select(vec![Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev, Metric::Cosine, Metric::Canberra]),
        budget in prop::sample::select(&[0, 20_000, usize::MAX][..]), form in 0..4u8, seed: u64,
    ) {
        let metric = if LINKAGES[4..].contains(&linkage) { Metric::Euclidean } else { metric };
        let (points, method) = (points(shape, rows, dims, seed), Agglomerative::new(linkage).memory_budget(budget));
        let narrow = points.scaled::<f32>(1.0).unwrap();
        let data = if form == 0 { narrow.with_metric(metric) } else { points.with_metric(metric) }.unwrap();
        let tree = match form {
            1 if rows > 1 => method.fit(&Condensed::from_vec(pdist::<f64>(&data, &Control::new()).unwrap()).unwrap()),
            _ => method.fit(&data),
        };
        assert_is_textbook(&tree.unwrap(), &data, linkage, if form == 0 { 1e-4 } else { 1e-9 });
    }
}

/// At this size the first merges need no matrix, for as long as the data lets them be cheap.
#[test]
fn a_late_matrix_gives_the_tree_of_an_early_one() {
    for (dims, spread) in [(10, 0.0), (40, 0.0), (40, 9.0)] {
        let noise = points(5, 2700, dims, 3).into_vec().into_iter().enumerate();
        let grouped = noise.map(|(at, value)| value + spread * ((at / dims % 23) * (at % dims + 1) % 7) as f64);
        let data = MetricPoints::new(Points::from_vec(grouped.collect(), dims).unwrap(), Metric::Euclidean).unwrap();
        let distances = Condensed::from_vec(pdist::<f64>(&data, &Control::new()).unwrap()).unwrap();
        for method in LINKAGES[1..].iter().copied().map(Agglomerative::new) {
            let (found, expected) = (method.fit(&data).unwrap(), method.fit(&distances).unwrap());
            for (found, expected) in found.merges().iter().zip(expected.merges()) {
                assert_eq!(found.children, expected.children, "{method:?}");
                assert!((found.height / expected.height - 1.0).abs() < 1e-9);
            }
        }
    }
}

#[test]
fn strings_need_no_matrix() {
    let words = ["cat", "cart", "dog", "cot", "cat", "dig", "dug", "carts"];
    let data = Items::new(&words, Levenshtein);
    for linkage in &LINKAGES[..4] {
        assert_is_textbook(&Agglomerative::new(*linkage).memory_budget(0).fit(&data).unwrap(), &data, *linkage, 1e-12);
    }
}

#[test]
fn extreme_scales_give_the_same_tree() {
    for (linkage, rows) in LINKAGES.into_iter().flat_map(|linkage| [(linkage, 50), (linkage, 300)]) {
        let fit = |scale: f64| {
            let points = points(5, rows, 2, 1).scaled::<f64>(scale).unwrap();
            Agglomerative::new(linkage).fit(&points.with_metric(Metric::Euclidean).unwrap()).unwrap().heights()
        };
        for scale in [1e-200, 1e200] {
            assert!(fit(scale).iter().zip(fit(1.0)).all(|(scaled, plain)| (scaled / scale / plain - 1.0).abs() < 1e-9));
        }
    }
}

fn example() -> Dendrogram {
    Dendrogram::from_matrix(&[[0.0, 2.0, 1.0, 2.0], [1.0, 3.0, 1.0, 2.0], [4.0, 5.0, 4.0, 3.0], [6.0, 7.0, 3.0, 5.0]])
        .unwrap()
}

#[test]
fn cuts_respect_ties_and_inversions() {
    let tree = example();
    assert_eq!(*tree.cut_count(4).unwrap(), [0, 1, 0, 2, 3]);
    assert_eq!(*tree.cut_score_to_count(&tree.heights(), 4).unwrap(), [0, 1, 0, 1, 2]);
    assert_eq!(*tree.cut_count(2).unwrap(), [0, 1, 0, 1, 0]);
    assert_eq!(*tree.cut_height(3.5).unwrap(), [0, 1, 0, 1, 2]);
    assert_eq!(tree.inconsistency(2).unwrap()[..3], [0.0, 0.0, 1.5 / 4.5f64.sqrt()]);
    assert_eq!(*tree.cut_inconsistency(0.5, 2).unwrap(), [0, 1, 0, 1, 2]);
    assert!(tree.cut_count(6).is_err() && tree.cut_count(0).is_err() && tree.cut_height(f64::NAN).is_err());
}

#[test]
fn leaves_cophenetic_distances_and_newick() {
    let tree = example();
    assert_eq!(tree.leaves(), [1, 3, 4, 0, 2]);
    let distances = pdist::<f64>(&tree.cophenetic(), &Control::new()).unwrap();
    assert_eq!(distances, [3.0, 1.0, 3.0, 4.0, 3.0, 1.0, 3.0, 3.0, 4.0, 3.0]);
    let doubled = Condensed::from_vec(distances.iter().map(|distance| 2.0 * distance).collect()).unwrap();
    assert!((tree.cophenetic().correlation(&doubled, &Control::new()).unwrap() - 1.0).abs() < 1e-12);
    let text = tree.to_newick(&["a", "it's", "c:1", "(d)", "e"]).unwrap();
    assert_eq!(text, "(('it''s':1.0,'(d)':1.0):2.0,('e':4.0,('a':1.0,'c:1':1.0):3.0):-1.0);");
}

#[test]
fn one_long_chain_needs_no_stack() {
    let points = points(2, 100_000, 1, 0);
    let tree = Agglomerative::new(Linkage::Single).fit(&points.with_metric(Metric::Euclidean).unwrap()).unwrap();
    assert_eq!(tree.cut_count(2).unwrap().sizes(), [99_999, 1]);
    assert_eq!(tree.leaves()[0], 99_999);
    assert_eq!(tree.to_newick(&vec!["x"; 100_000]).unwrap().matches('(').count(), 99_999);
}

#[test]
fn refusals_name_their_cause() {
    let square = Points::from_rows(&[0.0, 1.0, 4.0, 1.0, 0.0, 3.0, 4.0, 3.0, 0.0], 3).unwrap();
    let fit = |linkage, metric| {
        Agglomerative::new(linkage).fit(&square.with_metric(metric).unwrap()).unwrap_err().to_string()
    };
    assert!(fit(Linkage::Single, Metric::Euclidean).contains("precomputed"));
    assert!(fit(Linkage::Ward, Metric::Canberra).contains("Euclidean"));
    for (row, cause) in [
        ([0.0, 2.0, 1.0, 2.0], "not exist"),
        ([0.0, 0.0, 1.0, 2.0], "second time"),
        ([0.0, 1.0, -1.0, 2.0], "height"),
        ([0.0, 1.0, 1.0, 3.0], "size"),
    ] {
        assert!(Dendrogram::from_matrix(&[row]).unwrap_err().to_string().contains(cause));
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_tree_loads_and_a_damaged_one_does_not() {
    let saved = serde_json::to_string(&example()).unwrap();
    assert_eq!(serde_json::from_str::<Dendrogram>(&saved).unwrap(), example());
    assert!(
        serde_json::from_str::<Dendrogram>(&saved.replace("7.0", "9.0")).unwrap_err().to_string().contains("damaged")
    );
}

#[test]
fn every_dimension_gives_the_textbook_tree() {
    for (dims, linkage) in (1..=70).flat_map(|dims| LINKAGES.map(|linkage| (dims, linkage))) {
        let points = points((dims % 5) as u8, 40, dims, dims as u64);
        let (data, budget) = (points.with_metric(Metric::Euclidean).unwrap(), [0, usize::MAX][dims % 2]);
        assert_is_textbook(
            &Agglomerative::new(linkage).memory_budget(budget).fit(&data).unwrap(),
            &data,
            linkage,
            1e-9,
        );
    }
}
