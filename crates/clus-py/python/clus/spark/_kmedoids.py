"""k-medoids by CLARA."""

from clus import _native
from clus._inputs import checked_count, optional_count
from clus.spark._blocks import Blocks
from clus.spark._columns import Doubles
from clus.spark._params import Parameter, SeededParams, integer, text
from clus.spark._stages import BlockEstimator, ClusteringModel


class _KMedoidsParams(SeededParams):
    metric = Parameter(text, "euclidean", "The name of a metric for numbers, such as 'manhattan' or 'haversine'.")
    numSamples = Parameter(integer, 5, "The number of samples.")
    sampleSize = Parameter(integer, None, "The rows in each sample; 80 + 4k if None.")
    maxIter = Parameter(integer, 300, "The most passes of PAM over a sample.")


class KMedoidsModel(_KMedoidsParams, ClusteringModel):
    """The medoids. ``summary`` has ``trainingCost``, the sum of the distances to them."""

    def clusterCenters(self) -> list[Doubles]:
        """The medoid of each cluster."""
        return list(self._fitted.centres())


class KMedoids(_KMedoidsParams, BlockEstimator):
    """CLARA: the driver runs PAM on samples, and the workers score each result on all rows.

    Its parameters are ``k``, ``metric``, ``numSamples``, ``sampleSize``, ``maxIter``, ``seed``, ``featuresCol`` and
    ``predictionCol``; see ``explainParams``.
    """

    def _fit_blocks(self, blocks: Blocks) -> KMedoidsModel:
        options = {
            "clusters": self._checked(checked_count, "k"),
            "method": "clara",
            "build": False,
            "restarts": 1,
            "max_iter": self._checked(checked_count, "maxIter", 0),
            "samples": self._checked(checked_count, "numSamples"),
            "sample_size": self._checked(optional_count, "sampleSize"),
            "searches": 1,
            "max_neighbours": None,
            "seed": self._seed(),
        }
        fitted, cost = _native.BlockModel.medoids(blocks, self.getOrDefault("metric"), options)
        return KMedoidsModel(fitted, trainingCost=cost)
