"""DBSCAN and OPTICS, as drop-ins for scikit-learn's."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin

from clus import _native
from clus._estimators import MetricEstimator
from clus._inputs import check_fitted, checked_choice, checked_count, checked_number, checked_weights
from clus._space import MetricLike, Space


class DensityEstimator(ClusterMixin, MetricEstimator):
    """An estimator that may call rows noise."""

    labels_: NDArray[np.intp]
    _space: Space

    def assign_noise(self) -> NDArray[np.intp]:
        """``labels_`` with each noise row in the cluster of its nearest clustered row."""
        check_fitted(self)
        return _native.without_noise(self._space.native, self.labels_.astype(np.int32), self._threads).astype(np.intp)


class DBSCAN(DensityEstimator):
    """DBSCAN with the parameters, attributes and labels of ``sklearn.cluster.DBSCAN``, in linear memory."""

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: MetricLike = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> "DBSCAN":
        """Sets ``labels_`` and ``core_sample_indices_``. Rows that have a cluster but are no cores are its border."""
        eps, min_samples = checked_number("eps", self.eps), checked_count("min_samples", self.min_samples)
        self._space = self._fit_space(X)
        weights = checked_weights(sample_weight, len(self._space))
        fit = _native.DbscanCores.fit(self._space.native, weights, eps, min_samples, self._threads)
        self._cores, self.labels_, self.core_sample_indices_ = fit[0], fit[1].astype(np.intp), fit[2]
        return self

    @property
    def components_(self) -> NDArray[Any]:
        """The core rows."""
        return self._space.data[self.core_sample_indices_]

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The lowest-numbered cluster with a core within eps of each row, or -1."""
        check_fitted(self)
        new = self._space.queries(X, estimator=self)
        return self._cores.predict(self._space.native, new, self._threads).astype(np.intp)


class OPTICS(DensityEstimator):
    """OPTICS with the parameters and attributes of ``sklearn.cluster.OPTICS``. ``memory`` changes nothing."""

    def __init__(
        self,
        *,
        min_samples: float = 5,
        max_eps: float = np.inf,
        metric: MetricLike = "minkowski",
        p: float = 2,
        metric_params: Mapping[str, Any] | None = None,
        cluster_method: str = "xi",
        eps: float | None = None,
        xi: float = 0.05,
        predecessor_correction: bool = True,
        min_cluster_size: float | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        memory: object = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_samples = min_samples
        self.max_eps = max_eps
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.cluster_method = cluster_method
        self.eps = eps
        self.xi = xi
        self.predecessor_correction = predecessor_correction
        self.min_cluster_size = min_cluster_size
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> "OPTICS":
        """Sets ``ordering_``, ``core_distances_``, ``reachability_``, ``predecessor_`` and ``labels_``."""
        is_steep = checked_choice("cluster_method", self.cluster_method, "xi", "dbscan") == "xi"
        max_eps = checked_number("max_eps", self.max_eps)
        self._space = self._fit_space(X)
        min_samples = self._count("min_samples", self.min_samples)
        self._ordering = _native.OpticsOrdering.fit(self._space.native, min_samples, max_eps, self._threads)
        self.ordering_, self.core_distances_, self.reachability_, self.predecessor_ = self._ordering.arrays()
        if np.isinf(self.reachability_).all():
            warnings.warn(f"no row is reachable within max_eps={max_eps}, so all are noise", UserWarning, stacklevel=2)
        self.__dict__.pop("cluster_hierarchy_", None)
        if is_steep:
            self.labels_, self.cluster_hierarchy_ = self.extract_xi(self.xi, self.min_cluster_size)
        else:
            self.labels_ = self.extract_dbscan(max_eps if self.eps is None else self.eps)
        return self

    def extract_dbscan(self, eps: float) -> NDArray[np.intp]:
        """The labels of a cut at ``eps``, without a refit."""
        check_fitted(self)
        return self._ordering.cut(checked_number("eps", eps)).astype(np.intp)

    def extract_xi(
        self, xi: float, min_cluster_size: float | None = None
    ) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """The labels of the steep clusters, and the first and last position of each nested one, without a refit."""
        check_fitted(self)
        size = self._count("min_cluster_size", self.min_samples if min_cluster_size is None else min_cluster_size)
        labels, ranges = self._ordering.steep(checked_number("xi", xi), size, bool(self.predecessor_correction))
        return labels.astype(np.intp), ranges

    def _count(self, name: str, value: float) -> int:
        """A count, or a share of the rows."""
        if isinstance(value, float | np.floating) and 0 < value <= 1:
            return max(2, int(value * len(self._space)))
        return checked_count(name, value)
