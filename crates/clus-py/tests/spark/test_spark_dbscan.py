import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyspark.ml import Pipeline
from pyspark.ml.feature import VectorAssembler

import clus
from clus.spark import DBSCAN, DBSCANModel, _dbscan


def skewed_points():
    """A lattice with neighbours at exactly eps, a chain through every tile, a tight clump, and a heap of copies."""
    random = np.random.default_rng(1)
    lattice = random.integers(40, size=(700, 2))
    chain = np.column_stack([np.arange(-20, 60, 0.4), np.full(200, 20.5)])
    clump = random.normal(size=(300, 2)) * 0.01 + 50
    return random.permutation(np.vstack([lattice, chain, clump, np.tile([[-9.0, 0.0]], (2000, 1)), [[-10, -0.0]]]))


def test_labels_equal_those_of_one_machine_even_after_a_failure(frame, column, fail_once, tmp_path_factory):
    x, failures = skewed_points(), fail_once(_dbscan, "find_cores")
    data, local = frame(x, [0, len(x) - 11, 1, 10]), clus.DBSCAN(1.0, min_samples=4).fit(x)
    model = DBSCAN(eps=1.0, minSamples=4, numTiles=12).fit(data)
    assert failures() > 0
    assert model.cores.select("tile").distinct().count() >= 6
    assert model.summary.numClusters == local.labels_.max() + 1 > 10
    assert_array_equal(column(model.transform(data)), local.labels_)

    path, new = str(tmp_path_factory.mktemp("saved") / "model"), np.random.default_rng(2).uniform(-30, 70, (500, 2))
    model.save(path)
    model.cores.unpersist()
    assert_array_equal(column(DBSCANModel.load(path).transform(frame(new))), local.predict(new))


def test_clusters_cross_the_date_line_and_the_poles(frame, column):
    random = np.random.default_rng(3)
    date_line = np.column_stack([random.normal(0, 1, 200), (random.normal(180, 2, 200) + 180) % 360 - 180])
    poles = np.column_stack([random.uniform(88.5, 90, 200) * np.repeat([1, -1], 100), random.uniform(-180, 180, 200)])
    x = np.radians(np.vstack([date_line, poles, random.uniform([-90, -180], [90, 180], (600, 2))]))
    data = frame(x)
    labels = column(DBSCAN(eps=0.02, metric="haversine", numTiles=16).fit(data).transform(data))
    assert_array_equal(labels, clus.DBSCAN(0.02, metric="haversine").fit(x).labels_)
    west, east = labels[:200][date_line[:, 1] < 0], labels[:200][date_line[:, 1] > 0]
    assert np.median(west) == np.median(east) >= 0
    assert len(set(labels[200:300])) == len(set(labels[300:400])) == 1


@pytest.mark.parametrize(("least", "labels"), [(2, [-1, 0, 0]), (3, [-1, -1, -1])])
def test_it_takes_vectors_in_a_pipeline_and_all_may_be_noise(spark, column, least, labels):
    table = spark.createDataFrame(pa.table({"row": range(3), "x": [0.0, 5.0, 5.0]}))
    model = Pipeline(stages=[VectorAssembler(inputCols=["x"], outputCol="features"), DBSCAN(minSamples=least)]).fit(
        table
    )
    labelled = model.transform(table)
    assert labelled.columns == ["row", "x", "features", "prediction"]
    assert (model.stages[1].summary.numClusters, column(labelled).tolist()) == (max(labels) + 1, labels)


@pytest.mark.parametrize(("metric", "message"), [("canberra", "boxes can bound"), ("seuclidean", "scale the columns")])
def test_a_metric_that_tiles_cannot_serve_is_refused(even, metric, message):
    with pytest.raises(ValueError, match=message):
        DBSCAN(metric=metric).fit(even)
