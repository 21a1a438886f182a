"""CLIQUE."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from clus import _native
from clus._inputs import checked_count, checked_flag, checked_points, optional_count, optional_number
from clus._regions import (
    GridCluster,
    Subspace,
    Table,
    cell_table,
    check_at_most_one,
    column_names,
    optional_sides,
)


class Clique(ClusterMixin, BaseEstimator):
    """Finds the connected dense cells of a grid in every subset of the columns.

    Parameters
    ----------
    intervals, cell_width : one of them at most
        The number of intervals along each column (10 by default), or their width.
    threshold, min_points : one of them at most
        A cell is dense if its share of the rows is above ``threshold`` (0.02 by default), or it has ``min_points``.
    subspaces : bool
        False keeps to the space of all the columns.
    mdl : bool
        Drops subspaces of two or more columns whose dense cells hold few rows. That can lose clusters.
    bounds : a (low, high) pair for each column
        The box that the grid divides. The default is the smallest that holds the rows.
    max_subspaces, max_units : int
        A search that has to count more subspaces, or finds more dense cells in them, raises ValueError.

    Attributes
    ----------
    labels_ : array
        For each row, the place in ``clusters_`` of its cluster with the most columns, then the most rows; or -1.
    """

    def __init__(
        self,
        intervals: int | None = None,
        threshold: float | None = None,
        *,
        cell_width: float | None = None,
        min_points: int | None = None,
        subspaces: bool = True,
        mdl: bool = False,
        bounds: ArrayLike | None = None,
        max_subspaces: int = 100_000,
        max_units: int = 2_000_000,
    ) -> None:
        self.intervals = intervals
        self.threshold = threshold
        self.cell_width = cell_width
        self.min_points = min_points
        self.subspaces = subspaces
        self.mdl = mdl
        self.bounds = bounds
        self.max_subspaces = max_subspaces
        self.max_units = max_units

    def fit(self, X: ArrayLike, y: object = None) -> "Clique":
        """Finds the clusters."""
        points = checked_points(self, X, reset=True)
        options = self._options(points.shape[1])
        self._fit, self.labels_ = _native.CliqueClusters.fit(points, options)
        self.__dict__.pop("clusters_", None)
        return self

    def _options(self, dims: int) -> dict[str, Any]:
        check_at_most_one(intervals=self.intervals, cell_width=self.cell_width)
        check_at_most_one(threshold=self.threshold, min_points=self.min_points)
        return {
            "intervals": optional_count("intervals", self.intervals),
            "cell_width": optional_number("cell_width", self.cell_width),
            "threshold": optional_number("threshold", self.threshold),
            "min_points": optional_count("min_points", self.min_points),
            "bounds": optional_sides("bounds", self.bounds, dims),
            "subspaces": checked_flag("subspaces", self.subspaces),
            "mdl": checked_flag("mdl", self.mdl),
            "max_subspaces": checked_count("max_subspaces", self.max_subspaces),
            "max_units": checked_count("max_units", self.max_units),
        }

    @cached_property
    def clusters_(self) -> list[GridCluster]:
        """The clusters of all subspaces. Those that label no row come last."""
        check_is_fitted(self, "labels_")
        names = column_names(self)
        subspaces = [
            Subspace(dims, names, regions, partial(self._fit.members, place))
            for place, (dims, regions) in enumerate(self._fit.subspaces())
        ]
        return [GridCluster(subspaces[subspace], region) for subspace, region in self._fit.places()]

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The flat label of each row. A row need be inside the grid only along the columns of its cluster."""
        check_is_fitted(self, "labels_")
        return self._fit.predict(checked_points(self, X, reset=False))

    def cells(self) -> Table:
        """The occupied cells of the full space: their ``index``, ``low`` and ``high`` edges, and ``count``."""
        check_is_fitted(self, "labels_")
        return cell_table(self._fit.cells(), self.n_features_in_)
