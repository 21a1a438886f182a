"""k-means, as a drop-in for scikit-learn's."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state

from clus import _native
from clus._distances import cdist
from clus._inputs import (
    Floats,
    RandomState,
    check_fitted,
    checked_choice,
    checked_count,
    checked_number,
    checked_points,
    checked_weights,
    packed,
    seed_from,
)

Init = str | ArrayLike | Callable[..., ArrayLike]


class CentresEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """The parameters that k-means and its kin share, and what follows from centres under Euclidean distance."""

    n_clusters: int
    init: Init
    n_init: int | str
    max_iter: int
    tol: float
    random_state: RandomState
    cluster_centers_: Floats

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The nearest centre of each row; the lowest-numbered one on a tie."""
        return _native.kmeans_predict(*self._with_centres(X))

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each row to each centre."""
        return cdist(*self._with_centres(X))

    def score(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of squared distances to the nearest centres."""
        points, centres = self._with_centres(X)
        return -_native.kmeans_inertia(points, centres, checked_weights(sample_weight, len(points)))

    def _options(self, random_starts: int) -> dict[str, Any]:
        """The shared parameters. ``n_init="auto"`` is ``random_starts`` for a random or callable start, and else 1."""
        is_random = callable(self.init) or (isinstance(self.init, str) and self.init == "random")
        if not (callable(self.init) or isinstance(self.init, str)) and self.n_init not in ("auto", 1):
            warnings.warn(
                f"init gives the centres, so n_init={self.n_init} makes one run", RuntimeWarning, stacklevel=3
            )
        automatic = random_starts if is_random else 1
        return {
            "clusters": checked_count("n_clusters", self.n_clusters),
            "max_iter": checked_count("max_iter", self.max_iter),
            "tolerance": checked_number("tol", self.tol),
            "restarts": automatic if self.n_init == "auto" else checked_count("n_init", self.n_init),
            "seed": seed_from(self.random_state),
        }

    def _starts(self, points: Floats, options: dict[str, Any]) -> list[dict[str, Any]]:
        """The options of each native fit: one, or one for each call of a callable ``init``."""
        if callable(self.init):
            random = check_random_state(options["seed"] % 2**32)
            starts = [self.init(points, self.n_clusters, random_state=random) for _ in range(options["restarts"])]
        else:
            starts = [self.init]
        return [options | {"init": checked_init(start)} for start in starts]

    def _with_centres(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """The rows and the centres, in the wider of their precisions."""
        check_fitted(self)
        points = checked_points(self, X, reset=False)
        centres = np.asarray(self.cluster_centers_)
        wider = np.result_type(points, centres)
        return points.astype(wider, copy=False), packed(centres.astype(wider, copy=False))

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class KMeans(CentresEstimator):
    """k-means by Lloyd's algorithm, with the parameters and attributes of ``sklearn.cluster.KMeans``.

    ``algorithm`` and ``copy_x`` are accepted and change nothing: the method is chosen from the data, every method
    gives Lloyd's result, and the input is never modified. A ``random_state`` draws other rows than in scikit-learn.
    """

    _spherical = False

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: RandomState = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> "KMeans":
        """Finds the centres. Sets ``cluster_centers_``, ``labels_``, ``inertia_`` and ``n_iter_``."""
        checked_choice("algorithm", self.algorithm, "lloyd", "elkan")
        options = self._options(random_starts=10)
        points = checked_points(self, X, reset=True)
        weights = checked_weights(sample_weight, len(points))
        fits = (_native.kmeans_fit(points, weights, each, self._spherical) for each in self._starts(points, options))
        self.cluster_centers_, self.labels_, self.inertia_, self.n_iter_ = min(fits, key=lambda fit: fit[2])

        if self.verbose:
            print(f"Ended after {self.n_iter_} iterations with inertia {self.inertia_}.")
        if (found := np.count_nonzero(np.bincount(self.labels_))) < self.n_clusters:
            message = (
                f"only {found} of n_clusters={self.n_clusters} clusters have rows; X may have too few distinct rows"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self


class SphericalKMeans(KMeans):
    """k-means by direction: rows and centres are scaled to length 1, and a row of zeros is refused.

    ``inertia_`` is twice the sum of the cosine distances. The parameters are those of ``KMeans``.
    """

    _spherical = True

    def _with_centres(self, X: ArrayLike) -> tuple[Floats, Floats]:
        points, centres = super()._with_centres(X)
        # Dividing by the largest value first keeps the squares in range.
        largest = np.abs(points).max(axis=1, keepdims=True)
        if not largest.all():
            raise ValueError(f"row {largest.argmin()} is all zeros, so it has no direction")
        points = points / largest
        return points / np.linalg.norm(points, axis=1, keepdims=True), centres


def checked_init(init: Init) -> str | NDArray[np.float64]:
    if isinstance(init, str):
        return checked_choice("init", init, "k-means++", "random")
    return packed(check_array(init, dtype=np.float64, input_name="init"))
