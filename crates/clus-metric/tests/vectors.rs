//! Every metric on rows of numbers against its textbook formula, and against the laws that it declares.

use clus_core::{Curve, Norm, Subset, generator, with_points};
use clus_metric::engine::squared::squared_distance;
use clus_metric::{Control, Dissimilarity, Metric, Points, Queries, Real, WithMetric, cdist, pdist, vectorized};
use proptest::prelude::*;
use rand::RngExt;

fn sum(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| term(a, b)).sum()
}

fn plain(metric: &Metric, a: &[f64], b: &[f64]) -> f64 {
    let n = a.len() as f64;
    let ratio = |part: f64, whole: f64| if part == 0.0 { 0.0 } else { part / whole };
    let count = |x: bool, y: bool| sum(a, b, |a, b| f64::from((a != 0.0) == x && (b != 0.0) == y));
    let (n11, n10, n01, n00) = (count(true, true), count(true, false), count(false, true), count(false, false));
    let (r, total_a, total_b) = (n10 + n01, a.iter().sum::<f64>(), b.iter().sum::<f64>());
    let gaps: Vec<_> = a.iter().zip(b).map(|(a, b)| (a - b).abs()).collect();
    let cosine = |mean_a: f64, mean_b: f64| {
        let lengths = sum(a, b, |a, _| (a - mean_a).powi(2)) * sum(a, b, |_, b| (b - mean_b).powi(2));
        1.0 - sum(a, b, |a, b| (a - mean_a) * (b - mean_b)) / lengths.sqrt()
    };
    match metric {
        Metric::Euclidean => plain(&Metric::SquaredEuclidean, a, b).sqrt(),
        Metric::SquaredEuclidean => gaps.iter().map(|gap| gap * gap).sum(),
        Metric::StandardizedEuclidean { variances: Some(variances) } => sum(&gaps, variances, |x, v| x * x / v).sqrt(),
        Metric::Mahalanobis { inverse_covariance: Some(inverse) } => {
            let offset: Vec<_> = a.iter().zip(b).map(|(a, b)| a - b).collect();
            inverse.chunks(a.len()).zip(&offset).map(|(row, x)| x * sum(row, &offset, |m, y| m * y)).sum::<f64>().sqrt()
        }
        Metric::Manhattan => gaps.iter().sum(),
        Metric::Chebyshev => gaps.into_iter().fold(0.0, f64::max),
        Metric::Minkowski(p) => gaps.iter().map(|gap| gap.powf(*p)).sum::<f64>().powf(1.0 / p),
        Metric::Weighted { metric, weights } => match **metric {
            Metric::Minkowski(p) => sum(&gaps, weights, |gap, weight| weight * gap.powf(p)).powf(1.0 / p),
            _ => unreachable!(),
        },
        Metric::Cosine => cosine(0.0, 0.0),
        Metric::Correlation => cosine(total_a / n, total_b / n),
        Metric::Canberra => sum(a, b, |a, b| ratio((a - b).abs(), a.abs() + b.abs())),
        Metric::BrayCurtis => ratio(gaps.iter().sum(), sum(a, b, |a, b| (a + b).abs())),
        Metric::JensenShannon => {
            let term = |p: f64, q: f64| if p == 0.0 { 0.0 } else { p * (2.0 * p / (p + q)).ln() };
            (sum(a, b, |a, b| term(a / total_a, b / total_b) + term(b / total_b, a / total_a)) / 2.0).max(0.0).sqrt()
        }
        Metric::Haversine => {
            let half = |gap: f64| (gap / 2.0).sin().powi(2);
            2.0 * (half(gaps[0]) + a[0].cos() * b[0].cos() * half(gaps[1])).sqrt().asin()
        }
        Metric::Hamming => sum(a, b, |a, b| f64::from(a != b)) / n,
        Metric::Jaccard => ratio(r, n11 + r),
        Metric::Dice => ratio(r, 2.0 * n11 + r),
        Metric::Yule => ratio(2.0 * n10 * n01, n11 * n00 + n10 * n01),
        Metric::Kulsinski => (r - n11 + n) / (r + n),
        Metric::RogersTanimoto | Metric::SokalMichener => 2.0 * r / (n + r),
        Metric::RussellRao => (n - n11) / n,
        Metric::SokalSneath => ratio(2.0 * r, n11 + 2.0 * r),
        _ => unreachable!(),
    }
}

fn metrics(dims: usize) -> Vec<Metric> {
    let weights: Vec<_> = (0..dims).map(|column| 0.5 + column as f64).collect();
    let inverse = (0..dims * dims).map(|at| 0.5f64.powi((at / dims).abs_diff(at % dims) as i32)).collect();
    let mut all = vec![
        Metric::StandardizedEuclidean { variances: Some(weights.clone()) },
        Metric::Mahalanobis { inverse_covariance: Some(inverse) },
    ];
    all.extend([0.5, 1.0, 1.5, 3.0, 6.0].map(Metric::Minkowski));
    all.extend([1.0, 2.0, 2.5].map(|p| Metric::Minkowski(p).weighted(weights.clone())));
    let usable = |name: &&str| !["seuclidean", "mahalanobis"].contains(name) && (*name != "haversine" || dims == 2);
    all.extend(Metric::names().filter(usable).map(|name| name.parse::<Metric>().unwrap()));
    all
}

/// Rows with zeros and repeats that every metric can measure: each has a 1 and a 0.
fn table<F: Real>(seed: u64, rows: usize, dims: usize, binary: bool) -> Points<'static, F> {
    let mut random = generator(seed, 0);
    let mut values: Vec<f64> = (0..rows * dims).map(|_| random.random_range(-0.5..1.5f64).max(0.0)).collect();
    for row in values.chunks_mut(dims) {
        let at = random.random_range(0..dims);
        (row[at], row[(at + 1) % dims]) = (1.0, if dims == 2 { row[0].min(0.4) } else { 0.0 });
    }
    values.copy_within(..dims, (rows - 1) * dims);
    Points::from_vec(values.into_iter().map(|x| F::from_f64(if binary { x.round() } else { x })).collect(), dims)
        .unwrap()
}

fn check_against_plain<F: Real>(stored: &Points<'_, F>, new: &Points<'_, F>, tolerance: f64) {
    let (wide, wide_new) = (stored.scaled::<f64>(1.0).unwrap(), new.scaled::<f64>(1.0).unwrap());
    let (len, control) = (stored.len(), Control::new());
    for metric in metrics(stored.dims()) {
        let check = |got: f64, a: &[f64], b: usize| {
            let want = plain(&metric, a, wide.row(b));
            assert!(got >= 0.0 && (got - want).abs() <= tolerance * (want + 0.01), "{metric:?}: {got} for {want}");
        };
        let items = stored.with_metric(metric.clone()).unwrap();
        let pairs = (0..len).flat_map(|a| (a + 1..len).map(move |b| (a, b)));
        for ((a, b), got) in pairs.zip(pdist::<f64>(&items, &control).unwrap()) {
            check(got, wide.row(a), b);
            check(items.distance(a, b).unwrap(), wide.row(a), b);
        }
        let queries = items.queries(new).unwrap();
        for (at, got) in cdist::<f64>(&queries, &control).unwrap().into_iter().enumerate() {
            check(got, wide_new.row(at / len), at % len);
            check(queries.distance(at / len, at % len).unwrap(), wide_new.row(at / len), at % len);
        }
        let (backwards, columns): (Vec<_>, _) = ((0..len).rev().collect(), len / 3..len - 1);
        let mut out = vec![0.0; len * columns.len()];
        Subset::of(&items, &backwards).block(&backwards, columns.clone(), &mut out).unwrap();
        for (at, got) in out.into_iter().enumerate() {
            check(got, wide.row(at / columns.len()), backwards[columns.start + at % columns.len()]);
        }
    }
}

fn check_laws(items: &dyn Dissimilarity, metric: &Metric) {
    let (laws, len) = (items.laws(), items.len());
    let d = |a, b| items.distance(a, b).unwrap();
    assert_eq!(laws.bounded_by_boxes, items.geometry().is_some());
    for (a, b) in (0..len).flat_map(|a| (0..len).map(move |b| (a, b))) {
        assert_eq!(d(a, b), d(b, a), "{metric:?}");
        assert!(!laws.zero_self_distance || d(a, a) == 0.0, "{metric:?}");
        assert!(!laws.triangle_inequality || (0..len).all(|c| d(a, b) <= (d(a, c) + d(c, b)) * 1.00001), "{metric:?}");
        let Some(geometry) = items.geometry() else { continue };
        let key = with_points!(&geometry.points, points => {
            let gaps = points.row(a).iter().zip(points.row(b)).map(|(a, b)| (a.to_f64() - b.to_f64()).abs());
            match geometry.norm {
                Norm::Euclidean => vectorized!(simd => squared_distance(simd, points.row(a), points.row(b))),
                Norm::Manhattan => gaps.sum(),
                Norm::Chebyshev => gaps.fold(0.0, f64::max),
            }
        });
        match geometry.curve {
            Curve::LowerBound => assert!(key <= d(a, b), "{metric:?}"),
            curve => assert_eq!(curve.distance(key), d(a, b), "{metric:?}"),
        }
    }
}

fn any_dims() -> impl Strategy<Value = usize> {
    prop_oneof![Just(2), 3..20usize, 60..70usize, 96..102usize]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_path_gives_the_plain_formula(seed: u64, rows in 2..60usize, dims in any_dims(), binary: bool) {
        check_against_plain::<f64>(&table(seed, rows, dims, binary), &table(!seed, 9, dims, seed % 2 == 0), 1e-10);
        check_against_plain::<f32>(&table(seed, rows, dims, binary), &table(!seed, 8, dims, seed % 2 == 0), 1e-4);
    }

    #[test]
    fn declared_laws_hold(seed: u64, dims in any_dims(), binary: bool) {
        for metric in metrics(dims) {
            check_laws(&table::<f64>(seed, 8, dims, binary).with_metric(metric.clone()).unwrap(), &metric);
            check_laws(&table::<f32>(seed, 8, dims, binary).with_metric(metric.clone()).unwrap(), &metric);
        }
    }
}

fn all_pairs<F: Real>(points: &Points<'_, F>, metric: &Metric) -> Vec<f64> {
    pdist(&points.with_metric(metric.clone()).unwrap(), &Control::new()).unwrap()
}

#[test]
fn extreme_coordinates_keep_their_digits() {
    let points = table::<f64>(1, 40, 20, false);
    let growing = ["euclidean", "manhattan", "chebyshev"].map(|name| name.parse().unwrap());
    let growing = growing.into_iter().chain([3.0, 400.0].map(Metric::Minkowski)).map(|metric| (metric, 1));
    let steady = ["cosine", "correlation", "canberra", "braycurtis", "jensenshannon", "seuclidean", "mahalanobis"];
    for (metric, degree) in growing.chain(steady.map(|name| (name.parse().unwrap(), 0))) {
        let agree = |got: Vec<f64>, factor: f64, tolerance: f64| {
            let mut pairs = got.into_iter().zip(all_pairs(&points, &metric));
            pairs.all(|(got, want)| (got / factor.powi(degree) - want).abs() <= tolerance * want)
        };
        for factor in [1e-300, 1e-50, 1e90, 1e300] {
            assert!(agree(all_pairs(&points.scaled::<f64>(factor).unwrap(), &metric), factor, 1e-9), "{metric:?}");
        }
        for factor in [1e-30, 1e30] {
            assert!(agree(all_pairs(&points.scaled::<f32>(factor).unwrap(), &metric), factor, 1e-4), "{metric:?}");
        }
    }
    assert!(points.scaled::<f64>(1e300).unwrap().with_metric(Metric::SquaredEuclidean).is_err());
    assert!(points.with_metric(Metric::Euclidean).unwrap().queries(&points.scaled::<f64>(1e200).unwrap()).is_err());
}

#[test]
fn small_integers_give_exact_distances() {
    let points = table::<f32>(2, 70, 40, true).scaled::<f32>(7.0).unwrap();
    let wide = points.scaled::<f64>(1.0).unwrap();
    let pairs = (0..70).flat_map(|a| (a + 1..70).map(move |b| (a, b)));
    let want: Vec<_> = pairs.map(|(a, b)| plain(&Metric::Euclidean, wide.row(a), wide.row(b))).collect();
    assert_eq!(all_pairs(&points, &Metric::Euclidean), want);
}

#[cfg(feature = "serde")]
#[test]
fn saved_rows_measure_as_before() {
    use clus_metric::MetricPoints;

    let points = table::<f32>(3, 30, 2, false);
    for metric in metrics(2).into_iter().chain(["mahalanobis".parse().unwrap(), Metric::Minkowski(f64::INFINITY)]) {
        let whole = points.with_metric(metric).unwrap();
        let saved = serde_json::to_string(&whole.select(&[7, 3]).unwrap()).unwrap();
        let loaded: MetricPoints = serde_json::from_str(&saved).unwrap();
        assert_eq!(loaded.queries(&points).unwrap().distance(11, 1), whole.distance(11, 3));
        assert!(serde_json::from_str::<MetricPoints>(&saved.replacen("\"dims\":2", "\"dims\":5", 1)).is_err());
    }
}

#[test]
fn every_dimension_gives_the_plain_formula() {
    for (seed, dims) in (0..).zip(2..=70) {
        check_against_plain::<f64>(&table(seed, 6, dims, false), &table(!seed, 3, dims, false), 1e-10);
        check_against_plain::<f32>(&table(seed, 6, dims, true), &table(!seed, 3, dims, false), 1e-4);
    }
}
