"""STING."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from clus import _native
from clus._inputs import (
    checked_count,
    checked_flag,
    checked_number,
    checked_points,
    optional_count,
    optional_number,
    packed,
)
from clus._regions import (
    GridCluster,
    Subspace,
    Table,
    cell_table,
    check_at_most_one,
    checked_pair,
    column_names,
    optional_sides,
)

Attribute = int | str
Range = tuple[float | None, float | None]


class StingAnswer(Sequence[GridCluster]):
    """The regions that match a query, from the one with the most rows.

    ``cells_visited`` counts the cells whose statistics were read, and ``rows_read`` the rows that had to be.
    """

    def __init__(self, model: "Sting", options: dict[str, Any]) -> None:
        regions, members, self.cells_visited, self.rows_read = model._cells.regions(options)
        self._model, self._attributes = model, len(model.attribute_names_)
        self._space = Subspace(range(model.n_features_in_), column_names(model), regions, partial(list, members))
        self._regions = [GridCluster(self._space, number) for number in range(len(members))]

    def __len__(self) -> int:
        return len(self._regions)

    def __getitem__(self, place: Any) -> Any:
        return self._regions[place]

    def cells(self) -> Table:
        """The matching cells, as ``Sting.cells`` lists them, and the ``region`` of each."""
        flat, regions = self._space.regions.cells()
        return cell_table(flat, len(self._space.dims), self._attributes) | {"region": regions}

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The region that each row lies in, or -1."""
        return self._space.regions.predict(checked_points(self._model, X, reset=False))


class Sting(ClusterMixin, BaseEstimator):
    """A hierarchy of cells that hold the statistics of their rows, and finds connected regions by queries.

    Parameters
    ----------
    depth, cell_width : one of them at most
        The leaves cut each column into ``2 ** depth`` intervals (the default depth is 4), or are this wide.
    min_points : int
        The rows that a cell needs to be part of a region.
    bounds : a (low, high) pair for each column
        The box that the grid divides. The default is the smallest that holds the rows first fitted.

    Attributes
    ----------
    depth_ : int
        The level of the leaves. Level 0 is one cell.
    attribute_names_ : list
        The names of the attributes if they came with any, and otherwise their positions.
    """

    def __init__(
        self,
        depth: int | None = None,
        *,
        cell_width: float | None = None,
        min_points: int = 1,
        bounds: ArrayLike | None = None,
    ) -> None:
        self.depth = depth
        self.cell_width = cell_width
        self.min_points = min_points
        self.bounds = bounds

    def fit(self, X: ArrayLike, y: object = None, attributes: ArrayLike | None = None) -> "Sting":
        """Builds the hierarchy over the coordinates X. ``attributes`` has one value or one row for each row of X."""
        points = checked_points(self, X, reset=True)
        options = self._options(points.shape[1])
        values, names = _checked_attributes(attributes)
        self._cells = _native.StingCells.fit(points, values, options)
        self.attribute_names_, self.depth_ = names, self._cells.depth()
        return self._changed()

    def _options(self, dims: int) -> dict[str, Any]:
        check_at_most_one(depth=self.depth, cell_width=self.cell_width)
        return {
            "depth": optional_count("depth", self.depth, least=0),
            "cell_width": optional_number("cell_width", self.cell_width),
            "min_points": checked_count("min_points", self.min_points),
            "bounds": optional_sides("bounds", self.bounds, dims),
        }

    def partial_fit(self, X: ArrayLike, y: object = None, attributes: ArrayLike | None = None) -> "Sting":
        """Adds rows, numbered on from the earlier ones. They must lie inside the grid, which ``bounds`` can widen."""
        if not hasattr(self, "depth_"):
            return self.fit(X, attributes=attributes)
        values, names = _checked_attributes(attributes)
        self._check_same("attributes", self.attribute_names_, names)
        self._cells.add(checked_points(self, X, reset=False), values)
        return self._changed()

    def merge(self, other: "Sting") -> "Sting":
        """Adds the rows of a model that was fitted with the same bounds and cells, numbered on from its own."""
        if not isinstance(other, Sting):
            raise TypeError(f"other must be a Sting, but is {type(other)}")
        check_is_fitted(self, "depth_")
        check_is_fitted(other, "depth_")
        self._check_same("columns", column_names(self), column_names(other))
        self._check_same("attributes", self.attribute_names_, other.attribute_names_)
        self._cells.merge(other._cells)
        return self._changed()

    @cached_property
    def labels_(self) -> NDArray[np.int32]:
        """The region of each row so far, among the leaves that have ``min_points`` rows; or -1."""
        return self.query()

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The region of ``labels_`` that each row lies in, or -1."""
        check_is_fitted(self, "depth_")
        return self._cells.predict(checked_points(self, X, reset=False))

    def cells(self, level: int | None = None) -> Table:
        """The occupied cells of a level, by default the leaves.

        The keys are ``index``, ``low`` and ``high``, with a column for each of X; ``count``; and ``mean``, ``std``,
        ``min`` and ``max``, with a column for each attribute.
        """
        check_is_fitted(self, "depth_")
        flat = self._cells.cells(self.depth_ if level is None else checked_count("level", level, least=0))
        return cell_table(flat, self.n_features_in_, len(self.attribute_names_))

    def query(self, attribute: Attribute | None = None, between: Range | None = None, **more: Any) -> NDArray[np.int32]:
        """The region of each fitted row, or -1. It takes the conditions of ``regions``."""
        options = self._conditions(attribute, between, **more)
        return self._cells.labels(options)

    def regions(self, attribute: Attribute | None = None, between: Range | None = None, **more: Any) -> StingAnswer:
        """The connected regions of the cells that meet all the conditions. Its cost follows the size of the answer.

        Parameters
        ----------
        attribute, between
            An attribute, by position or name, and the closed range that it should lie in. None leaves an end open.
        ranges : dict
            More attributes and their ranges. A row is in range if it is in all of them.
        share : float, default 1
            The share of a cell's rows that must be in range.
        min_points, density
            The rows that a cell needs: in all (by default the model's number), and for each unit of its volume.
        region : a (low, high) pair for each column
            A box that a cell must reach into.
        level : int
            Judges the cells of this level instead of the leaves.
        exact : bool, default True
            False estimates the share from a cell's statistics, and reads no rows.
        """
        return StingAnswer(self, self._conditions(attribute, between, **more))

    def _conditions(
        self,
        attribute: Attribute | None,
        between: Range | None,
        *,
        ranges: Mapping[Attribute, Range] | None = None,
        share: float = 1.0,
        min_points: int | None = None,
        density: float = 0.0,
        region: ArrayLike | None = None,
        level: int | None = None,
        exact: bool = True,
    ) -> dict[str, Any]:
        if not hasattr(self, "depth_"):
            check_is_fitted(self, "depth_")
        if (attribute is None) != (between is None):
            raise ValueError("attribute and between go together; give both or neither")
        asked = [*([] if attribute is None else [(attribute, between)]), *dict(ranges or {}).items()]
        return {
            "ranges": [(self._position(name), *checked_pair("a range", pair)) for name, pair in asked],
            "share": checked_number("share", share),
            "min_points": optional_count("min_points", min_points),
            "density": checked_number("density", density),
            "region": optional_sides("region", region, self.n_features_in_),
            "level": optional_count("level", level, least=0),
            "exact": checked_flag("exact", exact),
        }

    def _position(self, attribute: Attribute) -> int:
        if not isinstance(attribute, str):
            return checked_count("attribute", attribute, least=0)
        if self.attribute_names_.count(attribute) != 1:
            raise ValueError(f"attribute must be exactly one of {self.attribute_names_}, but is {attribute!r}")
        return self.attribute_names_.index(attribute)

    @staticmethod
    def _check_same(what: str, fitted: Sequence[Attribute], given: Sequence[Attribute]) -> None:
        if fitted != given:
            raise ValueError(f"the {what} must be those that were fitted, {fitted}, but are {given}")

    def _changed(self) -> "Sting":
        self.__dict__.pop("labels_", None)
        return self


def _checked_attributes(attributes: Any) -> tuple[NDArray[np.float64] | None, list[Attribute]]:
    if attributes is None:
        return None, []
    values = check_array(attributes, ensure_2d=False, dtype=np.float64, order="C", input_name="attributes")
    values = packed(values.reshape(len(values), -1))
    names = list(getattr(attributes, "columns", [getattr(attributes, "name", None)]))
    return values, names if all(isinstance(name, str) for name in names) else list(range(values.shape[1]))
