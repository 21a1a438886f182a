//! The input of every benchmark, in each library's form.

use clus::metric::{Metric, MetricPoints, WithMetric};
use clus::{Points, generator};
use rand::RngExt;

pub struct Blobs(pub Points<'static, f64>);

impl Blobs {
    /// Twenty bell-shaped groups of unit variance, some of which overlap.
    pub fn new(rows: usize, dims: usize) -> Self {
        let random = &mut generator(0, 0);
        let centres: Vec<f64> =
            (0..20 * dims).map(|_| random.random_range(-20.0..20.0) / (dims as f64).sqrt()).collect();
        let noise = |_| (0..3).map(|_| random.random_range(-1.0..1.0)).sum::<f64>();
        let values = (0..rows * dims).map(noise).zip(centres.iter().cycle()).map(|(noise, centre)| centre + noise);
        Self(Points::from_vec(values.collect(), dims).unwrap())
    }

    pub fn name(&self, job: &str) -> String {
        format!("{job} {}x{}", self.0.len(), self.0.dims())
    }

    pub fn euclidean(&self) -> MetricPoints<'_> {
        self.0.with_metric(Metric::Euclidean).unwrap()
    }

    pub fn for_linfa(&self) -> linfa_ndarray::Array2<f64> {
        linfa_ndarray::Array2::from_shape_vec((self.0.len(), self.0.dims()), self.0.values().to_vec()).unwrap()
    }

    pub fn for_petal(&self) -> ndarray::ArrayView2<'_, f64> {
        ndarray::ArrayView2::from_shape((self.0.len(), self.0.dims()), self.0.values()).unwrap()
    }
}
