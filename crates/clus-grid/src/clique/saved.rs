//! The saved forms of CLIQUE's results, which are checked as they load.

use clus_core::{Error, FormatVersion, Labels, Result};

use super::{CliqueFit, CliqueModel, Subspace};
use crate::cells::Cells;
use crate::grid::Grid;

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Model {
    format: FormatVersion,
    grid: Grid,
    subspaces: Vec<Subspace>,
    /// The rank of each cluster, by number.
    ranks: Vec<u32>,
}

impl From<CliqueModel> for Model {
    fn from(model: CliqueModel) -> Self {
        Self { format: FormatVersion, grid: model.grid, subspaces: model.subspaces, ranks: model.rank_of_number }
    }
}

impl TryFrom<Model> for CliqueModel {
    type Error = Error;

    fn try_from(Model { grid, subspaces, ranks, .. }: Model) -> Result<Self> {
        // No search reaches a subspace of more columns: it would have counted all of its projections.
        const MOST_COLUMNS: usize = 64;
        let is_sound = |Subspace { dims, regions }: &Subspace| {
            (dims.len() <= MOST_COLUMNS || dims.len() == grid.dims())
                && dims.is_sorted_by(|a, b| a < b)
                && dims.iter().all(|&dim| dim < grid.dims())
                && *regions.cells().grid() == grid.projected(dims)
        };
        let is_in_order = subspaces.is_sorted_by(|a, b| (a.dims.len(), &a.dims) < (b.dims.len(), &b.dims));
        if !(is_in_order && subspaces.iter().all(is_sound)) {
            return Err(Error::Model("its subspaces do not fit its grid".into()));
        }
        let (model, mut sorted) = (Self::unnumbered(grid, subspaces), ranks.clone());
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..model.clusters().len() as u32) {
            return Err(Error::Model("it does not rank each cluster once".into()));
        }
        Ok(model.in_order(ranks))
    }
}

#[derive(serde::Deserialize)]
pub(super) struct Fit {
    model: CliqueModel,
    labels: Labels,
    cells: Cells,
    cell_of_row: Vec<u32>,
}

impl TryFrom<Fit> for CliqueFit {
    type Error = Error;

    fn try_from(Fit { model, labels, cells, cell_of_row }: Fit) -> Result<Self> {
        let is_sound = model.grid == cells.grid
            && labels.len() == cell_of_row.len()
            && labels.cluster_count() <= model.clusters().len()
            && cell_of_row.iter().all(|&cell| (cell as usize) < cells.len());
        let fit = is_sound.then_some(Self { model, labels, cells, cell_of_row });
        fit.ok_or_else(|| Error::Model("its rows do not fit its cells".into()))
    }
}
