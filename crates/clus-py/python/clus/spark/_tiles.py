"""What the workers do for DBSCAN: each function hands one Arrow table to Rust, and says what it returns."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from clus import _native
from clus.spark._columns import Features, prepare_worker

SPREAD = "point array<double>, copies bigint, number bigint, tile int"
CORES = "point array<double>, number bigint, tile int, piece bigint, shared boolean"
LABELS = "point array<double>, label int"


def spread_points(
    tiles: _native.Tiles, features: Features, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """A copy of each point for every tile that needs it."""
    prepare_worker()
    for batch in filter(len, batches):
        rows, homes = tiles.spread(features.matrix(batch["point"]))
        yield _nullable(batch.take(rows)).append_column("tile", pa.array(homes, pa.int32()))


def find_cores(tiles: _native.Tiles, features: Features, tile: pa.Table) -> pa.Table:
    """The cores in or near one tile, and their pieces of clusters."""
    prepare_worker()
    copies, numbers = np.array(tile["copies"], dtype=np.float64), np.array(tile["number"])
    places, pieces, shared = tiles.partial(tile["tile"][0].as_py(), features.matrix(tile["point"]), copies, numbers)
    found = _nullable(tile.drop_columns("copies").take(places))
    return found.append_column("piece", pa.array(pieces)).append_column("shared", pa.array(shared))


def label_points(clusters: _native.TiledClusters, features: Features, tile: pa.Table, near: pa.Table) -> pa.Table:
    """The labels of the points of one tile, from the cores near it."""
    prepare_worker()
    found = np.full(len(tile), -1, dtype=np.int32)
    if len(tile) and len(near):
        found = clusters.label(features.matrix(near["point"]), np.array(near["piece"]), features.matrix(tile["point"]))
    return _nullable(tile.select(["point"])).append_column("label", pa.array(found))


def _nullable(table: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    """Points that came from vectors are marked as free of nulls, which Spark counts as another type."""
    return table.set_column(0, "point", table["point"].cast(pa.list_(pa.float64())))
