import os
import sys

import numpy as np
import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "1g",
        # The jobs are too short to repay the optimising compiler.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.local.dir": str(folder),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "256",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # Two slots, and two attempts for each task.
        session = SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def frame(spark):
    """Makes a DataFrame of `row` and `features`, whose partitions hold so many of the rows each, in order."""

    def make(x, sizes=None):
        rows = list(enumerate(np.asarray(x).tolist() if isinstance(x, np.ndarray) else x))
        if sizes is None:
            table = {"row": range(len(rows)), "features": pa.array([row for _, row in rows], pa.list_(pa.float64()))}
            return spark.createDataFrame(pa.table(table))
        assert sum(sizes) == len(rows)
        parts = [rows[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        spread = spark.sparkContext.parallelize(parts, len(parts)).flatMap(lambda part: part)
        return spark.createDataFrame(spread, "row long, features array<double>").localCheckpoint()

    return make


@pytest.fixture(scope="session")
def blobs():
    random = np.random.default_rng(0)
    return random.normal(size=(1200, 3)) + 3 * random.normal(size=(4, 3))[random.integers(4, size=1200)]


@pytest.fixture(scope="session")
def even(frame, blobs):
    return frame(blobs, [600, 600])


@pytest.fixture(scope="session")
def uneven(frame, blobs):
    """More partitions than slots; some are empty, and one holds nearly everything."""
    return frame(blobs, [0, 1100, 1, 0, 99])


@pytest.fixture(scope="session")
def column():
    """Collects one column in the order of the rows."""

    def collect(frame, name="prediction"):
        return np.array([value for _, value in sorted(frame.select("row", name).collect())])

    return collect


@pytest.fixture
def fail_once(monkeypatch, tmp_path):
    """Makes a worker's function fail after its work, in the first task to call it. Gives a count of failures."""

    def inject(module, name):
        folder = str(tmp_path)

        def flaky(*arguments):
            # A worker imports the module afresh, so there the name means the real function.
            result, task = getattr(module, name)(*arguments), TaskContext.get()
            if task.attemptNumber() == 0 and not os.listdir(folder):
                os.mkdir(os.path.join(folder, str(task.taskAttemptId())))
                raise OSError("an injected failure")
            return result

        monkeypatch.setattr(module, name, flaky)
        return lambda: len(os.listdir(folder))

    return inject
