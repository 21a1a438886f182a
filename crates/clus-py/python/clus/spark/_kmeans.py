"""k-means."""

import numpy as np

from clus import _native
from clus._inputs import checked_choice, checked_count
from clus.spark._blocks import Blocks
from clus.spark._columns import Doubles
from clus.spark._params import Parameter, SeededParams, integer, number, numbers, text
from clus.spark._stages import BlockEstimator, ClusteringModel


class _KMeansParams(SeededParams):
    maxIter = Parameter(integer, 20, "The most rounds.")
    tol = Parameter(number, 1e-4, "It ends when the centres' squared moves sum to this share of the mean variance.")
    initMode = Parameter(text, "k-means||", "How the first centres are found: 'k-means||' or 'random'.")
    initSteps = Parameter(integer, 3, "How often k-means|| draws candidates.")
    initialCenters = Parameter(numbers, None, "The k centres to begin from, in place of initMode.")
    distanceMeasure = Parameter(text, "euclidean", "'euclidean', or 'cosine' for spherical k-means.")


class KMeansModel(_KMeansParams, ClusteringModel):
    """The centres. ``summary`` has ``trainingCost``, ``clusterSizes`` and ``numIter``."""

    def clusterCenters(self) -> list[Doubles]:
        """The centre of each cluster."""
        return list(self._fitted.centres())


class KMeans(_KMeansParams, BlockEstimator):
    """k-means, seeded by k-means||.

    Its parameters are ``k``, ``maxIter``, ``tol``, ``seed``, ``initMode``, ``initSteps``, ``initialCenters``,
    ``distanceMeasure``, ``featuresCol`` and ``predictionCol``; see ``explainParams``.
    """

    def _fit_blocks(self, blocks: Blocks) -> KMeansModel:
        mode = self._checked(checked_choice, "initMode", "k-means||", "random")
        given = self.getOrDefault("initialCenters")
        if given is not None and np.ndim(given) != 2:
            raise ValueError(f"initialCenters must have one row for each centre, but has the shape {np.shape(given)}")
        options = {
            "clusters": self._checked(checked_count, "k"),
            "init": mode if given is None else np.array(given),
            "restarts": 1,
            "max_iter": self._checked(checked_count, "maxIter"),
            "tolerance": self.getOrDefault("tol"),
            "seed": self._seed(),
        }
        spherical = self._checked(checked_choice, "distanceMeasure", "euclidean", "cosine") == "cosine"
        draws = self._checked(checked_count, "initSteps")
        fitted, sizes, inertia, rounds = _native.BlockModel.kmeans(blocks, options, spherical, draws)
        # Between directions, the squared distance is twice the cosine distance.
        cost = inertia / 2 if spherical else inertia
        return KMeansModel(fitted, trainingCost=cost, clusterSizes=sizes, numIter=rounds)
