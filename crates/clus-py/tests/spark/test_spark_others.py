"""CLARA, the grids, and models from one machine."""

import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import clus
from clus.spark import Clique, KMedoids, Sting, transform


def test_clara_draws_the_samples_of_one_machine(blobs, uneven, column):
    local = clus.KMedoids(4, metric="manhattan", method="clara", n_samples=2, random_state=7).fit(blobs)
    model = KMedoids(k=4, metric="manhattan", numSamples=2, seed=7).fit(uneven)
    assert_array_equal(model.clusterCenters(), local.cluster_centers_)
    assert model.summary.trainingCost == pytest.approx(local.inertia_, rel=1e-12)
    assert_array_equal(column(model.transform(uneven)), local.labels_)


def test_clique_equals_the_fit_on_one_machine(blobs, uneven, column):
    local, model = clus.Clique(8, 0.03).fit(blobs), Clique(intervals=8, threshold=0.03).fit(uneven)
    assert_array_equal(column(model.transform(uneven)), local.labels_)
    found, expected = ([(it.dims, it.size, it.boxes) for it in of] for of in (model.clusters, local.clusters_))
    assert found == expected != []
    assert "features[" in model.clusters[0].description


def test_sting_equals_the_fit_on_one_machine(blobs, uneven, column):
    local, model = clus.Sting(4, min_points=3).fit(blobs), Sting(depth=4, minPoints=3).fit(uneven)
    assert_array_equal(column(model.transform(uneven)), local.labels_)
    assert [region.size for region in model.clusters] == [region.size for region in local.regions()]
    for key, values in local.cells(2).items():
        assert_array_equal(model.cells(2)[key], values)


def test_a_fault_in_a_block_counts_rows_from_the_first_partition(frame):
    with pytest.raises(ValueError, match="row 2 has 9.0 in column 0"):
        Sting(bounds=[(0, 1)]).fit(frame([[0.0], [1.0], [9.0]], [2, 1]))


def test_any_model_that_predicts_labels_a_frame(blobs, even, column):
    models = [clus.HDBSCAN(20), clus.KMedians(3), clus.FastClus(3), clus.GaussianMixture(2), clus.KMedoids(3)]
    labelled = even
    for at, model in enumerate(models):
        labelled = transform(model.fit(blobs[:300]), labelled, predictionCol=f"by{at}")
    found = [row[2:] for row in labelled.collect()]
    assert found == list(zip(*(model.predict(blobs) for model in models), strict=True))


def test_a_model_that_cannot_predict_is_refused(even):
    with pytest.raises(TypeError, match="AgglomerativeClustering has no predict"):
        transform(clus.AgglomerativeClustering(), even)
    with pytest.raises(NotFittedError):
        transform(clus.KMeans(), even)
