//! DBSCAN (Ester et al., 1996), in three searches that store no neighbour list: find the cores, link the cores within
//! eps of each other, and give the other items to a core within eps. Each search stops as soon as its answer is
//! settled, so a large eps costs no more than a small one.

mod borders;
mod cores;
mod links;
mod tiled;

use clus_core::{Control, Dissimilarity, Error, Labels, Queries, Result, Weighted};
use clus_index::Index;

use self::borders::lowest_clusters;
use self::cores::{Density, densities};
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
        let index = Index::new_with(data, control)?;
        let (search, limit) = (index.search_stored(), index.curve().largest_key(self.eps));

        let weights = weights.map(|weights| index.by_slot(weights));
        let densities = densities(&search, limit, self.min_samples as f64, weights.as_deref(), control)?;
        let components = links::components(&search, limit, &densities, control)?;
        let groups =
            index.by_row(&components).into_iter().map(|group| (group != links::NONE).then_some(group as usize));
        let cores = Labels::by_first_appearance(groups, data.len());

        let mut labels = index.by_slot(&cores);
        let borders = lowest_clusters(&search, limit, &labels, |slot| densities[slot] == Density::Sparse, control)?;
        labels.iter_mut().zip(borders).for_each(|(label, border)| *label = border.max(*label));
        Ok(DbscanFit { model: DbscanModel::new(self.eps, cores), labels: index.by_row(&labels).try_into()? })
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
