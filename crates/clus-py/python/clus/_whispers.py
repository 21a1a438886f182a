"""Chinese Whispers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags

from clus import _native
from clus._estimators import MetricEstimator
from clus._graphs import checked_square, graph_of, into_matrix
from clus._inputs import RandomState, checked_choice, checked_count, checked_number, seed_from
from clus._space import MetricLike, Space

DEFAULT_NEIGHBORS = 10


class ChineseWhispers(ClusterMixin, MetricEstimator):
    """Finds the number of clusters itself: each row keeps taking the label that its neighbours favour.

    Give one of ``radius``, ``n_neighbors`` and ``threshold``. Without any, a row is joined to its 10 nearest others.

    Args:
        radius: Joins the rows at this distance or less, with weight 1.
        n_neighbors: Joins each row to this many nearest others, with weight 1 if the choice is mutual and else 0.5.
        threshold: Joins the rows whose similarity is above this, with the similarity as the weight.
        affinity: The similarity: "cosine", "rbf" (exp(-gamma * distance ** 2)), or "precomputed", for which ``X`` is
            a dense or sparse matrix of weights. "auto" is the cosine, or 1 - distance if ``metric`` is not Euclidean.
        weighting: A vote is the edge's weight ("top"), or that over the voter's degree ("lin") or over
            log2(degree + 1) ("log").
        max_iter: The most rounds in a run.
        n_runs: The labels of more than one run are their consensus.

    Attributes:
        labels_: The cluster of each row. A row without edges is a cluster of its own.
        agreement_: For each row, the share of the runs that put it with the greatest part of its cluster.
        affinity_matrix_: The graph, as a symmetric sparse matrix.
        n_clusters_: The number of clusters.
        n_iter_: The most rounds that a run took.
        converged_: Whether every run settled within ``max_iter``.
    """

    def __init__(
        self,
        radius: float | None = None,
        *,
        n_neighbors: int | None = None,
        threshold: float | None = None,
        affinity: str = "auto",
        gamma: float = 1.0,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        p: float | None = None,
        weighting: str = "top",
        max_iter: int = 20,
        n_runs: int = 1,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.radius = radius
        self.n_neighbors = n_neighbors
        self.threshold = threshold
        self.affinity = affinity
        self.gamma = gamma
        self.metric = metric
        self.metric_params = metric_params
        self.p = p
        self.weighting = weighting
        self.max_iter = max_iter
        self.n_runs = n_runs
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> "ChineseWhispers":
        """Builds the graph and clusters it."""
        weighting = checked_choice("weighting", self.weighting, "top", "lin", "log")
        max_iter, runs = checked_count("max_iter", self.max_iter), checked_count("n_runs", self.n_runs)
        seed, graph = seed_from(self.random_state), self._graph(X)
        fit = graph.whispers(weighting, max_iter, runs, seed, self._threads)
        labels, self.agreement_, self.n_iter_, self.converged_ = fit
        self.labels_, self.n_clusters_ = labels.astype(np.intp), int(labels.max()) + 1
        self.affinity_matrix_ = into_matrix(graph)
        return self

    def _graph(self, X: Any) -> _native.Graph:
        affinity = checked_choice("affinity", self.affinity, "auto", "cosine", "rbf", "precomputed")
        given = [name for name in ("radius", "n_neighbors", "threshold") if getattr(self, name) is not None]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")
        if affinity == "precomputed":
            if given not in ([], ["threshold"]) or self.metric not in ("euclidean", "precomputed"):
                raise ValueError("affinity='precomputed' takes weights, so it takes no radius, n_neighbors or metric")
            graph = graph_of(checked_square(self, X), self._threads)
            if given:
                graph.keep_above(checked_number("threshold", self.threshold))
            return graph
        if self.threshold is not None:
            return self._similarity_graph(X, affinity, checked_number("threshold", self.threshold))
        if affinity != "auto":
            raise ValueError(f"affinity={affinity!r} needs a threshold; a radius and n_neighbors follow the metric")
        space = self._fit_space(X)
        if self.radius is not None:
            return _native.Graph.within(space.native, checked_number("radius", self.radius), self._threads)
        default = max(1, min(DEFAULT_NEIGHBORS, len(space) - 1))
        k = checked_count("n_neighbors", default if self.n_neighbors is None else self.n_neighbors)
        return _native.Graph.nearest(space.native, k, self._threads)

    def _similarity_graph(self, X: Any, affinity: str, threshold: float) -> _native.Graph:
        if affinity == "cosine" and self.metric not in ("euclidean", "cosine"):
            raise ValueError(f"affinity='cosine' does not go with metric={self.metric!r}")
        metric = "cosine" if affinity != "rbf" and self.metric == "euclidean" else self.metric
        space = Space(X, metric, self.metric_params, self.p, estimator=self, threads=self._threads)
        gamma = checked_number("gamma", self.gamma) if affinity == "rbf" else None
        return _native.Graph.similar(space.native, gamma, threshold, self._threads)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.affinity == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags
