"""clus on Apache Spark: estimators for ``pyspark.ml``. It needs the extra ``clus-rs[spark]`` on every machine."""

from clus.spark._dbscan import DBSCAN, DBSCANModel
from clus.spark._grids import Clique, CliqueModel, Sting, StingModel
from clus.spark._kmeans import KMeans, KMeansModel
from clus.spark._kmedoids import KMedoids, KMedoidsModel
from clus.spark._local import transform
from clus.spark._mixture import GaussianMixture, GaussianMixtureModel

__all__ = [
    "DBSCAN",
    "Clique",
    "CliqueModel",
    "DBSCANModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "KMeans",
    "KMeansModel",
    "KMedoids",
    "KMedoidsModel",
    "Sting",
    "StingModel",
    "transform",
]
