import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import neighbors

import clus

X, NEW = np.split(np.random.default_rng(0).random((230, 6)), [200])


@pytest.mark.parametrize(
    "options", [{}, {"p": 1}, {"p": 3}, {"metric": "cosine", "radius": 0.05}, {"metric": "canberra"}]
)
@pytest.mark.parametrize("new", [None, NEW])
def test_results_are_scikit_learns(options, new):
    ours, theirs = (m.NearestNeighbors(**({"radius": 0.6} | options)).fit(X) for m in (clus, neighbors))
    assert ours.effective_metric_ == theirs.effective_metric_
    for got, want in zip(ours.kneighbors(new), theirs.kneighbors(new), strict=True):
        assert_allclose(got, want)
    got, want = (m.radius_neighbors(new, sort_results=True) for m in (ours, theirs))
    assert_allclose(np.concatenate(got[0]), np.concatenate(want[0]))
    assert_array_equal(np.concatenate(got[1]), np.concatenate(want[1]))
    assert list(ours.radius_counts(new)) == [len(rows) for rows in want[1]]
    for graph in ("kneighbors_graph", "radius_neighbors_graph"):
        for mode in ("connectivity", "distance"):
            assert_allclose(*(getattr(m, graph)(new, mode=mode).toarray() for m in (ours, theirs)))


def test_precomputed_distances_and_callables_give_the_points_answer():
    want = clus.NearestNeighbors().fit(X).kneighbors(NEW, return_distance=False)
    assert_array_equal(clus.NearestNeighbors(metric="precomputed").fit(cdist(X, X)).kneighbors(cdist(NEW, X))[1], want)
    assert_array_equal(clus.NearestNeighbors(metric=lambda a, b: np.linalg.norm(a - b)).fit(X).kneighbors(NEW)[1], want)


def test_strings_with_ties_to_the_lowest_row():
    model = clus.NearestNeighbors(n_neighbors=2, metric="levenshtein").fit(["dog", "cot", "cat"])
    assert model.kneighbors(["cut"])[1].tolist() == [[1, 2]]


def test_a_pickled_model_searches_alike():
    model = clus.NearestNeighbors(metric="mahalanobis").fit(X)
    assert_array_equal(pickle.loads(pickle.dumps(model)).kneighbors(NEW), model.kneighbors(NEW))


def test_more_neighbours_than_rows_are_refused():
    with pytest.raises(ValueError, match="only 200 rows"):
        clus.NearestNeighbors(n_neighbors=200).fit(X).kneighbors()
