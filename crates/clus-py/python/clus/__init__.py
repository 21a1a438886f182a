"""Fast, exact cluster analysis, under scikit-learn's and SciPy's names."""

from clus._distances import cdist, cosine_similarity, mahalanobis_to_distribution, pdist
from clus._kmeans import KMeans
from clus._native import __version__
from clus._neighbors import NearestNeighbors

__all__ = [
    "KMeans",
    "NearestNeighbors",
    "__version__",
    "cdist",
    "cosine_similarity",
    "mahalanobis_to_distribution",
    "pdist",
]
