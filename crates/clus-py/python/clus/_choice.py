"""Choosing k and eps from the data, and checking that clusters come back in other samples of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_array, get_tags

from clus import _native
from clus._inputs import RandomState, checked_choice, checked_count, checked_number, packed, seed_from
from clus._scores import cluster_numbers
from clus._space import MetricLike, Space


@dataclass(frozen=True)
class KChoice:
    """A number of clusters `k`, the numbers `ks` that were tried, and their `scores` by the `criterion`."""

    k: int
    ks: NDArray[np.intp]
    scores: NDArray[np.float64]
    criterion: str


@dataclass(frozen=True)
class EpsChoice:
    """An `eps`, and the ascending `distances` to each row's `min_samples`th nearest that it was read from."""

    eps: float
    distances: NDArray[np.float64]
    min_samples: int


@dataclass(frozen=True)
class Stability:
    """The `labels` of all rows, each cluster's mean Jaccard similarity to its best match in a sample (`clusters`, in
    the order of the labels), and the samples' mean adjusted Rand index (`agreement`)."""

    labels: NDArray[Any]
    clusters: NDArray[np.float64]
    agreement: float


def choose_k(
    X: ArrayLike,
    *,
    criterion: str = "silhouette",
    min_k: int = 1,
    max_k: int = 20,
    n_init: int = 10,
    n_references: int = 10,
    random_state: RandomState = None,
) -> KChoice:
    """Runs k-means for each k, and chooses by "silhouette", "elbow", "gap" or "bic"."""
    criterion = checked_choice("criterion", criterion, "silhouette", "elbow", "gap", "bic")
    k, ks, scores = _native.choose_k(
        packed(check_array(X, dtype=np.float64, order="C", input_name="X")),
        (checked_count("min_k", min_k), checked_count("max_k", max_k)),
        criterion,
        checked_count("n_init", n_init),
        checked_count("n_references", n_references),
        seed_from(random_state),
    )
    return KChoice(k, np.array(ks), np.array(scores), criterion)


def choose_eps(X: Any, min_samples: int = 5, *, metric: MetricLike = "euclidean", **kwds: Any) -> EpsChoice:
    """DBSCAN's eps at the knee of the k-distance curve. `kwds` go to the metric."""
    min_samples = checked_count("min_samples", min_samples)
    return EpsChoice(*_native.choose_eps(Space(X, metric, kwds).native, min_samples), min_samples)


def stability(
    estimator: Any, X: Any, *, n_rounds: int = 20, share: float = 0.8, random_state: RandomState = None
) -> Stability:
    """Fits copies of any estimator with `fit_predict` to X and to random samples of it, and compares the clusters.

    Above 0.75 a cluster counts as stable, and below 0.5 as dissolved. Noise (-1) is no cluster.
    """
    settings = checked_count("n_rounds", n_rounds), checked_number("share", share), seed_from(random_state)
    # scikit-learn's AgglomerativeClustering and HDBSCAN take a matrix of distances without the tag that says so.
    is_square = get_tags(estimator).input_tags.pairwise or getattr(estimator, "metric", None) == "precomputed"
    if issparse(X):
        X = X.tocsr()
    elif is_square:
        X = np.asarray(X)

    def cluster(rows: NDArray[np.intp]) -> NDArray[np.int32]:
        sample = X[np.ix_(rows, rows)] if is_square else _safe_indexing(X, rows)
        return cluster_numbers(clone(estimator).fit_predict(sample), keep_noise=True)

    labels = np.asarray(clone(estimator).fit_predict(X))
    clusters, agreement = _native.stability(cluster_numbers(labels, keep_noise=True), cluster, *settings)
    return Stability(labels, np.array(clusters), agreement)
