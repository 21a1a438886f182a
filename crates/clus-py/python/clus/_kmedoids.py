"""k-medoids by PAM, CLARA and CLARANS."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from clus import _native
from clus._estimators import MetricEstimator
from clus._inputs import Floats, RandomState, check_fitted, checked_choice, checked_count, optional_count, seed_from
from clus._space import MetricLike


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, MetricEstimator):
    """Finds the rows from which the sum of all distances is least, under any metric.

    Args:
        method: "pam" swaps until no swap helps. "clara" runs PAM on samples. "clarans" tries random swaps.
        init: Where PAM begins, "random" or "build".
        n_init: How many runs PAM makes.
        max_iter: The most passes of PAM over the rows.
        n_samples: The number of CLARA's samples.
        sample_size: The rows in each; 80 + 4k if None.
        numlocal: The number of CLARANS's searches.
        maxneighbor: The failures in a row that end one; the larger of 250 and 1.25% of k(n - k) if None.

    Attributes:
        medoid_indices_: The row at the centre of each cluster, ascending.
        cluster_centers_: Those rows, or None for "precomputed".
        labels_: The nearest medoid of each row. A medoid carries its own label.
        inertia_: The sum of the distances to the medoids.
        n_iter_: One more than the swaps that the best search made.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        method: str = "pam",
        init: str = "random",
        n_init: int = 1,
        max_iter: int = 300,
        n_samples: int = 5,
        sample_size: int | None = None,
        numlocal: int = 2,
        maxneighbor: int | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.n_samples = n_samples
        self.sample_size = sample_size
        self.numlocal = numlocal
        self.maxneighbor = maxneighbor
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> "KMedoids":
        """Finds the medoids."""
        options = {
            "clusters": checked_count("n_clusters", self.n_clusters),
            "method": checked_choice("method", self.method, "pam", "clara", "clarans"),
            "build": checked_choice("init", self.init, "random", "build") == "build",
            "restarts": checked_count("n_init", self.n_init),
            "max_iter": checked_count("max_iter", self.max_iter, least=0),
            "samples": checked_count("n_samples", self.n_samples),
            "sample_size": optional_count("sample_size", self.sample_size),
            "searches": checked_count("numlocal", self.numlocal),
            "max_neighbours": optional_count("maxneighbor", self.maxneighbor),
            "seed": seed_from(self.random_state),
        }
        space = self._fit_space(X)
        fit = _native.kmedoids_fit(space.native, options, self._threads)
        self.medoid_indices_, self.labels_, self.inertia_, swaps, converged = fit
        self.n_iter_ = swaps + 1
        self._medoids = space.select(self.medoid_indices_)
        self.cluster_centers_ = None if space.kind == "precomputed" else self._medoids.data
        if not converged and self.max_iter > 0:
            warnings.warn("PAM was still swapping at its last pass; raise max_iter", ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The nearest medoid of each row. For "precomputed", X holds the distances to all the fitted rows."""
        new = self._queries(X)
        return _native.kmedoids_predict(self._medoids.native, new, self._threads)

    def transform(self, X: Any) -> Floats:
        """The distance from each row to each medoid."""
        new, single = self._queries(X), self._medoids.is_single
        return _native.cdist(self._medoids.native, new, single, self._threads).reshape(-1, self._n_features_out)

    def _queries(self, X: Any) -> Any:
        check_fitted(self)
        return self._medoids.queries(X, estimator=self)

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)
