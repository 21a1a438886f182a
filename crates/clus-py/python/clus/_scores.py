"""Scores that judge labels by the data alone. As in scikit-learn, -1 is a cluster like any other, except to DBCV."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from clus import _native
from clus._agreement import checked_labels
from clus._inputs import Floats, RandomState, checked_count, optional_count, plain_points, thread_count
from clus._space import MetricLike, Space


def silhouette_samples(
    X: Any, labels: ArrayLike, *, metric: MetricLike = "euclidean", n_jobs: int | None = None, **kwds: Any
) -> Floats:
    """Each row's silhouette, from -1 to 1, under any metric and in linear memory. `kwds` go to the metric."""
    threads = thread_count(n_jobs)
    space = Space(X, metric, kwds, threads=threads)
    return _native.silhouette(space.native, cluster_numbers(labels), threads).astype(
        np.float32 if space.is_single else np.float64, copy=False
    )


def silhouette_score(
    X: Any,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    sample_size: int | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """The mean silhouette, of all rows or of `sample_size` random ones."""
    numbers, threads = cluster_numbers(labels), thread_count(n_jobs)
    space = Space(X, metric, kwds, threads=threads)
    if optional_count("sample_size", sample_size) is not None and len(numbers) == len(space):
        random = random_state if isinstance(random_state, np.random.Generator) else check_random_state(random_state)
        rows = random.permutation(len(space))[:sample_size]
        space, numbers = space.select(rows), numbers[rows]
    return float(_native.silhouette(space.native, numbers, threads).mean())


def calinski_harabasz_score(X: ArrayLike, labels: ArrayLike) -> float:
    """The variance between the clusters over that within them. Higher is better."""
    return _native.calinski_harabasz(plain_points(X), cluster_numbers(labels))


def davies_bouldin_score(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean ratio of a cluster's radius and its worst neighbour's to the distance between them. Lower is better."""
    return _native.davies_bouldin(plain_points(X), cluster_numbers(labels))


def dbcv_score(
    X: Any, labels: ArrayLike, *, metric: MetricLike = "euclidean", dims: int | None = None, **kwds: Any
) -> float:
    """How much denser the clusters are than the space between them, from -1 to 1, whatever their shape.

    Rows labelled -1 are noise, and count as 0. `dims` is the number of columns, and must be given where X has none.
    """
    space = Space(X, metric, kwds)
    if dims is None and space.kind not in ("points", "table"):
        raise ValueError(f"DBCV needs dims, the number of dimensions, with the metric {metric!r}")
    dims = checked_count("dims", space.data.shape[1] if dims is None else dims)
    return _native.dbcv(space.native, cluster_numbers(labels, keep_noise=True), dims)[0]


def cluster_numbers(labels: ArrayLike, *, keep_noise: bool = False) -> NDArray[np.int32]:
    """Labels of any type as numbers from 0 in their sorted order. With `keep_noise`, -1 stays."""
    values = np.asarray(labels)
    # scikit-learn's scores by the data take a table of one column too.
    values = checked_labels(values[:, 0] if values.shape[1:] == (1,) else values, "labels")
    if values.dtype.kind in "iu" and len(values) and values.min() >= 0 and values.max() < len(values):
        # Counting is faster than sorting.
        return (np.cumsum(np.bincount(values.astype(np.intp, copy=False)) > 0, dtype=np.int32) - 1)[values]
    is_noise = (values == -1) & keep_noise if values.dtype.kind in "ifO" else np.zeros(len(values), dtype=bool)
    numbers = np.full(len(values), -1, dtype=np.int32)
    numbers[~is_noise] = np.unique(values[~is_noise], return_inverse=True)[1]
    return numbers
