"""k-medians."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clus import _native
from clus._distances import cdist
from clus._inputs import Floats, RandomState, checked_points, checked_weights
from clus._kmeans import CentresEstimator, Init


class KMedians(CentresEstimator):
    """Clusters by Manhattan distance round the medians of each column, which outliers pull less than means.

    The parameters and attributes are those of ``KMeans``, and ``inertia_`` is the sum of the Manhattan distances.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: RandomState = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> "KMedians":
        """Finds the centres. Sets ``cluster_centers_``, ``labels_``, ``inertia_`` and ``n_iter_``."""
        options = self._options(random_starts=10)
        points = checked_points(self, X, reset=True)
        fits = (_native.kmedians_fit(points, each) for each in self._starts(points, options))
        self.cluster_centers_, self.labels_, self.inertia_, self.n_iter_ = min(fits, key=lambda fit: fit[2])
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The nearest centre of each row; the lowest-numbered one on a tie."""
        return _native.kmedians_predict(*self._with_centres(X))

    def transform(self, X: ArrayLike) -> Floats:
        """The Manhattan distance from each row to each centre."""
        return cdist(*self._with_centres(X), "cityblock")

    def score(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of the distances to the nearest centres."""
        distances = cdist(*self._with_centres(X), "cityblock").min(axis=1).astype(np.float64)
        weights = checked_weights(sample_weight, len(distances))
        return -float(distances.sum() if weights is None else distances @ weights)
