import multiprocessing
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

import clus


@pytest.fixture
def x():
    rng = np.random.default_rng(0)
    return rng.normal(size=(900, 5)) + 3 * rng.integers(0, 2, (900, 5))


@pytest.mark.parametrize("options", [{"tol": 0}, {"tol": 1e-2}, {"max_iter": 2}])
def test_a_given_start_ends_where_scikit_learn_ends(x, options):
    weights = 1 + np.arange(len(x)) % 3
    ours, theirs = (
        m.KMeans(20, init=x[:20], n_init=1, **options).fit(x, sample_weight=weights) for m in (clus, cluster)
    )
    assert ours.n_iter_ == theirs.n_iter_
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert_allclose(ours.transform(x + 1), theirs.transform(x + 1))
    assert ours.score(x, sample_weight=weights) == pytest.approx(-theirs.inertia_)


def test_float32_stays_float32_and_predicts_either_precision(x):
    model = clus.KMeans(4, random_state=0).fit(np.asfortranarray(x, np.float32))
    assert model.cluster_centers_.dtype == model.transform(x.astype(np.float32)).dtype == np.float32
    assert_array_equal(model.predict(x), model.labels_)


def test_a_callable_start_is_called_for_each_restart(x):
    starts = iter([x[:1].repeat(3, axis=0), x[:3]])
    model = clus.KMeans(3, init=lambda X, k, random_state: next(starts), n_init=2, max_iter=1).fit(x)
    assert model.inertia_ <= clus.KMeans(3, init=x[:3], max_iter=1).fit(x).inertia_
    assert next(starts, None) is None


def test_too_few_distinct_rows_are_reported():
    with pytest.warns(ConvergenceWarning, match="only 2 of"):
        clus.KMeans(3).fit([[0], [0], [1], [1]])


@pytest.mark.parametrize(
    ("options", "weights", "cause"),
    [
        ({"n_clusters": 901}, None, "900 rows"),
        ({"n_clusters": 2.5}, None, "n_clusters"),
        ({"init": "best"}, None, "init"),
        ({"init": np.zeros((8, 4))}, None, "columns"),
        ({"tol": -1}, None, "tolerance"),
        ({}, -np.ones(900), "row 0 has the weight -1"),
        ({}, np.ones(3), "sample_weight"),
    ],
)
def test_refusals_name_their_cause(x, options, weights, cause):
    with pytest.raises(ValueError, match=cause):
        clus.KMeans(**options).fit(x, sample_weight=weights)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own(x):
    model = clus.KMeans(5, random_state=0)
    labels = model.fit_predict(x)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.fit_predict, (x,)).get(timeout=60), labels)


def test_ctrl_c_stops_a_fit_that_would_not_end(x):
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        clus.KMeans(50, n_init=10**6).fit(x)


@pytest.mark.parametrize("estimator", [clus.KMeans, clus.MiniBatchKMeans])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_equal_weights_are_no_weights(x, estimator, init):
    model = estimator(5, init=init, random_state=1)
    assert_array_equal(model.fit_predict(x, sample_weight=np.ones(len(x))), model.fit_predict(x))
