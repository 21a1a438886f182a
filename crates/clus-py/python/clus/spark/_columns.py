"""A column of vectors, as Spark, Arrow and NumPy hold it."""

import gc
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import TaskContext
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, NumericType

from clus._inputs import packed

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Features:
    """The column to cluster, and the length of its vectors where that is known."""

    name: str
    dims: int | None = None

    def arrays(self, frame: DataFrame) -> Column:
        """The column as arrays of doubles, which cross to Arrow much faster than vectors do."""
        column, kind = sql.col(self.name), frame.select(self.name).schema[0].dataType
        if isinstance(kind, VectorUDT):
            return sql.when(column.isNotNull(), vector_to_array(column))
        if isinstance(kind, ArrayType) and isinstance(kind.elementType, NumericType):
            return column.cast("array<double>")
        raise TypeError(f"column {self.name!r} must hold vectors or arrays of numbers, but is {kind.simpleString()}")

    def matrix(self, arrays: pa.Array | pa.ChunkedArray) -> Doubles:
        """One or more of those arrays as checked rows."""
        if isinstance(arrays, pa.ChunkedArray):
            arrays = arrays.cast(pa.large_list(pa.float64())).combine_chunks()
        if arrays.null_count:
            raise self.fault("has a null in place of a vector")
        lengths = arrays.value_lengths().to_numpy()
        dims = self.common_length({int(lengths.min()), int(lengths.max())})
        values = arrays.flatten().to_numpy(zero_copy_only=False)
        if not np.isfinite(values).all():
            raise self.fault("has a vector with a null, NaN or infinite value")
        return packed(values.reshape(-1, dims))

    def common_length(self, lengths: set[int]) -> int:
        if not lengths:
            raise self.fault("has no rows")
        if 0 in lengths:
            raise self.fault("has an empty vector")
        if len(lengths) > 1:
            raise self.fault(f"has vectors of different lengths, {min(lengths)} and {max(lengths)}")
        if self.dims not in (None, *lengths):
            raise self.fault(f"has a vector of length {min(lengths)}, but the model takes {self.dims}")
        return min(lengths)

    def answers(self, arrays: Column, answer: Callable[[Doubles], NDArray[Any]], kind: str = "int") -> Column:
        """A number or an array for each row. Only this column leaves the JVM."""

        def answer_batch(batch: pa.Array) -> pa.Array:
            prepare_worker()
            found = answer(self.matrix(batch))
            return pa.array(found) if found.ndim == 1 else _as_arrays(found)

        return sql.arrow_udf(answer_batch, kind)(arrays)  # type: ignore[call-overload]

    def fault(self, problem: str) -> ValueError:
        return ValueError(f"column {self.name!r} {problem}")


def _as_arrays(rows: Doubles) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]).cast(pa.list_(pa.float64()))


@cache
def prepare_worker() -> None:
    """Keeps a worker's threads to the cores of its task, and makes its tasks cheap to end."""
    if (task := TaskContext.get()) is not None:
        os.environ.setdefault("RAYON_NUM_THREADS", str(task.cpus()))
        # Spark collects garbage after each task. Walking all that has been imported takes longer than a round does.
        gc.freeze()


def with_new_column(frame: DataFrame, name: str, column: Column) -> DataFrame:
    """Refuses to replace a column, whose name Spark matches in any case."""
    if name.lower() in map(str.lower, frame.columns):
        raise ValueError(f"column {name!r} already exists; choose another name for the output")
    return frame.withColumn(name, column)
