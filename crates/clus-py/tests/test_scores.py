import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_matrix
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics
from sklearn.datasets import make_blobs, make_circles

import clus

X, Y = make_blobs(500, centers=[[0, 0, 0], [9, 0, 0], [0, 9, 0], [0, 0, 9]], random_state=0)
RANDOM = np.random.default_rng(0)
PAIRS = [
    (RANDOM.integers(-1, 30, 4000), RANDOM.integers(0, 900, 4000)),
    (Y, np.array(list("abcd"))[np.roll(Y, 1) // 2 + Y % 2]),
    (Y.astype(np.uint64), Y > 1),
    ([0, 1, 2], [2, 1, 0]),
    ([0, 1, 2], [0, 0, 0]),
    ([5], [7]),
    ([], []),
]


@pytest.mark.parametrize("pair", PAIRS)
def test_agreement_is_scikit_learns(pair):
    for name in ["adjusted_rand_score", "fowlkes_mallows_score", "homogeneity_completeness_v_measure"]:
        assert getattr(clus, name)(*pair) == pytest.approx(getattr(metrics, name)(*pair), abs=1e-10)
    assert clus.v_measure_score(*pair, beta=3) == pytest.approx(metrics.v_measure_score(*pair, beta=3))
    for name in ["normalized_mutual_info_score", "adjusted_mutual_info_score"]:
        for average in ["min", "geometric", "arithmetic", "max"]:
            want = getattr(metrics, name)(*pair, average_method=average)
            assert getattr(clus, name)(*pair, average_method=average) == pytest.approx(want, abs=1e-9)
    assert_array_equal(clus.contingency_matrix(*pair), metrics.cluster.contingency_matrix(*pair))


def test_internal_scores_count_minus_one_as_a_cluster():
    for name in ["silhouette_samples", "calinski_harabasz_score", "davies_bouldin_score"]:
        assert_allclose(getattr(clus, name)(X, Y - 1), getattr(metrics, name)(X, Y - 1), rtol=1e-7)


@pytest.mark.parametrize("metric", ["cosine", "precomputed"])
def test_a_sampled_silhouette_takes_the_same_rows(metric):
    data, options = cdist(X, X) if metric == "precomputed" else X, {"sample_size": 90, "random_state": 3}
    want = metrics.silhouette_score(data, Y, metric=metric, **options)
    assert clus.silhouette_score(data, Y.astype(str), metric=metric, **options) == pytest.approx(want)


def test_a_sample_can_come_from_a_generator():
    rows = np.random.default_rng(3).permutation(len(X))[:90]
    score = clus.silhouette_score(X, Y, sample_size=90, random_state=np.random.default_rng(3))
    assert score == pytest.approx(metrics.silhouette_score(X[rows], Y[rows]))


def test_internal_scores_take_a_column_of_labels():
    for score in [clus.silhouette_score, clus.calinski_harabasz_score, clus.davies_bouldin_score, clus.dbcv_score]:
        assert score(X, Y[:, None]) == score(X, Y)


def test_dbcv_prefers_rings_to_halves_and_charges_for_noise():
    rings, ring = make_circles(400, noise=0.02, factor=0.4, random_state=0)
    score = clus.dbcv_score(rings, ring)
    assert score > 0.3
    assert clus.dbcv_score(rings, rings[:, 0] > 0) < 0
    assert clus.dbcv_score(cdist(rings, rings), ring, metric="precomputed", dims=2) == pytest.approx(score)
    for kind in (int, float, object):
        assert clus.dbcv_score(np.r_[rings, rings], np.r_[ring, [-1] * 400].astype(kind)) == pytest.approx(score / 2)


@pytest.mark.parametrize("criterion", ["silhouette", "elbow", "gap", "bic"])
def test_choose_k(criterion):
    choice = clus.choose_k(X, criterion=criterion, max_k=9, n_init=3, random_state=0)
    assert choice.k == 4
    assert len(choice.ks) == len(choice.scores)


def test_the_chosen_eps_gives_stable_clusters():
    found = clus.stability(clus.DBSCAN(eps=clus.choose_eps(X).eps), X, n_rounds=5, random_state=0)
    assert found.clusters.shape == (4,)
    assert found.clusters.min() > 0.8
    square = clus.stability(clus.DBSCAN(eps=2.5, metric="precomputed"), cdist(X, X), n_rounds=2, random_state=0)
    assert square.agreement > 0.95


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (clus.SpectralClustering(4, affinity="precomputed", random_state=0), coo_matrix(1.0 * (cdist(X, X) < 4))),
        (cluster.AgglomerativeClustering(4, metric="precomputed", linkage="average"), cdist(X, X).tolist()),
        (cluster.KMeans(4, n_init=5, random_state=0), coo_matrix(X)),
    ],
)
def test_stability_samples_sparse_and_square_matrices(estimator, data):
    assert clus.stability(estimator, data, n_rounds=2, random_state=0).clusters == pytest.approx([1] * 4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: clus.adjusted_rand_score([0, 1], [0]), "expected 2 labels"),
        (lambda: clus.adjusted_rand_score([0, np.nan], [0, 1]), "NaN"),
        (lambda: clus.silhouette_score(X, Y[:9], sample_size=5), "expected 500 labels"),
        (lambda: clus.silhouette_score(X, Y * 0), "at least 2 clusters"),
        (lambda: clus.dbcv_score(cdist(X, X), Y, metric="precomputed"), "dims"),
        (lambda: clus.choose_k(X, min_k=5, max_k=3), "largest k"),
    ],
)
def test_errors_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
