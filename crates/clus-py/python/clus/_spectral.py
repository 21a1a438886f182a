"""Spectral clustering, as a drop-in for scikit-learn's."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, identity, issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_symmetric, validate_data

from clus import _native
from clus._graphs import checked_square, graph_of, into_matrix
from clus._inputs import (
    RandomState,
    checked_choice,
    checked_count,
    checked_number,
    optional_count,
    seed_from,
    thread_count,
)
from clus._space import Space

PRECOMPUTED = ("precomputed", "precomputed_nearest_neighbors")


class SpectralClustering(ClusterMixin, BaseEstimator):
    """Spectral clustering with the parameters and attributes of ``sklearn.cluster.SpectralClustering``.

    One solver serves every ``eigen_solver``. ``n_eigenvalues`` asks for more eigenvalues than the embedding has
    columns: a wide gap after the k-th suggests k clusters.

    Attributes:
        embedding_: The points that were clustered, with a column for each eigenvector.
        eigenvalues_: The lowest eigenvalues of the normalised Laplacian, ascending.
        n_connected_components_: The number of components of the graph.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        eigen_solver: str | None = None,
        n_components: int | None = None,
        random_state: RandomState = None,
        n_init: int = 10,
        gamma: float = 1.0,
        affinity: str | Callable[..., float] = "rbf",
        n_neighbors: int = 10,
        eigen_tol: float | str = "auto",
        assign_labels: str = "kmeans",
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
        n_eigenvalues: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.eigen_solver = eigen_solver
        self.n_components = n_components
        self.random_state = random_state
        self.n_init = n_init
        self.gamma = gamma
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.eigen_tol = eigen_tol
        self.assign_labels = assign_labels
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.n_eigenvalues = n_eigenvalues

    def fit(self, X: Any, y: object = None) -> "SpectralClustering":
        """Builds the graph, embeds its nodes and labels them."""
        options, threads = self._options(), thread_count(self.n_jobs)
        graph, matrix = self._graph(X, threads)
        fit = graph.spectral(options, threads)
        labels, self.embedding_, self.eigenvalues_, self.n_connected_components_, rounds, converged = fit
        self.labels_ = labels.astype(np.intp)
        self._affinities = into_matrix(graph) if matrix is None else matrix
        self._built = self.affinity if matrix is None else None
        if self.verbose:
            print(f"Found {len(self.eigenvalues_)} eigenvalues in {rounds} rounds, and labels by {self.assign_labels}.")
        if self.n_connected_components_ > 1:
            message = f"the graph is not fully connected: it has {self.n_connected_components_} components"
            warnings.warn(message, UserWarning, stacklevel=2)
        if not converged:
            message = f"the eigensolver did not converge in {rounds} rounds, so the embedding is approximate"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @property
    def affinity_matrix_(self) -> Any:
        """The weights of the graph. For "rbf" it is dense, and made on first use."""
        check_is_fitted(self)
        if self._built is not None:
            whole = self._affinities + identity(len(self.labels_), format="csr")
            self._affinities, self._built = _dense(whole, "affinity_matrix_") if self._built == "rbf" else whole, None
        return self._affinities

    def _options(self) -> dict[str, Any]:
        if self.eigen_solver is not None:
            checked_choice("eigen_solver", self.eigen_solver, "arpack", "lobpcg", "amg")
        if not callable(self.affinity):
            checked_choice("affinity", self.affinity, "nearest_neighbors", *PRECOMPUTED, *kernel_metrics())
        if self.kernel_params is not None and not isinstance(self.kernel_params, dict):
            raise ValueError(f"kernel_params must be a dict or None, but is {self.kernel_params!r}")
        clusters = checked_count("n_clusters", self.n_clusters)
        return {
            "clusters": clusters,
            "dims": optional_count("n_components", self.n_components) or clusters,
            "eigenvalues": optional_count("n_eigenvalues", self.n_eigenvalues) or 0,
            "assignment": checked_choice("assign_labels", self.assign_labels, "kmeans", "cluster_qr", "discretize"),
            "restarts": checked_count("n_init", self.n_init),
            "tolerance": None if self.eigen_tol == "auto" else checked_number("eigen_tol", self.eigen_tol),
            "seed": seed_from(self.random_state),
        }

    def _graph(self, X: Any, threads: int) -> tuple[_native.Graph, Any]:
        """The graph, and the matrix that it came from, if any."""
        if self.affinity in PRECOMPUTED:
            X = checked_square(self, X, ensure_min_samples=2)
        else:
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)

        if self.affinity == "precomputed":
            graph = graph_of(X, threads)
            check_symmetric(X)
            return graph, X
        if self.affinity in ("nearest_neighbors", "precomputed_nearest_neighbors"):
            # A row counts among its own neighbours.
            k = checked_count("n_neighbors", self.n_neighbors, least=2)
            if self.affinity in PRECOMPUTED and issparse(X):
                matrix = _nearest_stored(X, k)
                return graph_of(matrix, threads), matrix
            metric = "precomputed" if self.affinity in PRECOMPUTED else "euclidean"
            space = Space(_dense(X, "sparse X") if issparse(X) else X, metric, threads=threads)
            return _native.Graph.nearest(space.native, k - 1, threads), None
        if self.affinity == "rbf" and not issparse(X):
            gamma = checked_number("gamma", self.gamma)
            return _native.Graph.rbf(Space(X, threads=threads).native, gamma, threads), None
        params = dict(self.kernel_params or {})
        if not callable(self.affinity):
            params |= {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        _native.check_dense("the matrix of affinities", X.shape[0], X.shape[0])
        matrix = pairwise_kernels(X, metric=self.affinity, filter_params=True, **params)
        return graph_of(matrix, threads), matrix

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.affinity in PRECOMPUTED
        return tags


def spectral_clustering(affinity: Any, **parameters: Any) -> NDArray[np.intp]:
    """The labels that ``SpectralClustering``, with these parameters, gives a dense or sparse matrix of weights."""
    return SpectralClustering(affinity="precomputed", **parameters).fit(affinity).labels_


def _dense(matrix: Any, name: str) -> NDArray[np.float64]:
    _native.check_dense(f"a dense copy of {name}", *matrix.shape)
    return matrix.toarray()


def _nearest_stored(distances: Any, k: int) -> csr_matrix:
    """The symmetric graph of the k least entries that each row of a sparse matrix stores."""
    entries, nodes = distances.tocoo(), distances.shape[0]
    counts = np.bincount(entries.row, minlength=nodes)
    if counts.min() < k:
        raise ValueError(f"n_neighbors is {k}, but row {counts.argmin()} stores only {counts.min()} distances")
    if entries.data.min() < 0:
        raise ValueError(f"distances must not be negative, but one is {entries.data.min()}")
    by_row = entries.col[np.lexsort((entries.col, entries.data, entries.row))]
    nearest = by_row[(counts.cumsum() - counts)[:, None] + np.arange(k)].ravel()
    halves = csr_matrix((np.full(nodes * k, 0.5), nearest, k * np.arange(nodes + 1)), shape=distances.shape)
    return halves + halves.T
