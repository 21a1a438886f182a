"""Matrices into graphs, and back."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from clus import _native
from clus._inputs import FLOAT_TYPES, packed


def checked_square(estimator: BaseEstimator, X: Any, **options: Any) -> Any:
    """A dense or sparse matrix with a row and a column for each node."""
    matrix = validate_data(estimator, X, accept_sparse=["csr", "csc", "coo"], dtype=FLOAT_TYPES, **options)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a precomputed matrix must be square, but has the shape {matrix.shape}")
    return matrix


def graph_of(matrix: Any, threads: int) -> _native.Graph:
    """An edge gets the mean of its two entries. Rust checks their range."""
    if not issparse(matrix):
        return _native.Graph.dense(packed(matrix), threads)
    entries = matrix.tocoo()
    rows, columns = entries.row.astype(np.uintp), entries.col.astype(np.uintp)
    return _native.Graph.sparse(matrix.shape[0], rows, columns, entries.data.astype(np.float64), threads)


def into_matrix(graph: _native.Graph) -> csr_matrix:
    """The symmetric matrix of the weights, which takes over the graph's memory."""
    weights, columns, offsets = graph.take_arrays()
    return csr_matrix((weights, columns, offsets), shape=(len(offsets) - 1,) * 2)
