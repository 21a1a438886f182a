"""Mini-batch k-means, as a drop-in for scikit-learn's."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from clus import _native
from clus._inputs import (
    RandomState,
    checked_count,
    checked_number,
    checked_points,
    checked_weights,
    optional_count,
    packed,
)
from clus._kmeans import CentresEstimator, Init


class MiniBatchKMeans(CentresEstimator):
    """k-means from random batches, with the parameters and attributes of ``sklearn.cluster.MiniBatchKMeans``.

    ``labels_`` and ``inertia_`` are set whatever ``compute_labels`` is. A ``random_state`` draws other rows than in
    scikit-learn.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: RandomState = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> "MiniBatchKMeans":
        """Finds the centres. Sets ``cluster_centers_``, ``labels_``, ``inertia_``, ``n_steps_`` and ``n_iter_``."""
        self._learn(X, sample_weight, partial=False)
        rows = len(self.labels_)
        self.n_iter_ = math.ceil(self.n_steps_ * min(self.batch_size, rows) / rows)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> "MiniBatchKMeans":
        """Moves the centres by one batch, which ``labels_`` and ``inertia_`` then describe."""
        self._learn(X, sample_weight, partial=True)
        return self

    def _learn(self, X: ArrayLike, sample_weight: ArrayLike | None, *, partial: bool) -> None:
        resumes = partial and hasattr(self, "cluster_centers_")
        options = self._options(random_starts=3)
        points = checked_points(self, X, reset=not resumes)
        weights = checked_weights(sample_weight, len(points))
        batches = {
            "batch_size": checked_count("batch_size", self.batch_size),
            "start_size": optional_count("init_size", self.init_size),
            "patience": optional_count("max_no_improvement", self.max_no_improvement, least=0),
            "reassignment_ratio": checked_number("reassignment_ratio", self.reassignment_ratio),
            "partial": partial,
            "state": self._state() if resumes else None,
        }
        if not resumes and self.init_size is not None and self.init_size < self.n_clusters:
            warnings.warn("init_size is below n_clusters, so 3 * n_clusters is used", RuntimeWarning, stacklevel=3)
        starts = [options | {"init": "random"}] if resumes else self._starts(points, options)
        fits = (_native.minibatch_fit(points, weights, each, batches) for each in starts)
        best, self._weights = min(fits, key=lambda fit: fit[0][2])
        self.cluster_centers_, self.labels_, self.inertia_, self.n_steps_ = best
        if self.verbose:
            print(f"Took {self.n_steps_} batches so far, with inertia {self.inertia_}.")

    def _state(self) -> tuple[ArrayLike, list[float], int]:
        return packed(np.asarray(self.cluster_centers_, np.float64)), self._weights, self.n_steps_
