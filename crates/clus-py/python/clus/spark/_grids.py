"""CLIQUE and STING, from merged counts of cells."""

from typing import NoReturn

from clus import _clique, _native, _sting
from clus._inputs import optional_count
from clus._regions import GridCluster, Subspace, Table, cell_table
from clus.spark._blocks import Blocks
from clus.spark._params import ClusteringParams, Parameter, flag, integer, number, numbers
from clus.spark._stages import BlockEstimator, ClusteringModel


class _GridParams(ClusteringParams):
    cellWidth = Parameter(number, None, "The width of a cell, in place of a number of intervals or a depth.")
    bounds = Parameter(numbers, None, "A (low, high) pair for each column; the smallest box round the rows if None.")


class _CliqueParams(_GridParams):
    intervals = Parameter(integer, None, "The intervals along each column; 10 if None.")
    threshold = Parameter(number, None, "A cell is dense if its share of the rows is above this; 0.02 if None.")
    minPoints = Parameter(integer, None, "The rows of a dense cell, in place of threshold.")
    subspaces = Parameter(flag, True, "False keeps to the space of all the columns.")
    mdl = Parameter(flag, False, "Drops subspaces whose dense cells hold few rows. That can lose clusters.")
    maxSubspaces = Parameter(integer, _clique.Clique().max_subspaces, "Refuses a search of more subspaces.")
    maxUnits = Parameter(integer, _clique.Clique().max_units, "Refuses a search that finds more dense cells.")


class _StingParams(_GridParams):
    depth = Parameter(integer, None, "The leaves cut each column into 2 ** depth intervals; 4 if None.")
    minPoints = Parameter(integer, 1, "The rows that a leaf needs to be part of a region.")


def _no_members() -> NoReturn:
    raise ValueError("the rows stay in Spark; filter the result of transform to list those of a cluster")


class _GridModel(ClusteringModel):
    @property
    def clusters(self) -> list[GridCluster]:
        """The ``dims``, ``size``, ``boxes`` and ``description`` of each cluster, by its label."""
        features = self._features()
        names = [f"{features.name}[{dim}]" for dim in range(self._fitted.dims())]
        subspaces, places = self._fitted.clusters()
        spaces = [Subspace(dims, names, regions, _no_members) for dims, regions in subspaces]
        return [GridCluster(spaces[space], region) for space, region in places]


class CliqueModel(_CliqueParams, _GridModel):
    """The clusters of all subspaces. A row takes the one with the most columns, and then the most rows."""


class StingModel(_StingParams, _GridModel):
    """The hierarchy of cells, and the connected regions of its leaves."""

    def cells(self, level: int | None = None) -> Table:
        """The ``index``, ``low`` and ``high`` edges and ``count`` of the occupied cells, by default of the leaves."""
        return cell_table(self._fitted.cells(optional_count("level", level, least=0)), self._fitted.dims())


class Clique(_CliqueParams, BlockEstimator):
    """Finds the connected dense cells of a grid in every subset of the columns.

    Its parameters are ``intervals`` or ``cellWidth``, ``threshold`` or ``minPoints``, ``bounds``, ``subspaces``,
    ``mdl``, ``maxSubspaces``, ``maxUnits``, ``featuresCol`` and ``predictionCol``; see ``explainParams``.
    """

    def _fit_blocks(self, blocks: Blocks) -> CliqueModel:
        value = self.getOrDefault
        local = _clique.Clique(
            value("intervals"),
            value("threshold"),
            cell_width=value("cellWidth"),
            min_points=value("minPoints"),
            subspaces=value("subspaces"),
            mdl=value("mdl"),
            bounds=value("bounds"),
            max_subspaces=value("maxSubspaces"),
            max_units=value("maxUnits"),
        )
        return CliqueModel(_native.BlockModel.clique(blocks, local._options(blocks.dims)))


class Sting(_StingParams, BlockEstimator):
    """Counts the rows in a hierarchy of cells, and finds the connected regions of its dense leaves.

    Its parameters are ``depth`` or ``cellWidth``, ``minPoints``, ``bounds``, ``featuresCol`` and ``predictionCol``;
    see ``explainParams``.
    """

    def _fit_blocks(self, blocks: Blocks) -> StingModel:
        value = self.getOrDefault
        local = _sting.Sting(
            value("depth"), cell_width=value("cellWidth"), min_points=value("minPoints"), bounds=value("bounds")
        )
        return StingModel(_native.BlockModel.sting(blocks, local._options(blocks.dims)))
