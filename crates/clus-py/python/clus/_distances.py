"""Distance matrices, under SciPy's names."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from clus import _native
from clus._inputs import FLOAT_TYPES, Floats, is_ready, plain_points, refuse_sparse, thread_count
from clus._space import MetricLike, Space, flat_numbers
from clus._tables import categorical_columns

_UNFITTED = ("euclidean", "sqeuclidean", "cityblock", "manhattan", "chebyshev", "cosine", "correlation")


def pdist(
    X: Any, metric: MetricLike = "euclidean", *, out: Floats | None = None, n_jobs: int | None = None, **params: Any
) -> Floats:
    """The distance of every pair of rows, in condensed order: (0, 1), (0, 2), ..., (1, 2), ...

    `metric` is one of SciPy's names, "haversine", "levenshtein", "gower" or a callable. `params` are its parameters:
    `p`, `w`, `V`, `VI`, Gower's `categorical`, or the callable's own. float32 rows give float32 distances.

    >>> pdist([[0, 0], [3, 4], [6, 8]]).tolist()
    [5.0, 10.0, 5.0]
    """
    threads = thread_count(n_jobs)
    space = Space(X, metric, params, threads=threads)
    return _delivered(_native.pdist(space.native, space.is_single, threads), out)


def cdist(
    XA: Any,
    XB: Any,
    metric: MetricLike = "euclidean",
    *,
    out: Floats | None = None,
    n_jobs: int | None = None,
    **params: Any,
) -> Floats:
    """The distance from every row of XA to every row of XB. The other arguments are those of `pdist`.

    Variances, a covariance and Gower's ranges are estimated from both sets together.
    """
    threads = thread_count(n_jobs)
    if not params and metric in _UNFITTED and is_ready(XA) and is_ready(XB) and XA.dtype == XB.dtype:
        # Nothing needs converting, and a `Space` would take longer to find that out than a small matrix takes.
        stored = _native.Space.points(XB, str(metric), None, None, None, threads)
        return _delivered(_native.cdist(stored, XA, XA.itemsize == 4, threads).reshape(-1, len(XB)), out)
    space = _stored(XA, XB, metric, params, threads)
    new = space.queries(XA)
    if space.is_single and space.kind == "points" and new.dtype != np.float32:
        space = _stored(XA, space.data.astype(np.float64), metric, params, threads)
    distances = _native.cdist(space.native, new, space.is_single, threads)
    return _delivered(distances.reshape(-1, len(space)), out)


def cosine_similarity(X: ArrayLike, Y: ArrayLike | None = None) -> Floats:
    """The cosine of the angle between every row of X and every row of Y, which is X by default."""
    distances = cdist(X, X if Y is None else Y, "cosine")
    np.subtract(1, distances, out=distances)
    return np.asarray(np.maximum(distances, -1, out=distances))


def mahalanobis_to_distribution(X: ArrayLike, mean: ArrayLike, covariance: ArrayLike) -> Floats:
    """The Mahalanobis distance from each row of X to the distribution with this mean and covariance matrix."""
    points = plain_points(X)
    distances = _native.mahalanobis_to_distribution(points, flat_numbers(mean), flat_numbers(covariance))
    return distances.astype(points.dtype, copy=False)


def _stored(XA: Any, XB: Any, metric: MetricLike, params: dict[str, Any], threads: int) -> Space:
    """XB under a metric that is fitted, where it estimates anything, to both sets."""
    name = metric.lower() if isinstance(metric, str) else None
    if name == "gower":
        refuse_sparse(XA)
        params = params | {"categorical": categorical_columns(XB, params.get("categorical"))}
        both = np.concatenate([np.asarray(X, dtype=object) for X in (XB, XA)])
    elif name in ("seuclidean", "mahalanobis") and params.get("V") is None and params.get("VI") is None:
        both = np.concatenate([check_array(X, dtype=FLOAT_TYPES) for X in (XB, XA)])
    else:
        return Space(XB, metric, params, threads=threads)
    return Space(both, metric, params, threads=threads).select(np.arange(len(XB)))


def _delivered(distances: Floats, out: Floats | None) -> Floats:
    if out is None:
        return distances
    if not isinstance(out, np.ndarray) or out.shape != distances.shape or out.dtype.kind != "f":
        raise ValueError(f"out must be an array of floats with the shape {distances.shape}")
    out[...] = distances
    return out
