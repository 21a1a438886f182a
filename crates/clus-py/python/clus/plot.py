"""Figures of clusterings, which a notebook shows and ``Figure.save`` writes as SVG or PNG.

Labels are integers, and a negative one is noise. Axes take their names from a data frame, or from ``columns``.
``names`` has one for each row, and is shown where there is room.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from clus import _native
from clus._clique import Clique
from clus._density import OPTICS
from clus._figure import Figure
from clus._graphs import checked_square, graph_of
from clus._hierarchy import AgglomerativeClustering, _tree
from clus._inputs import checked_count, optional_count, optional_number, plain_points
from clus._mixture import GaussianMixture
from clus._regions import GridCluster, cell_table
from clus._space import MetricLike, Space, flat_numbers
from clus._sting import Sting, StingAnswer

__all__ = [
    "Figure",
    "cells",
    "dendrogram",
    "ellipses",
    "graph",
    "k_distance",
    "reachability",
    "scatter",
    "score_curve",
    "silhouette",
]

Names = Iterable[object] | None


def scatter(
    X: Any,
    labels: ArrayLike,
    *,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    columns: Names = None,
    names: Names = None,
) -> Figure:
    """The rows in their clusters' colours, along two principal components if there are more than two columns.

    With a ``metric`` it is a map of the distances, so X may also be strings, a mixed table or "precomputed".
    """
    if metric is None:
        if metric_params:
            raise ValueError("metric_params needs a metric")
        layout = _layout(X, columns)
    else:
        space = Space(X, metric, metric_params)
        layout = _native.Layout.distances(space.native)
        if names is None and space.kind == "strings":
            names = space.data
    return Figure(layout.scatter(_labels(labels), _texts(names)))


def ellipses(X: ArrayLike, model: GaussianMixture, *, columns: Names = None) -> Figure:
    """The rows as a fitted mixture labels them, and each component at two standard deviations."""
    _check_kind(model, GaussianMixture)
    labels = _labels(model.predict(X))
    return Figure(_layout(X, columns).scatter(labels, [], mixture=model._model()))


def cells(X: ArrayLike, model: Clique | Sting | StingAnswer, *, columns: Names = None) -> Figure:
    """The rows over the cells of their clusters, along the two columns that tell those apart best."""
    _check_kind(model, Clique, Sting, StingAnswer)
    found = model.regions() if isinstance(model, Sting) else model
    labels = _labels(found.predict(X))
    if isinstance(found, Clique):
        shown = {int(label): found.clusters_[label] for label in np.unique(labels[labels >= 0])}
    else:
        shown = dict(enumerate(found))
    return Figure(_layout(X, columns, labels).scatter(labels, [], cells=_cells(shown)))


def graph(
    matrix: Any, labels: ArrayLike, *, X: ArrayLike | None = None, columns: Names = None, names: Names = None
) -> Figure:
    """The edges of a dense or sparse matrix of weights, such as an ``affinity_matrix_``.

    The nodes lie where ``scatter`` puts the rows of X. Without X, joined nodes are drawn together.
    """
    edges, labels = graph_of(checked_square(BaseEstimator(), matrix), 0), _labels(labels)
    layout = _native.Layout.graph(edges, labels) if X is None else _layout(X, columns)
    return Figure(layout.scatter(labels, _texts(names), graph=edges))


def dendrogram(
    tree: ArrayLike | AgglomerativeClustering,
    labels: ArrayLike | None = None,
    *,
    cut: float | None = None,
    names: Names = None,
) -> Figure:
    """The top 50 branches of a linkage matrix, or of a fitted estimator with its labels. ``cut`` marks a height."""
    if isinstance(tree, AgglomerativeClustering):
        check_is_fitted(tree)
        labels, tree = tree.labels_ if labels is None else labels, tree.linkage_matrix_
    colours, leaves = None if labels is None else _labels(labels), None if names is None else _texts(names)
    return Figure(_native.Figure.dendrogram(_tree(tree), colours, leaves, optional_number("cut", cut)))


def reachability(model: OPTICS, *, cut: float | None = None) -> Figure:
    """The valleys of a fitted OPTICS with its own clusters, or with those of a ``cut`` at another eps."""
    _check_kind(model, OPTICS)
    check_is_fitted(model)
    labels = _labels(model.labels_ if cut is None else model.extract_dbscan(cut))
    if cut is None and model.cluster_method == "dbscan":
        cut = model.max_eps if model.eps is None else model.eps
    nested = model.cluster_hierarchy_.tolist() if cut is None else []
    return Figure(_native.Figure.reachability(model.ordering_.tolist(), model.reachability_, labels, cut, nested))


def k_distance(
    X: Any,
    min_samples: int = 5,
    *,
    eps: float | None = None,
    metric: MetricLike = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
) -> Figure:
    """The least eps that makes each row a core of DBSCAN, ascending. A good eps lies at the knee."""
    samples, eps = checked_count("min_samples", min_samples, least=2), optional_number("eps", eps)
    return Figure(_native.Figure.k_distance(Space(X, metric, metric_params).native, samples, eps))


def silhouette(values: ArrayLike, labels: ArrayLike) -> Figure:
    """The silhouette of each row, cluster by cluster. Noise and NaN are left out."""
    return Figure(_native.Figure.silhouette(np.array(values, dtype=np.float64).ravel(), _labels(labels)))


def score_curve(ks: Iterable[int], scores: ArrayLike, *, name: str = "Score", chosen: int | None = None) -> Figure:
    """A score against the number of clusters, with a line at the ``chosen`` one."""
    counts = [checked_count("k", k) for k in ks]
    return Figure(_native.Figure.score_curve(name, counts, flat_numbers(scores), optional_count("chosen", chosen)))


def _check_kind(model: object, *kinds: type) -> None:
    if not isinstance(model, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"model must be a {wanted} of clus, but is {type(model)}")


def _texts(names: Names) -> list[str]:
    return [] if names is None else [str(name) for name in names]


def _labels(labels: ArrayLike) -> NDArray[np.int32]:
    given = np.asarray(labels)
    if given.ndim == 1 and given.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            whole = given.astype(np.int32)
        if np.array_equal(whole, given):
            return whole
    raise ValueError("labels must be a flat sequence of 32-bit integers, with -1 for noise")


def _layout(X: Any, columns: Names, labels: NDArray[np.int32] | None = None) -> _native.Layout:
    points = plain_points(X)
    if columns is None:
        columns = getattr(X, "columns", [f"x{dim}" for dim in range(points.shape[1])])
    return _native.Layout.points(points, _texts(columns), labels)


def _cells(clusters: Mapping[int, GridCluster]) -> list[tuple[int, tuple[int, ...], NDArray[np.float64]]]:
    """Each label with its columns and the edges of its cells. A subspace's cells are fetched once."""
    by_space = {}
    for space in {cluster._space for cluster in clusters.values()}:
        flat, regions = space.regions.cells()
        table = cell_table(flat, len(space.dims))
        edges = np.stack([table["low"], table["high"]], axis=2)[np.argsort(regions, kind="stable")]
        by_space[space] = np.split(edges, np.cumsum(np.bincount(regions)))
    return [(label, cluster.dims, by_space[cluster._space][cluster._number]) for label, cluster in clusters.items()]
