import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from sklearn.base import BaseEstimator
from sklearn.metrics import pairwise

import clus
from clus import _native
from clus._space import Space

ROWS = np.random.default_rng(0).random((70, 19))
TABLE = [[0.0, "red", True], [5.0, "blue", True], [10.0, None, False], [np.nan, "red", False]]
WEIGHTED = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "correlation", "braycurtis"]


def measured(space, new, **options):
    return _native.cdist(space.native, space.queries(new, **options), False, 0).reshape(-1, len(space))


@pytest.mark.parametrize("metric", [*WEIGHTED, "canberra", "jensenshannon", "seuclidean", "mahalanobis", "hamming"])
@pytest.mark.parametrize("dtype, rtol", [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_matrices_are_scipys_in_the_precision_of_the_rows(metric, dtype, rtol):
    rows = ROWS.astype(dtype)
    triangle, rectangle = clus.pdist(rows, metric), clus.cdist(rows[:9], rows[9:], metric)
    assert triangle.dtype == rectangle.dtype == dtype
    assert_allclose(triangle, distance.pdist(ROWS, metric), rtol)
    assert_allclose(rectangle, distance.cdist(ROWS[:9], ROWS[9:], metric), rtol)


@pytest.mark.parametrize("metric", WEIGHTED)
def test_weights_are_scipys(metric):
    weights = np.arange(19) % 4
    assert_allclose(clus.pdist(ROWS, metric, w=weights), distance.pdist(ROWS, metric, w=weights), 1e-10)


def test_mixed_precisions_are_measured_in_the_wider():
    narrow = ROWS.astype(np.float32)
    assert_allclose(clus.cdist(ROWS, narrow), distance.cdist(ROWS, narrow), 1e-10)


def test_booleans_give_float64_and_fill_out():
    out = np.empty(70 * 69 // 2)
    assert clus.pdist(ROWS > 0.5, "jaccard").dtype == np.float64
    assert clus.pdist(ROWS > 0.5, "hamming", out=out) is out
    assert_allclose(out, distance.pdist(ROWS > 0.5, "hamming"))


def test_other_measures():
    assert_allclose(
        clus.cdist(ROWS[:, :2], ROWS[:, 2:4], "haversine"), pairwise.haversine_distances(ROWS[:, :2], ROWS[:, 2:4])
    )
    assert_allclose(clus.cosine_similarity(ROWS), pairwise.cosine_similarity(ROWS))
    mean, covariance = ROWS.mean(axis=0), np.cov(ROWS.T)
    want = distance.cdist(ROWS, [mean], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0]
    assert_allclose(clus.mahalanobis_to_distribution(ROWS, mean, covariance), want)


def test_strings_are_compared_by_character():
    assert clus.pdist(["naïve", "naive", "knave"], "hamming").tolist() == [1, 3, 3]
    assert clus.cdist(["", "flaw"], np.array(["lawn"]), "levenshtein").tolist() == [[4], [2]]


def test_gower_skips_gaps():
    assert_allclose(clus.pdist(TABLE, "gower"), [0.5, 1, 0.5, 0.75, 1, 0])
    assert_allclose(clus.cdist(TABLE[2:], TABLE[:2], "gower"), [[1, 0.75], [0.5, 1]])
    assert_allclose(clus.pdist([[1, 1], [2, 2], [3, 3]], "gower", categorical=[0], w=[3, 1]), [0.875, 1, 0.875])


def test_a_callable_gets_its_parameters_and_raises_its_exceptions():
    assert clus.pdist([{1}, {1, 2}, {3}], lambda a, b, by: by * len(a ^ b), by=2).tolist() == [2, 4, 6]
    assert_allclose(
        clus.pdist(ROWS[:4], lambda a, b: clus.pdist([a, b], distance.cosine)[0]), clus.pdist(ROWS[:4], "cosine")
    )
    with pytest.raises(ZeroDivisionError):
        clus.cdist(ROWS, ROWS, lambda a, b: 1 / 0)


@pytest.mark.parametrize(
    "rows, metric, params, cause",
    [
        ([[1, 1], [0, 0]], "cosine", {}, "row 1 is a zero vector"),
        ([[1, -1], [1, 1]], "jensenshannon", {}, "row 0 has a negative"),
        ([[1, -1], [-1, 1]], "braycurtis", {}, "row 0 has no finite"),
        ([[1, 5], [2, 5]], "seuclidean", {}, "column 1 is constant"),
        ([[0, 0], [48.9, 2.4]], "haversine", {}, "row 1 .*radians"),
        ([[0, 0], [1, np.nan]], "euclidean", {}, "row 1, column 1 is NaN"),
        ([[1, None], [None, "a"]], "gower", {}, "share no column"),
        (["ab", "abc"], "hamming", {}, "equal length"),
        (np.float32([[3e38], [-3e38]]), "euclidean", {}, "too large for f32"),
        (ROWS, "minkowski", {"p": 0}, "p must be above 0"),
        (ROWS, "canberra", {"w": np.ones(19)}, "no weights"),
        (ROWS, "straight", {}, "metric must be one of"),
        (ROWS, lambda a, b: np.nan, {}, "returned NaN"),
    ],
)
def test_an_undefined_distance_names_its_cause(rows, metric, params, cause):
    with pytest.raises(ValueError, match=cause):
        clus.pdist(rows, metric, **params)


@pytest.mark.parametrize(
    "rows, metric",
    [
        (ROWS, "mahalanobis"),
        (ROWS > 0.5, "dice"),
        (ROWS, distance.cityblock),
        (TABLE, "gower"),
        (["a", "ab", "bcd", ""], "levenshtein"),
        (distance.cdist(ROWS, ROWS), "precomputed"),
    ],
)
def test_chosen_rows_measure_as_before_after_pickling(rows, metric):
    estimator = BaseEstimator()
    whole = Space(rows, metric, estimator=estimator)
    chosen = pickle.loads(pickle.dumps(whole.select([3, 1])))
    assert_allclose(measured(chosen, rows, estimator=estimator), measured(whole, rows)[:, [3, 1]])


def test_a_condensed_matrix_is_a_space():
    space = Space(distance.pdist(ROWS), "precomputed")
    assert len(space) == 70
    assert_array_equal(_native.pdist(space.select([5, 2, 69]).native, False, 0), distance.pdist(ROWS[[5, 2, 69]]))


def test_mahalanobis_takes_a_covariance_or_its_inverse():
    x, covariance = np.random.default_rng(5).normal(size=(9, 2)), np.array([[2, 0.5], [0.5, 1]])
    assert_allclose(
        clus.pdist(x, "mahalanobis", V=covariance), distance.pdist(x, "mahalanobis", VI=np.linalg.inv(covariance))
    )


def test_stored_rows_that_are_packed_on_several_threads():
    x = np.random.default_rng(0).random((70_001, 40))
    assert_allclose(clus.cdist(x[:3] + 1, x), distance.cdist(x[:3] + 1, x), rtol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_rows_that_are_mostly_zero(metric, dtype):
    random = np.random.default_rng(0)
    x = (random.random((230, 203)) * (random.random((230, 203)) < 0.3) + np.eye(203)[0] * 3).astype(dtype)
    tolerance = 100 * np.finfo(dtype).eps
    assert_allclose(clus.pdist(x, metric), distance.pdist(x, metric), rtol=tolerance)
    assert_allclose(clus.cdist(x[:9] + 1, x, metric), distance.cdist(x[:9] + 1, x, metric), rtol=tolerance)
