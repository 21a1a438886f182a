"""Spark as the engine of a fit. Rows are packed once into cached blocks, and each pass is one job over them.

Passes and partial results are bytes that only Rust reads. They merge in the order of the partitions, so neither
scheduling nor a retry changes a digit.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, Row

from clus import _native
from clus._inputs import packed
from clus.spark._columns import Doubles, Features, prepare_worker

# The most partial results that one process merges. More are first merged in groups, on the workers.
FAN_IN = 64

Numbered = tuple[int, bytes]


class Blocks:
    """The engine that ``_native.BlockModel`` fits on."""

    def __init__(self, blocks: "RDD[Doubles | str]", features: Features) -> None:
        surveys = blocks.mapPartitions(_survey).collect()
        for _, _, faults in surveys:
            if faults:
                raise ValueError(faults[0])
        self.dims = features.common_length({length for _, lengths, _ in surveys for length in lengths})
        *self._firsts, self.rows = accumulate((rows for rows, _, _ in surveys), initial=0)
        self._blocks: RDD[Doubles] = blocks  # type: ignore[assignment]

    def run(self, name: str, message: bytes) -> bytes:
        """The merged result of a pass."""
        parts = self._blocks.mapPartitionsWithIndex(partial(_read, name, message, self._firsts))
        while (count := parts.getNumPartitions()) > FAN_IN:
            groups = parts.keyBy(partial(_group, FAN_IN)).groupByKey(-(-count // FAN_IN), int)
            parts = groups.mapValues(partial(_merge, name, message))
        return _merge(name, message, parts.collect())


@contextmanager
def cached_blocks(frame: DataFrame, features: Features) -> Iterator[Blocks]:
    batches = frame.select(features.arrays(frame)).mapInArrow(partial(_pack, features), "values binary, dims int")
    blocks = batches.rdd.map(_unpack).persist(StorageLevel.MEMORY_AND_DISK_DESER)
    try:
        yield Blocks(blocks, features)
    finally:
        blocks.unpersist()


def _pack(features: Features, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A bad batch yields its fault, with no columns, so that the driver raises it and Spark retries nothing."""
    for batch in filter(len, batches):
        try:
            rows = features.matrix(batch.column(0))
            values, dims = rows.tobytes(), rows.shape[1]
        except ValueError as fault:
            values, dims = str(fault).encode(), 0
        yield pa.record_batch({"values": [values], "dims": pa.array([dims], pa.int32())})


def _unpack(row: Row) -> Doubles | str:
    values, dims = row
    return np.frombuffer(values).reshape(-1, dims) if dims else values.decode()


def _survey(blocks: Iterable[Doubles | str]) -> list[tuple[int, set[int], list[str]]]:
    """The rows of a partition, their lengths, and its first fault."""
    rows, lengths, faults = 0, set(), list[str]()
    for block in blocks:
        if isinstance(block, str):
            faults = faults or [block]
        else:
            rows += len(block)
            lengths.add(block.shape[1])
    return [(rows, lengths, faults)]


def _read(name: str, message: bytes, firsts: list[int], partition: int, blocks: Iterable[Doubles]) -> list[Numbered]:
    prepare_worker()
    first, parts = firsts[partition], []
    for block in blocks:
        parts.append((first, _native.pass_partial(name, message, first, packed(block))))
        first += len(block)
    return [(partition, _merge(name, message, parts))] if parts else []


def _group(size: int, part: Numbered) -> int:
    return part[0] // size


def _merge(name: str, message: bytes, parts: Iterable[Numbered]) -> bytes:
    prepare_worker()
    return _native.pass_merge(name, message, [part for _, part in sorted(parts)])
