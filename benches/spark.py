"""Times clus.spark beside MLlib on one cached DataFrame, in a local session.

Both run all their rounds, with a tolerance of 0, unless no label changes. Each cost is what the fit reports:
the sum of squared distances, or minus the mean log density. Lower is better.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml import clustering as mllib
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession

import clus.spark

WARM_UP_ROWS = 20_000


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("methods", nargs="+", choices=["kmeans", "mixture"])
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows of the frame")
    parser.add_argument("--dims", type=int, default=16, help="length of a vector")
    parser.add_argument("-k", type=int, default=100, help="clusters, in the data and in the fits")
    parser.add_argument("--rounds", type=int, default=30, help="most rounds of a fit")
    parser.add_argument("--spread", type=float, default=2.0, help="deviation of the centres; that of a cluster is 1")
    parser.add_argument("--cores", type=int, default=2, help="slots, and partitions of the frame")
    return parser.parse_args()


def blobs(spark: SparkSession, rows: int, options: argparse.Namespace) -> DataFrame:
    centres = options.spread * np.random.default_rng(0).normal(size=(options.k, options.dims))

    def draw(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            random = np.random.default_rng(1 + batch["id"][0].as_py())
            values = random.choice(centres, len(batch)) + random.normal(size=(len(batch), centres.shape[1]))
            yield pa.record_batch({"values": pa.array(list(values))})

    arrays = spark.range(rows, numPartitions=options.cores).mapInArrow(draw, "values array<double>")
    frame = arrays.select(array_to_vector("values").alias("features")).cache()
    frame.count()
    return frame


def measure(estimator: Any, frame: DataFrame, rows: int) -> tuple[float, float, int]:
    """The seconds, the cost and the rounds."""
    start = time.perf_counter()
    model = estimator.fit(frame)
    seconds, summary = time.perf_counter() - start, model.summary
    cost = summary.trainingCost if hasattr(summary, "trainingCost") else -summary.logLikelihood / rows
    return seconds, cost, summary.numIter


def compare(spark: SparkSession, options: argparse.Namespace) -> None:
    small, frame = blobs(spark, WARM_UP_ROWS, options), blobs(spark, options.rows, options)
    print(f"{options.rows} x {options.dims}, k = {options.k}, {options.cores} cores")
    for method in options.methods:
        results = []
        for name, library in (("clus", clus.spark), ("MLlib", mllib)):
            kind = library.KMeans if method == "kmeans" else library.GaussianMixture
            # This starts the Python workers, and lets the JVM compile its loops.
            kind(k=options.k, maxIter=2, seed=1).fit(small)
            seconds, cost, rounds = measure(
                kind(k=options.k, maxIter=options.rounds, tol=0, seed=1), frame, options.rows
            )
            print(f"{method:8} {name:6} {seconds:8.2f} s  {rounds:3} rounds  cost {cost:.8g}", flush=True)
            results.append((seconds, cost))
        (own_seconds, own_cost), (seconds, cost) = results
        print(f"{method:8} clus is {seconds / own_seconds:.2f} times as fast, at {own_cost / cost:.4f} times the cost")


def main() -> None:
    options = arguments()
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.master(f"local[{options.cores}]").config(map=settings).getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        compare(spark, options)


if __name__ == "__main__":
    main()
