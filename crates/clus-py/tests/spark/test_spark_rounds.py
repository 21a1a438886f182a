"""k-means and mixtures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clus
from clus.spark import GaussianMixture, KMeans, _blocks


@pytest.mark.parametrize("partitions", ["even", "uneven"])
def test_kmeans_equals_the_fit_on_one_machine(request, blobs, column, partitions):
    # The far centre loses all its rows, and has to be refilled.
    start, data = np.vstack([blobs[:3], [[99, 99, 99]]]), request.getfixturevalue(partitions)
    local = clus.KMeans(4, init=start, max_iter=4).fit(blobs)
    model = KMeans(k=4, initialCenters=start, maxIter=4).fit(data)
    assert_allclose(model.clusterCenters(), local.cluster_centers_, rtol=1e-12)
    assert_array_equal(column(model.transform(data)), local.labels_)
    assert model.summary.trainingCost == pytest.approx(local.inertia_, rel=1e-12)
    assert (model.summary.numIter, model.summary.clusterSizes) == (local.n_iter_, np.bincount(local.labels_).tolist())


def test_seeding_is_good_and_ignores_partitions_and_the_shape_of_the_merge(blobs, even, uneven, monkeypatch):
    kmeans = KMeans(k=4, seed=-5, maxIter=1, initSteps=1)
    first = kmeans.fit(even)
    assert first.summary.trainingCost < 1.05 * clus.KMeans(4, n_init=10, random_state=0).fit(blobs).inertia_
    monkeypatch.setattr(_blocks, "FAN_IN", 2)
    assert_allclose(kmeans.fit(uneven).clusterCenters(), first.clusterCenters(), rtol=1e-12)


def test_cosine_kmeans_is_spherical(blobs, even):
    local = clus.SphericalKMeans(3, init="random", n_init=1, max_iter=2, random_state=3).fit(blobs)
    model = KMeans(k=3, initMode="random", distanceMeasure="cosine", maxIter=2, seed=3).fit(even)
    centres = np.array(model.clusterCenters())
    assert_allclose(centres, local.cluster_centers_, rtol=1e-12)
    cosines = (blobs @ centres.T).max(axis=1) / np.linalg.norm(blobs, axis=1)
    assert model.summary.trainingCost == pytest.approx((1 - cosines).sum())


def test_a_retried_task_changes_no_digit(blobs, even, fail_once):
    kmeans = KMeans(k=3, initialCenters=blobs[:3], maxIter=2)
    smooth, failures = kmeans.fit(even), fail_once(_blocks, "_read")
    retried = kmeans.fit(even)
    assert failures() > 0
    assert_array_equal(retried.clusterCenters(), smooth.clusterCenters())
    assert retried.summary == smooth.summary


@pytest.mark.filterwarnings("ignore:the best start did not converge")
@pytest.mark.parametrize(("form", "partitions"), [("full", "uneven"), ("diag", "even")])
def test_a_mixture_equals_the_fit_on_one_machine(request, blobs, column, form, partitions):
    weights, means, data = [0.2, 0.3, 0.5], blobs[:3], request.getfixturevalue(partitions)
    precisions = [np.eye(3)] * 3 if form == "full" else np.ones((3, 3))
    local = clus.GaussianMixture(
        3, covariance_type=form, max_iter=3, weights_init=weights, means_init=means, precisions_init=precisions
    ).fit(blobs)
    model = GaussianMixture(
        k=3, covarianceType=form, maxIter=3, initialWeights=weights, initialMeans=means, initialPrecisions=precisions
    ).fit(data)
    covariances = local.covariances_ if form == "full" else [np.diag(row) for row in local.covariances_]
    assert_allclose(model.weights, local.weights_, rtol=1e-10)
    assert_allclose([gaussian.mean for gaussian in model.gaussians], local.means_, rtol=1e-10)
    assert_allclose([gaussian.cov.toArray() for gaussian in model.gaussians], covariances, rtol=1e-10)
    assert model.summary.logLikelihood == pytest.approx(local.score_samples(blobs).sum(), rel=1e-10)
    labelled = model.transform(data)
    assert_array_equal(column(labelled), local.predict(blobs))
    assert_allclose(column(labelled, "probability"), local.predict_proba(blobs), atol=1e-10)


def test_a_mixture_finds_its_own_start(blobs, even):
    model = GaussianMixture(k=4, tol=0.01).fit(even)
    best = clus.GaussianMixture(4, n_init=5, random_state=0).fit(blobs).score(blobs)
    assert model.summary.converged
    assert model.summary.logLikelihood / len(blobs) > best - 0.02
