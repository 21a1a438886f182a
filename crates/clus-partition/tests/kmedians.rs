//! k-medians on rows with an outlier.

use clus_partition::{Fit, KMedians, Points, Start};

#[test]
fn an_outlier_does_not_end_a_run_early() {
    let start = Start::Given(Points::from_vec(vec![0.0, 1.0], 1).unwrap());
    for last in [100.0, 1e9] {
        let values: Vec<f64> = (0..100).map(f64::from).chain([last]).collect();
        let fit = KMedians::new(2).start(start.clone()).fit(&Points::from_rows(&values, 1).unwrap()).unwrap();
        assert_eq!(fit.model.centres().values(), [24.5, 75.0]);
    }
}
