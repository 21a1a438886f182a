"""Gaussian mixtures."""

import numpy as np
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import DenseMatrix, DenseVector
from pyspark.ml.stat import MultivariateGaussian
from pyspark.sql import DataFrame

from clus import _mixture, _native
from clus._inputs import checked_choice, checked_count
from clus.spark._blocks import Blocks
from clus.spark._columns import with_new_column
from clus.spark._params import Parameter, SeededParams, integer, number, numbers, text
from clus.spark._stages import BlockEstimator, ClusteringModel

_GIVEN = ("initialWeights", "initialMeans", "initialPrecisions")


class _MixtureParams(SeededParams):
    maxIter = Parameter(integer, 100, "The most rounds.")
    tol = Parameter(number, 1e-3, "It ends when a round changes the mean log density by less than this.")
    probabilityCol = Parameter(text, "probability", "The column that gets each row's probabilities; '' for none.")
    covarianceType = Parameter(text, "full", "'full', 'tied', 'diag' or 'spherical'.")
    regCovar = Parameter(number, 1e-6, "What is added to each variance, so that no component collapses.")
    initialWeights = Parameter(numbers, None, "The weights to begin from.")
    initialMeans = Parameter(numbers, None, "The means to begin from.")
    initialPrecisions = Parameter(numbers, None, "The inverse covariances to begin from, shaped as in scikit-learn.")


class GaussianMixtureModel(_MixtureParams, ClusteringModel):
    """The components. ``summary`` has the total ``logLikelihood``, ``numIter`` and ``converged``."""

    @property
    def weights(self) -> list[float]:
        """The share of each component."""
        return list(self._fitted.components()[0])

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        """The mean and the whole covariance matrix of each component."""
        means, spread = self._fitted.centres(), np.array(self._fitted.components()[1])
        count, dims = means.shape
        if self.getOrDefault("covarianceType") in ("full", "tied"):
            matrices = np.broadcast_to(spread.reshape(-1, dims, dims), (count, dims, dims))
        else:
            matrices = spread.reshape(count, -1, 1) * np.eye(dims)
        return [
            MultivariateGaussian(DenseVector(mean), DenseMatrix(dims, dims, matrix.ravel()))
            for mean, matrix in zip(means, matrices, strict=True)
        ]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        labelled, features = super()._transform(dataset), self._features()
        if not (name := self.getOrDefault("probabilityCol")):
            return labelled
        probabilities = features.answers(features.arrays(dataset), self._fitted.probabilities, "array<double>")
        return with_new_column(labelled, name, array_to_vector(probabilities))


class GaussianMixture(_MixtureParams, BlockEstimator):
    """A Gaussian mixture by expectation-maximisation, from the clusters of k-means||.

    Its parameters are ``k``, ``maxIter``, ``tol``, ``seed``, ``covarianceType``, ``regCovar``, ``initialWeights``,
    ``initialMeans``, ``initialPrecisions``, ``featuresCol``, ``predictionCol`` and ``probabilityCol``; see
    ``explainParams``.
    """

    def _fit_blocks(self, blocks: Blocks) -> GaussianMixtureModel:
        options = {
            "components": self._checked(checked_count, "k"),
            "init": "k-means++",
            "restarts": 1,
            "max_iter": self._checked(checked_count, "maxIter", 0),
            "tolerance": self.getOrDefault("tol"),
            "regularisation": self.getOrDefault("regCovar"),
            "seed": self._seed(),
        }
        form = self._checked(checked_choice, "covarianceType", "full", "tied", "diag", "spherical")
        local = _mixture.GaussianMixture(covariance_type=form)
        for name in _GIVEN:
            setattr(local, name, self.getOrDefault(name))
        given = local._parameters(_GIVEN, self.getOrDefault("k"), blocks.dims)
        fitted, log_likelihood, rounds, converged = _native.BlockModel.mixture(blocks, given, options)
        total = log_likelihood * blocks.rows
        return GaussianMixtureModel(fitted, logLikelihood=total, numIter=rounds, converged=converged)
