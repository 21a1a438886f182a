"""Exact DBSCAN in tiles of space. The driver sees a sample, and the links between pieces of clusters."""

import posixpath

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as sql

from clus import _native
from clus._inputs import checked_count, optional_count
from clus.spark._columns import Features, with_new_column
from clus.spark._params import ClusteringParams, Parameter, integer, number, text
from clus.spark._stages import ClusteringEstimator, ClusteringModel
from clus.spark._tiles import CORES, LABELS, SPREAD, find_cores, label_points, spread_points

POINTS_PER_TILE = 1_000_000
SAMPLE_PER_TILE = 256


class _DBSCANParams(ClusteringParams):
    eps = Parameter(number, 0.5, "The largest distance between neighbours.")
    minSamples = Parameter(integer, 5, "The rows within eps that make a core, itself included.")
    metric = Parameter(text, "euclidean", "Such as 'manhattan', or 'haversine' for latitude and longitude in radians.")
    numTiles = Parameter(integer, None, "The most tiles; one for each core or million distinct points if None.")


class DBSCANModel(_DBSCANParams, ClusteringModel):
    """Labels a row by the lowest-numbered cluster with a core within eps. ``summary`` has ``numClusters``.

    The cores stay in Spark, as the cached DataFrame ``cores``. ``cores.unpersist()`` frees it.
    """

    _native_class = _native.TiledClusters
    cores: DataFrame

    def _transform(self, dataset: DataFrame) -> DataFrame:
        features, clusters = self._features(), self._fitted
        arrays = features.arrays(dataset)
        points = dataset.select(arrays.alias("point")).distinct()
        homes = features.answers(sql.col("point"), lambda rows: clusters.homes(rows).astype(np.int32))
        tiles = points.withColumn("tile", homes).groupBy("tile").cogroup(self.cores.groupBy("tile"))

        def label(tile: pa.Table, near: pa.Table) -> pa.Table:
            return label_points(clusters, features, tile, near)

        # Only distinct points reach Python. A join gives their labels to the rows, whatever else those hold.
        point, found = f"{self.uid}_point", f"{self.uid}_label"
        labels = tiles.applyInArrow(label, LABELS).toDF(point, found)
        joined = dataset.join(labels, arrays == sql.col(point), "left")
        return with_new_column(joined, self.getOrDefault("predictionCol"), sql.col(found)).drop(point, found)

    def _save_tables(self, path: str) -> None:
        self.cores.write.parquet(posixpath.join(path, "cores"))

    def _load_tables(self, path: str, session: SparkSession) -> None:
        self.cores = session.read.parquet(posixpath.join(path, "cores"))


class DBSCAN(_DBSCANParams, ClusteringEstimator):
    """DBSCAN for rows of a few columns, with the labels of a fit on one machine.

    Its parameters are ``eps``, ``minSamples``, ``metric``, ``numTiles``, ``featuresCol`` and ``predictionCol``; see
    ``explainParams``.
    """

    def _fit_features(self, frame: DataFrame, features: Features) -> DBSCANModel:
        rows = frame.select(features.arrays(frame).alias("point"), sql.monotonically_increasing_id().alias("number"))
        points = rows.groupBy("point").agg(sql.count("*").alias("copies"), sql.min("number").alias("number")).cache()
        try:
            tiles, count = self._cut(points, features)

            def cores_of(tile: pa.Table) -> pa.Table:
                return find_cores(tiles, features, tile)

            tasks = max(count, points.sparkSession.sparkContext.defaultParallelism)
            spread = points.coalesce(tasks).mapInArrow(lambda batches: spread_points(tiles, features, batches), SPREAD)
            # One task for each tile, where a hash would give some tasks several.
            cores = spread.repartitionById(count, "tile").groupBy("tile").applyInArrow(cores_of, CORES).cache()
            try:
                clusters = tiles.finish(_links(cores))
            except BaseException:
                cores.unpersist()
                raise
        finally:
            points.unpersist()
        model = DBSCANModel(clusters, numClusters=clusters.count())
        model.cores = cores
        return model

    def _cut(self, points: DataFrame, features: Features) -> tuple[_native.Tiles, int]:
        """The tiles, and a count that their numbers stay below."""
        count, lengths = points.agg(sql.count("*"), sql.collect_set(sql.array_size("point"))).collect()[0]
        if lengths or not count:
            features.common_length(set(lengths))
        slots = points.sparkSession.sparkContext.defaultParallelism
        most = min(count, self._checked(optional_count, "numTiles") or max(slots, -(-count // POINTS_PER_TILE)))
        # Nulls sort first, so that the sample shows them.
        order = sql.col("point").isNotNull(), sql.xxhash64("point")
        sample = points.select("point").orderBy(*order).limit(min(count, SAMPLE_PER_TILE * most)).toArrow()
        metric, eps, least = (
            self.getOrDefault("metric"),
            self.getOrDefault("eps"),
            self._checked(checked_count, "minSamples"),
        )
        return _native.Tiles.cut(features.matrix(sample["point"]), metric, eps, least, most), most


def _links(cores: DataFrame) -> np.ndarray:
    """Each piece beside itself, and beside the first piece that shares a core with it."""
    first = sql.min("piece").over(Window.partitionBy("number"))
    across = cores.where("shared").select(first.alias("first"), "piece")
    links = across.union(cores.select("piece", "piece")).distinct().toArrow()
    return np.column_stack([np.array(column, dtype=np.int64) for column in links.columns])
