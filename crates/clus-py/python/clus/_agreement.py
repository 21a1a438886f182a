"""How well two labellings agree. Labels may be of any type, and -1 is a group like any other."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import coo_matrix
from sklearn.utils import check_array

from clus import _native
from clus._inputs import checked_choice, checked_number, packed

_AVERAGES = ("min", "geometric", "arithmetic", "max")


def adjusted_rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The share of the pairs of rows on which both agree, corrected so that chance gives 0."""
    return _table(labels_true, labels_pred).adjusted_rand()


def fowlkes_mallows_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The geometric mean of precision and recall over the pairs of rows that share a group."""
    return _table(labels_true, labels_pred).fowlkes_mallows()


def normalized_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """The mutual information over an average of the two entropies."""
    average = checked_choice("average_method", average_method, *_AVERAGES)
    return _table(labels_true, labels_pred).mutual_information(average, False)


def adjusted_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """The normalised mutual information, corrected so that chance gives 0."""
    average = checked_choice("average_method", average_method, *_AVERAGES)
    return _table(labels_true, labels_pred).mutual_information(average, True)


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """Whether no cluster mixes classes, whether no class is split, and their harmonic mean weighted by `beta`."""
    return _table(labels_true, labels_pred).v_measure(checked_number("beta", beta))


def v_measure_score(labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0) -> float:
    """The harmonic mean of homogeneity and completeness, in which the latter counts `beta` times as much."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta)[2]


def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: DTypeLike = np.int64,
) -> Any:
    """The rows that each class shares with each cluster, both in sorted order, plus `eps`."""
    if sparse and eps is not None:
        raise ValueError("eps would fill every cell, so it cannot go with sparse=True")
    *first_rows, counts = _table(labels_true, labels_pred).cells().reshape(-1, 3).T
    sides = zip((labels_true, labels_pred), first_rows, strict=True)
    names, places = zip(*(np.unique(np.asarray(side)[rows], return_inverse=True) for side, rows in sides), strict=True)
    table = coo_matrix((counts.astype(dtype), places), shape=tuple(map(len, names)))
    if sparse:
        return table.tocsr()
    return table.toarray() if eps is None else table.toarray() + eps


def checked_labels(labels: ArrayLike, name: str) -> NDArray[Any]:
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(f"{name} must be 1D, with one label per row, but has the shape {values.shape}")
    if values.dtype.kind in "fO":
        check_array(values, ensure_2d=False, ensure_min_samples=0, dtype=None, input_name=name)
    return values


def _table(labels_true: ArrayLike, labels_pred: ArrayLike) -> _native.Agreement:
    return _native.Agreement(_codes(labels_true, "labels_true"), _codes(labels_pred, "labels_pred"))


def _codes(labels: ArrayLike, name: str) -> NDArray[np.int64]:
    values = checked_labels(labels, name)
    if values.dtype.kind not in "biu":
        values = np.unique(values, return_inverse=True)[1]
    return packed(values.astype(np.int64, copy=False))
