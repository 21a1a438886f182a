//! DBSCAN (Ester et al., 1996), in three searches that store no neighbour list: find the cores, link the cores within
//! eps of each other, and give the other items to a core within eps. Each search stops as soon as its answer is
//! settled, so a large eps costs no more than a small one. Rows that come many times take part once, with a weight.

mod borders;
mod cores;
mod links;
mod pairs;
mod tiled;

use clus_core::{Control, Dissimilarity, Error, Labels, Queries, Result, Subset, Weighted};
use clus_index::Index;
use clus_index::engine::Copies;

use self::borders::lowest_clusters;
use self::cores::{Density, densities};
use self::pairs::Pairs;
pub use self::tiled::{TileCore, TiledModel, Tiling};

/// The parameters of DBSCAN. It fits any [`Dissimilarity`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dbscan {
    eps: f64,
    min_samples: usize,
}

/// What an item is to DBSCAN.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It has at least `min_samples` items, itself included, within eps.
    Core,
    /// It is no core, but within eps of one.
    Border,
    /// It is in no cluster.
    Noise,
}

/// The result of DBSCAN.
#[derive(Debug, Clone, PartialEq)]
pub struct DbscanFit {
    /// Labels new items, and can be saved.
    pub model: DbscanModel,
    /// Clusters are numbered by their first core. A border item is in the lowest-numbered cluster that reaches it.
    pub labels: Labels,
}

/// The cores of a fit. It labels queries that are measured against the fitted items, as it labelled their borders.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DbscanModel {
    #[cfg(feature = "serde")]
    format: clus_core::FormatVersion,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "checked_eps"))]
    eps: f64,
    /// Noise for the items that are no cores.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "checked_cores"))]
    cores: Labels,
}

impl Dbscan {
    /// An item is a core if the items at distance `eps` or less, itself included, number or weigh `min_samples`.
    pub fn new(eps: f64, min_samples: usize) -> Self {
        Self { eps, min_samples }
    }

    /// Like a plain fit, but each item counts by its weight. A negative one can keep its neighbours from being cores.
    pub fn fit_weighted(&self, data: &dyn Dissimilarity, weights: &[f64], control: &Control) -> Result<DbscanFit> {
        let sizes: Vec<f64> = weights.iter().map(|weight| weight.abs()).collect();
        Weighted::new(data, &sizes)?.weights_for(data.len())?;
        self.cluster(data, Some(weights), control)
    }

    fn check(&self) -> Result<()> {
        Error::check_non_negative("eps", self.eps)?;
        Error::check_positive("min_samples", self.min_samples)
    }

    fn cluster(&self, data: &dyn Dissimilarity, weights: Option<&[f64]>, control: &Control) -> Result<DbscanFit> {
        self.check()?;
        let (cores, labels) = match Copies::if_common(data) {
            Some(copies) => self.label_distinct(data, &copies, weights, control)?,
            None => self.label(data, weights, control)?,
        };
        Ok(DbscanFit { model: DbscanModel::new(self.eps, cores), labels })
    }

    fn label_distinct(
        &self,
        data: &dyn Dissimilarity,
        copies: &Copies,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<(Labels, Labels)> {
        let (mut distinct, mut totals, mut places) = (Vec::new(), Vec::new(), vec![0; data.len()]);
        for (row, first) in copies.first.iter().map(|&first| first as usize).enumerate() {
            if first == row {
                places[row] = distinct.len();
                distinct.push(row);
                totals.push(0.0);
            }
            places[row] = places[first];
            totals[places[row]] += weights.map_or(1.0, |weights| weights[row]);
        }
        let (cores, labels) = self.label(&*Subset::of(data, &distinct), Some(&totals), control)?;
        Ok((cores.select(&places), labels.select(&places)))
    }

    /// The labels of the cores alone, and of all items.
    fn label(&self, data: &dyn Dissimilarity, weights: Option<&[f64]>, control: &Control) -> Result<(Labels, Labels)> {
        let index = Index::new_with(data, control)?;
        let (search, limit) = (index.search_stored(), index.curve().largest_key(self.eps));
        let (needed, weights) = (self.min_samples as f64, weights.map(|weights| index.by_slot(weights)));
        let numbered = |components: &[u32]| {
            let groups = index.by_row(components).into_iter();
            Labels::by_first_appearance(
                groups.map(|group| (group != links::NONE).then_some(group as usize)),
                data.len(),
            )
        };

        // A list of pairs may take a few times the memory of the rows.
        let dims = data.geometry().map_or(32, |geometry| geometry.points.dims());
        let pairs = if dims >= pairs::LEAST_DIMS { Pairs::find(&search, limit, dims.min(128), control)? } else { None };
        let (cores, borders);
        if let Some(pairs) = pairs {
            cores = numbered(&pairs.components(needed, weights.as_deref()));
            borders = pairs.lowest_clusters(&index.by_slot(&cores));
        } else {
            let densities = densities(&search, limit, needed, weights.as_deref(), control)?;
            cores = numbered(&links::components(&search, limit, &densities, control)?);
            let is_asked = |slot: usize| densities[slot] == Density::Sparse;
            borders = lowest_clusters(&search, limit, &index.by_slot(&cores), is_asked, control)?;
        }
        let mut labels = index.by_row(&borders);
        labels.iter_mut().zip(&*cores).for_each(|(label, &core)| *label = core.max(*label));
        Ok((cores, labels.try_into()?))
    }
}

impl DbscanFit {
    /// The role of each item.
    pub fn roles(&self) -> Vec<Role> {
        let role = |clusters| match clusters {
            (Some(_), _) => Role::Core,
            (None, Some(_)) => Role::Border,
            (None, None) => Role::Noise,
        };
        self.model.cores.clusters().zip(self.labels.clusters()).map(role).collect()
    }
}

impl DbscanModel {
    fn new(eps: f64, cores: Labels) -> Self {
        Self {
            #[cfg(feature = "serde")]
            format: clus_core::FormatVersion,
            // JSON has no infinity.
            eps: eps.min(f64::MAX),
            cores,
        }
    }

    /// The items that are cores, ascending.
    pub fn cores(&self) -> Vec<usize> {
        self.cores.clusters().enumerate().filter_map(|(item, cluster)| cluster.map(|_| item)).collect()
    }

    fn label(&self, queries: &dyn Queries, control: &Control) -> Result<Labels> {
        Error::check_shape("stored items behind the queries", self.cores.len(), queries.stored_len())?;
        let index = Index::behind(queries, control)?;
        let (search, limit) = (index.search(queries)?, index.curve().largest_key(self.eps));
        search.by_query(&lowest_clusters(&search, limit, &index.by_slot(&self.cores), |_| true, control)?).try_into()
    }
}

clus_core::fit_distances!(Dbscan => DbscanFit, |dbscan, data, control| dbscan.cluster(data, None, control));
clus_core::predict_queries!(DbscanModel, DbscanModel::label);

#[cfg(feature = "serde")]
fn checked_eps<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let eps = serde::Deserialize::deserialize(deserializer)?;
    Error::check_non_negative("eps", eps)
        .map(|()| eps)
        .map_err(|cause| serde::de::Error::custom(Error::Model(cause.to_string())))
}

/// Tables with an entry for each cluster must stay as small as the model.
#[cfg(feature = "serde")]
fn checked_cores<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Labels, D::Error> {
    let cores: Labels = serde::Deserialize::deserialize(deserializer)?;
    let damage = || serde::de::Error::custom(Error::Model("it has more clusters than items".into()));
    (cores.cluster_count() <= cores.len()).then_some(cores).ok_or_else(damage)
}
