from pathlib import Path

"""Pipelines, saving, parameters and bad input."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyspark.errors import PythonException
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.sql.types import StructType

from clus.spark import DBSCAN, Clique, GaussianMixture, KMeans, KMeansModel, KMedoids, Sting, StingModel


def test_a_pipeline_and_its_model_are_saved_and_loaded(even, tmp_path):
    table = even.select("row", *(even.features[dim].alias(name) for dim, name in enumerate("xyz")))
    start = {"k": 2, "maxIter": 0, "initialWeights": [0.5, 0.5], "initialMeans": np.eye(2, 3)}
    stages = [
        VectorAssembler(inputCols=list("xyz"), outputCol="features"),
        KMeans(k=2, maxIter=1, initialCenters=np.eye(2, 3)).setPredictionCol("means"),
        GaussianMixture(**start, initialPrecisions=[np.eye(3)] * 2, predictionCol="mixture"),
        KMedoids(numSamples=1, metric="cosine", predictionCol="medoids"),
        Clique(predictionCol="clique"),
        Sting(predictionCol="sting"),
    ]
    Pipeline(stages=stages[:2]).save(str(tmp_path / "pipeline"))
    loaded = Pipeline.load(str(tmp_path / "pipeline")).getStages()
    assert (loaded[1].uid, loaded[1].getInitialCenters()) == (stages[1].uid, np.eye(2, 3).tolist())

    model = Pipeline(stages=loaded + stages[2:]).fit(table)
    model.save(str(tmp_path / "model"))
    again = PipelineModel.load(str(tmp_path / "model"))
    labelled = model.transform(table).collect()
    assert again.transform(table).collect() == labelled
    assert all(len({row[name] for row in labelled}) > 1 for name in ("means", "mixture", "medoids", "clique", "sting"))
    assert again.stages[1].summary == model.stages[1].summary
    with pytest.raises(ValueError, match="KMeansModel, not a StingModel"):
        StingModel.load(str(next((tmp_path / "model" / "stages").glob("1_*"))))


def test_sparse_vectors_and_integer_arrays_are_read(spark):
    vectors = spark.createDataFrame([(Vectors.sparse(2, {1: 4.0}),), (Vectors.dense(2.0, 0.0),)], ["v"])
    integers = spark.createDataFrame([([0, 4],), ([2, 0],)], "v array<int>")
    for data in (vectors, integers):
        model = KMeans(k=1, featuresCol="v", initialCenters=[[0, 0]], maxIter=1).fit(data)
        assert_array_equal(model.clusterCenters(), [[1, 2]])


@pytest.mark.parametrize("estimator", [KMeans, DBSCAN])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1.0], [2.0], None], "a null in place of a vector"),
        ([[1.0], [2.0], [1.0, 2.0]], "vectors of different lengths, 1 and 2"),
        ([[1.0], [2.0], [None]], "a vector with a null, NaN or infinite value"),
        ([], "no rows"),
    ],
)
def test_bad_rows_are_named_by_their_column(frame, estimator, rows, message):
    with pytest.raises(ValueError, match=f"column 'features' has {message}"):
        estimator().fit(frame(rows))


def test_a_null_vector_is_named_by_its_column(spark):
    data = spark.createDataFrame([(Vectors.dense(1.0),), (None,)], StructType().add("place", VectorUDT()))
    with pytest.raises(ValueError, match="column 'place' has a null"):
        KMeans(k=1, featuresCol="place").fit(data)


def test_transform_refuses_other_lengths_and_taken_names(frame, even):
    model = KMeans(k=1, initialCenters=[[0, 0, 0]], maxIter=1).fit(even)
    assert isinstance(model, KMeansModel)
    with pytest.raises(PythonException, match="column 'features' has a vector of length 1, but the model takes 3"):
        model.transform(frame([[1.0]])).collect()
    with pytest.raises(ValueError, match="column 'ROW' already exists"):
        model.setPredictionCol("ROW").transform(even)


def test_bad_parameters_are_named_and_nothing_stays_cached(spark, even):
    with pytest.raises(TypeError, match="KMeans has no parameter 'weightCol'"):
        KMeans(weightCol="weight")
    with pytest.raises(TypeError, match="k cannot be 'three'"):
        KMeans(k="three")
    with pytest.raises(TypeError, match="column 'row' must hold vectors or arrays of numbers, but is bigint"):
        KMeans(featuresCol="row").fit(even)
    cached = set(spark.sparkContext._jsc.getPersistentRDDs())
    with pytest.raises(ValueError, match="only 1200 rows"):
        KMeans(k=5000).fit(even)
    assert set(spark.sparkContext._jsc.getPersistentRDDs()) <= cached


def test_importing_clus_leaves_spark_alone():
    subprocess.run([sys.executable, "-c", "import clus, sys; assert 'pyspark' not in sys.modules"], check=True)


def test_the_example_in_the_manual_runs(spark, capsys):
    page = (Path(__file__).parents[4] / "docs/spark.md").read_text(encoding="utf-8")
    exec(page.split("```python\n")[1].split("```")[0], {})  # noqa: S102
    assert "prediction" in capsys.readouterr().out
