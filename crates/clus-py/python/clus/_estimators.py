"""What the estimators that take a metric share."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from clus._inputs import checked_choice, checked_count, thread_count
from clus._space import MetricLike, Space


class MetricEstimator(BaseEstimator):
    """An estimator with a ``metric``, and any of ``metric_params``, ``p``, ``n_jobs``, ``algorithm``, ``leaf_size``."""

    metric: MetricLike

    @property
    def _threads(self) -> int:
        return thread_count(getattr(self, "n_jobs", None))

    def _fit_space(self, X: Any) -> Space:
        # These two only pick a method in scikit-learn; here the data picks it.
        checked_choice("algorithm", getattr(self, "algorithm", "auto"), "auto", "ball_tree", "kd_tree", "brute")
        checked_count("leaf_size", getattr(self, "leaf_size", 1))
        params: Mapping[str, Any] | None = getattr(self, "metric_params", None)
        return Space(X, self.metric, params, getattr(self, "p", None), estimator=self, threads=self._threads)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
