//! A fit of rows in blocks, against that of the whole.

use clus_mixture::blocks::InMemory;
use clus_mixture::{Control, Covariance, Fit, GaussianMixture, MixtureModel, Points, Spread, Start};

fn rows() -> Points<'static, f64> {
    let means = Points::from_vec(vec![1e6, 0.0, 1e6 + 3.0, 1.0, 1e6, 5.0], 2).unwrap();
    let model = MixtureModel::new(Covariance::Spherical, vec![0.2, 0.3, 0.5], means, Spread::Covariances(vec![1.0; 3]));
    model.unwrap().sample(1000, 1, &Control::new()).unwrap().points
}

#[test]
fn the_same_start_ends_alike() {
    let points = rows();
    for covariance in [Covariance::Full, Covariance::Tied, Covariance::Diagonal, Covariance::Spherical] {
        let mixture = GaussianMixture::new(3).covariance(covariance).start(Start::RandomRows).restarts(2).seed(4);
        let whole = mixture.fit(&points).unwrap();
        for block_rows in [1, 77, 5000] {
            let found = mixture.fit_blocks(&InMemory::new(&points, block_rows).unwrap(), &Control::new()).unwrap();
            assert_eq!((found.rounds, found.converged), (whole.rounds, true));
            let pairs =
                found.model.factors().iter().zip(whole.model.factors()).chain(found.history.iter().zip(&whole.history));
            pairs.for_each(|(found, expected)| assert!((found - expected).abs() < 1e-7, "{found} is not {expected}"));
        }
    }
}

#[test]
fn random_groups_are_refused() {
    let (points, mixture) = (rows(), GaussianMixture::new(3).start(Start::RandomGroups));
    let refusal = mixture.fit_blocks(&InMemory::new(&points, 100).unwrap(), &Control::new()).unwrap_err();
    assert!(refusal.to_string().contains("random groups"));
}
