"""Hierarchical clustering, under SciPy's and scikit-learn's names."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.utils import check_array

from clus import _native
from clus._distances import pdist
from clus._estimators import MetricEstimator
from clus._inputs import checked_choice, checked_count, checked_number, packed
from clus._space import MetricLike, Space


def linkage(
    y: Any,
    method: str = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    memory_budget: int | None = None,
    **metric_params: Any,
) -> NDArray[np.float64]:
    """SciPy's linkage matrix, from rows, from condensed distances, or from a square matrix with "precomputed".

    ``memory_budget`` is the most bytes for a matrix of distances (2 GB by default); it changes only the time.
    ``optimal_ordering`` is left to SciPy, and needs all the distances.
    """
    is_condensed = isinstance(metric, str) and metric not in ("levenshtein", "hamming") and _is_flat(y)
    space = Space(y, "precomputed" if is_condensed else metric, metric_params)
    tree = _agglomerate(space, method, memory_budget)
    if optimal_ordering:
        from scipy.cluster.hierarchy import optimal_leaf_ordering

        tree = optimal_leaf_ordering(tree, y if is_condensed else pdist(y, metric, **metric_params))
    return tree


def fcluster(
    Z: ArrayLike,
    t: float,
    criterion: str = "inconsistent",
    depth: int = 2,
    R: ArrayLike | None = None,
    monocrit: ArrayLike | None = None,
) -> NDArray[np.int32]:
    """Flat clusters by SciPy's criteria, numbered from 1 by first appearance."""
    checked_choice("criterion", criterion, "inconsistent", "distance", "maxclust", "monocrit", "maxclust_monocrit")
    tree, t = _tree(Z), checked_number("t", t)
    if criterion == "inconsistent":
        scores = tree.inconsistency(checked_count("depth", depth)) if R is None else _doubles(_doubles(R)[..., -1])
    elif criterion.endswith("monocrit"):
        if monocrit is None:
            raise ValueError(f"the criterion {criterion!r} needs monocrit")
        scores = _doubles(monocrit)
    else:
        scores = tree.heights()
    if criterion.startswith("maxclust"):
        return tree.cut_score_to_count(scores.ravel(), checked_count("t", int(min(t, scores.size + 1)))) + 1
    return tree.cut_score(scores.ravel(), t) + 1


def cophenet(Z: ArrayLike, Y: ArrayLike | None = None) -> Any:
    """The condensed cophenetic distances. With the original distances ``Y``, first their correlation with those."""
    tree = _tree(Z)
    return tree.cophenetic() if Y is None else (tree.correlation(Space(Y, "precomputed").native), tree.cophenetic())


def leaves_list(Z: ArrayLike) -> NDArray[np.int32]:
    """The rows from left to right in the dendrogram."""
    return _tree(Z).leaves().astype(np.int32)


def to_newick(Z: ArrayLike, names: Iterable[object] | None = None) -> str:
    """The tree as Newick text with quoted names, which are the row numbers by default."""
    tree = _tree(Z)
    return tree.newick([str(name) for name in (range(len(tree.heights()) + 1) if names is None else names)])


class AgglomerativeClustering(ClusterMixin, MetricEstimator):
    """Hierarchical clustering with the parameters and attributes of scikit-learn's, and all seven linkages.

    Clusters are numbered by first appearance. The whole tree is always computed, so ``memory`` and
    ``compute_full_tree`` change nothing. ``connectivity`` is a dense or sparse matrix, or a function from X to one,
    whose entries other than 0 mark the rows that may merge.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: MetricLike = "euclidean",
        memory: object = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        memory_budget: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.memory_budget = memory_budget

    def fit(self, X: Any, y: object = None) -> "AgglomerativeClustering":
        """Builds and cuts the tree. ``linkage_matrix_`` holds it in SciPy's form, for other cuts and for plots."""
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be set, and the other None")
        count = None if self.n_clusters is None else checked_count("n_clusters", self.n_clusters)
        threshold = 0.0 if count else checked_number("distance_threshold", self.distance_threshold)
        if not threshold >= 0:
            raise ValueError(f"distance_threshold must be 0 or more, but is {threshold}")

        self.linkage_matrix_, self.n_connected_components_ = self._grow(self._fit_space(X))
        tree = _native.Tree(self.linkage_matrix_)
        self.children_, heights = self.linkage_matrix_[:, :2].astype(np.intp), tree.heights()
        self.__dict__.pop("distances_", None)
        if self.compute_distances or count is None:
            self.distances_ = heights
        # Unlike SciPy, scikit-learn leaves out a merge at exactly the threshold.
        self.n_clusters_ = count or int(np.count_nonzero(heights >= threshold)) + 1
        self.labels_, self.n_leaves_ = tree.cut_count(self.n_clusters_).astype(np.intp), len(heights) + 1
        return self

    def _grow(self, space: Space) -> tuple[NDArray[np.float64], int]:
        """The linkage matrix, and the number of components of ``connectivity``."""
        if self.connectivity is None:
            return _agglomerate(space, self.linkage, self.memory_budget), 1
        given = self.connectivity(space.data) if callable(self.connectivity) else self.connectivity
        links = check_array(given, accept_sparse=["csr", "csc", "coo"], input_name="connectivity")
        if links.shape != (len(space), len(space)):
            raise ValueError(f"connectivity has the shape {links.shape}, but X has {len(space)} rows")
        pairs = np.column_stack(links.nonzero()).astype(np.uintp, order="C")
        tree, components = _native.constrained_linkage(space.native, str(self.linkage), pairs)
        if components > 1:
            message = f"connectivity has {components} components, so every two were linked at their closest rows"
            warnings.warn(message, UserWarning, stacklevel=3)
        return tree, components


def _agglomerate(space: Space, method: object, memory_budget: int | None) -> NDArray[np.float64]:
    budget = None if memory_budget is None else checked_count("memory_budget", memory_budget, least=0)
    points = space.data if space.kind == "points" and space.data.dtype != np.bool_ else None
    return _native.linkage(space.native, points, str(method), budget)


def _is_flat(y: Any) -> bool:
    return y.ndim == 1 if hasattr(y, "ndim") else len(y) > 0 and np.isscalar(y[0])


def _doubles(values: ArrayLike) -> NDArray[np.float64]:
    return packed(np.asarray(values, dtype=np.float64))


def _tree(Z: ArrayLike) -> _native.Tree:
    rows = _doubles(Z)
    if rows.ndim != 2:
        raise ValueError(f"a linkage matrix has two axes, but this has the shape {rows.shape}")
    return _native.Tree(rows)
