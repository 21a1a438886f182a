//! Graphs whose weights are similarities.

use clus_core::threads::OnThreads;
use clus_core::{Control, Dissimilarity, Error, Result};
use clus_metric::engine::math::{exp, map_in_place};
use clus_metric::engine::memory;
use clus_metric::{pdist, vectorized};

use super::adjacency::{EDGE_BYTES, REMEDY};
use super::{Adjacency, Edge, Graph, check_nodes};

/// How a distance becomes a similarity of at most 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Similarity {
    /// 1 − distance. Under [`Metric::Cosine`](crate::Metric::Cosine) this is the cosine similarity.
    Complement,
    /// exp(−gamma · distance²).
    Rbf {
        /// The larger it is, the sooner the similarity falls.
        gamma: f64,
    },
}

impl Similarity {
    fn at(self, distance: f64) -> f64 {
        match self {
            Self::Complement => 1.0 - distance,
            Self::Rbf { gamma } => (-gamma * distance * distance).exp(),
        }
    }

    /// A distance beyond which no similarity is above `threshold`, with a margin for rounding.
    fn reach(self, threshold: f64) -> f64 {
        const MARGIN: f64 = 1e-12;
        match self {
            Self::Complement => 1.0 - threshold + MARGIN,
            Self::Rbf { gamma } => (MARGIN - threshold.max(f64::MIN_POSITIVE).ln()).sqrt() / gamma.abs().sqrt(),
        }
    }
}

impl Graph {
    /// Joins the items whose similarity is above `threshold`, with the similarity as the weight.
    pub fn similar(
        items: &dyn Dissimilarity,
        similarity: Similarity,
        threshold: f64,
        control: &Control,
    ) -> Result<Self> {
        if !(0.0..1.0).contains(&threshold) {
            return Err(Error::parameter("the threshold", "at least 0 and below 1", threshold));
        }
        if let Similarity::Rbf { gamma } = similarity {
            check_gamma(gamma)?;
        }
        let weight = |distance| Some(similarity.at(distance)).filter(|&weight| weight > threshold).unwrap_or(0.0);
        Self::weighted_within(items, similarity.reach(threshold), &weight, control)
    }

    /// Joins all pairs, with the weight exp(−gamma · distance²). Time and memory are quadratic.
    pub fn rbf(items: &dyn Dissimilarity, gamma: f64, control: &Control) -> Result<Self> {
        let len = items.len();
        check_gamma(gamma)?;
        check_nodes(len)?;
        let bytes = (len as u128).pow(2) / 2 * (8 + EDGE_BYTES);
        memory::check_available(bytes, || format!("the graph of all pairs of {len} rows"), REMEDY)?;

        let mut weights = pdist::<f64>(items, control)?;
        weights.chunks_mut(1 << 14).par_try_each(|values| {
            values.iter_mut().for_each(|value| *value = -gamma * *value * *value);
            vectorized!(simd => map_in_place(simd, values, #[inline(always)] |power| exp(simd, power)));
            control.check()
        })?;
        let row = |a: usize| {
            let after = &weights[a * (2 * len - a - 1) / 2..];
            (a + 1..len).zip(after).map(move |(b, &weight)| Edge { a, b, weight })
        };
        let graph = Self(Adjacency::scatter(len, len, row, control)?);
        if len > 1 && graph.edge_count() == 0 {
            let problem =
                format!("all affinities underflow to 0 at gamma = {gamma}; lower gamma, or scale the columns");
            return Err(Error::Data(problem));
        }
        Ok(graph)
    }
}

fn check_gamma(gamma: f64) -> Result<()> {
    match (0.0..f64::INFINITY).contains(&gamma) {
        true => Ok(()),
        false => Err(Error::parameter("gamma", "finite and not negative", gamma)),
    }
}
