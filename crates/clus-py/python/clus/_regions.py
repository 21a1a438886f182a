"""What CLIQUE and STING share: clusters of cells, tables of cells, and the checks of a grid's parameters."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from clus import _native

Table = dict[str, NDArray[Any]]
Sides = list[tuple[float, float]]
Members = Callable[[], Sequence[NDArray[np.intp]]]


class Subspace:
    """The regions over some columns. `members` lists the rows of each, and is called at most once."""

    def __init__(self, dims: Sequence[int], names: Sequence[str], regions: _native.GridRegions, members: Members):
        self.dims = tuple(dims)
        self.names = [names[dim] for dim in dims]
        self.regions = regions
        self.sizes = regions.sizes()
        self._list_members = members

    @cached_property
    def members(self) -> Sequence[NDArray[np.intp]]:
        return self._list_members()


class GridCluster:
    """Cells joined by their faces: a cluster of ``Clique``, or a region of ``Sting``."""

    def __init__(self, space: Subspace, number: int) -> None:
        self._space = space
        self._number = number

    @property
    def dims(self) -> tuple[int, ...]:
        """The columns that it spans, ascending."""
        return self._space.dims

    @property
    def size(self) -> int:
        """The number of its rows."""
        return self._space.sizes[self._number]

    @property
    def members(self) -> NDArray[np.intp]:
        """Its rows, ascending."""
        return self._space.members[self._number]

    @property
    def boxes(self) -> list[Sides]:
        """Boxes whose union it is, the largest first. Each has a (low, high) pair for each of ``dims``."""
        return self._cover[0]

    @property
    def description(self) -> str:
        """Its largest boxes in words, such as "30 ≤ age < 50 and 4 ≤ salary < 8"."""
        return self._cover[1]

    @cached_property
    def _cover(self) -> tuple[list[Sides], str]:
        return self._space.regions.cover(self._number, self._space.names)

    def __repr__(self) -> str:
        return f"<GridCluster of {self.size} rows: {self.description}>"


def cell_table(flat: Sequence[NDArray[Any]], dims: int, attributes: int = 0) -> Table:
    counts, indices, edges, statistics = flat
    low, high = np.moveaxis(edges.reshape(-1, dims, 2), 2, 0)
    table = {"index": indices.reshape(-1, dims), "low": low, "high": high, "count": counts}
    if attributes:
        table |= zip(("mean", "std", "min", "max"), np.moveaxis(statistics.reshape(-1, attributes, 4), 2, 0))
    return table


def column_names(estimator: BaseEstimator) -> list[str]:
    return list(getattr(estimator, "feature_names_in_", [f"x{dim}" for dim in range(estimator.n_features_in_)]))


def check_at_most_one(**parameters: object) -> None:
    if all(value is not None for value in parameters.values()):
        raise ValueError(f"give {' or '.join(parameters)}, but not both")


def checked_pair(name: str, pair: Any) -> tuple[float, float]:
    """None leaves an end open."""
    try:
        low, high = pair
        return -np.inf if low is None else float(low), np.inf if high is None else float(high)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a (low, high) pair of numbers, but is {pair!r}") from error


def optional_sides(name: str, sides: ArrayLike | None, dims: int) -> Sides | None:
    if sides is None:
        return None
    pairs = np.asarray(sides, dtype=object)
    if pairs.shape != (dims, 2):
        raise ValueError(f"{name} must have a (low, high) pair for each of the {dims} columns, but is {sides!r}")
    return [checked_pair(f"each side of {name}", pair) for pair in pairs]
