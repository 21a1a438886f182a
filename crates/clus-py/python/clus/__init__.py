"""Fast, exact cluster analysis, under scikit-learn's and SciPy's names."""

from clus import plot
from clus._agreement import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    contingency_matrix,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    normalized_mutual_info_score,
    v_measure_score,
)
from clus._choice import choose_eps, choose_k, stability
from clus._clique import Clique
from clus._density import DBSCAN, OPTICS
from clus._distances import cdist, cosine_similarity, mahalanobis_to_distribution, pdist
from clus._fastclus import FastClus
from clus._hdbscan import HDBSCAN
from clus._hierarchy import AgglomerativeClustering, cophenet, fcluster, leaves_list, linkage, to_newick
from clus._kmeans import KMeans, SphericalKMeans
from clus._kmedians import KMedians
from clus._kmedoids import KMedoids
from clus._minibatch import MiniBatchKMeans
from clus._mixture import GaussianMixture
from clus._native import __version__
from clus._neighbors import NearestNeighbors
from clus._scores import calinski_harabasz_score, davies_bouldin_score, dbcv_score, silhouette_samples, silhouette_score
from clus._spectral import SpectralClustering, spectral_clustering
from clus._sting import Sting
from clus._whispers import ChineseWhispers

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "OPTICS",
    "AgglomerativeClustering",
    "ChineseWhispers",
    "Clique",
    "FastClus",
    "GaussianMixture",
    "KMeans",
    "KMedians",
    "KMedoids",
    "MiniBatchKMeans",
    "NearestNeighbors",
    "SpectralClustering",
    "SphericalKMeans",
    "Sting",
    "__version__",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "cdist",
    "choose_eps",
    "choose_k",
    "contingency_matrix",
    "cophenet",
    "cosine_similarity",
    "davies_bouldin_score",
    "dbcv_score",
    "fcluster",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "leaves_list",
    "linkage",
    "mahalanobis_to_distribution",
    "normalized_mutual_info_score",
    "pdist",
    "plot",
    "silhouette_samples",
    "silhouette_score",
    "spectral_clustering",
    "stability",
    "to_newick",
    "v_measure_score",
]
