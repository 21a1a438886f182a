"""Splits a mixed table into the numeric and categorical columns of Gower's distance."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clus._inputs import refuse_sparse


def categorical_columns(X: Any, chosen: Sequence[Any] | None) -> list[bool]:
    """Marks the columns of text, booleans or a DataFrame's categories, and those `chosen` by name, position or mask."""
    refuse_sparse(X)
    cells = np.asarray(X, dtype=object)
    if cells.ndim != 2:
        raise ValueError(f"Gower's distance needs a table of rows and columns, but X has {cells.ndim} dimensions")
    marks = np.array([not all(_is_number(cell) or _is_gap(cell) for cell in column) for column in cells.T], dtype=bool)
    if hasattr(X, "dtypes"):
        marks |= [str(dtype) == "category" for dtype in X.dtypes]
    if chosen is not None and len(chosen) > 0:
        names = list(getattr(X, "columns", []))
        try:
            marks[[names.index(column) if isinstance(column, str) else column for column in chosen]] = True
        except (IndexError, ValueError) as error:
            raise ValueError(f"categorical must hold names or positions of columns, but is {chosen!r}") from error
    return list(marks.tolist())


def split_columns(cells: NDArray[Any], categorical: list[bool]) -> list[Any]:
    """An array with NaN for the gaps of each numeric column, and a list with None for those of each other."""
    if cells.ndim != 2 or cells.shape[1] != len(categorical):
        raise ValueError(f"expected a table of {len(categorical)} columns, but X has the shape {cells.shape}")
    return [
        [None if _is_gap(cell) else _name(cell) for cell in column]
        if is_categorical
        else np.array([np.nan if _is_gap(cell) else cell for cell in column], dtype=np.float64)
        for column, is_categorical in zip(cells.T, categorical, strict=True)
    ]


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _is_gap(cell: object) -> bool:
    """NaN and NaT differ from themselves, and pandas' NA compares as NA."""
    same = cell == cell  # noqa: PLR0124
    return cell is None or not (isinstance(same, bool | np.bool_) and same)


def _name(cell: Any) -> str:
    """A gap turns a column of integers into floats, so 1 and 1.0 must be one category."""
    return str(int(cell) if isinstance(cell, float | np.floating) and float(cell).is_integer() else cell)
