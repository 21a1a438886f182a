import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import clus


@pytest.fixture
def blobs():
    random = np.random.default_rng(0)
    return random.normal(size=(900, 11)) + random.normal(scale=4, size=(5, 11))[np.arange(900) % 5]


def test_kmedians_is_a_fixed_point_and_refills_an_empty_cluster(blobs):
    model = clus.KMedians(5, init=np.r_[blobs[:4], blobs[:1] + 1e3], tol=0).fit(blobs)
    distances = cdist(blobs, model.cluster_centers_, "cityblock")
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert_array_equal(model.predict(blobs), model.labels_)
    assert_allclose(model.cluster_centers_, [np.median(blobs[model.labels_ == at], axis=0) for at in range(5)])
    assert_allclose([model.inertia_, -model.score(blobs)], distances.min(axis=1).sum())


def test_spherical_centres_are_mean_directions_whatever_the_lengths(blobs):
    model = clus.SphericalKMeans(5, tol=0, random_state=0).fit(blobs * np.logspace(-200, 200, 900)[:, None])
    distances = cdist(blobs, model.cluster_centers_, "cosine")
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert_allclose([model.inertia_, -model.score(blobs)], 2 * distances.min(axis=1).sum())
    units = blobs / np.linalg.norm(blobs, axis=1, keepdims=True)
    sums = np.eye(5)[model.labels_].T @ units
    assert_allclose(model.cluster_centers_, sums / np.linalg.norm(sums, axis=1, keepdims=True))
    with pytest.raises(ValueError, match="row 1 is all zeros"):
        clus.SphericalKMeans(1).fit([[1, 2], [0, 0]])


def test_partial_fits_keep_weighted_running_means_across_a_pickle(blobs):
    weights, model = np.arange(900.0) % 7, clus.MiniBatchKMeans(5, init=blobs[:5])
    for part in np.split(np.arange(900), 3):
        model = pickle.loads(pickle.dumps(model.partial_fit(blobs[part], sample_weight=weights[part])))
    assert_allclose(model.cluster_centers_, [np.average(blobs[at::5], 0, weights[at::5]) for at in range(5)])
    assert model.n_steps_ == 3


def test_mini_batches_revive_a_starved_centre_and_come_near_the_full_fit(blobs):
    model = clus.MiniBatchKMeans(5, init=blobs[:5], batch_size=100, random_state=0).fit(blobs)
    assert model.inertia_ < 1.02 * clus.KMeans(5, init=blobs[:5]).fit(blobs).inertia_
    model.set_params(init=np.r_[blobs[:4], blobs[:1] + 1e3])
    assert np.bincount(model.fit(blobs).labels_, minlength=5).all()


def test_kmedoids_predicts_from_strings_and_from_distances(blobs):
    words = clus.KMedoids(2, metric="levenshtein", init="build").fit(
        ["cat", "cart", "carts", "mouse", "house", "horse"]
    )
    assert list(words.cluster_centers_) == ["cart", "house"]
    assert list(pickle.loads(pickle.dumps(words)).predict(["louse", "car"])) == [1, 0]
    every = cdist(blobs, blobs[:200])
    model = clus.KMedoids(5, metric="precomputed", random_state=0).fit(every[:200])
    assert_allclose(model.transform(every), every[:, model.medoid_indices_])
    assert_array_equal(model.predict(every), every[:, model.medoid_indices_].argmin(axis=1))
    with pytest.raises(ValueError, match="not symmetric"):
        model.fit(np.triu(every[:200]))
