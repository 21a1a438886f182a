"""What the estimators share, and the models, which are saved as JSON beside Spark's metadata."""

from abc import abstractmethod
from types import SimpleNamespace
from typing import Any, ClassVar

from pyspark.ml import Estimator, Model
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import DataFrame, SparkSession

from clus import _native
from clus.spark._blocks import Blocks, cached_blocks
from clus.spark._columns import Features, with_new_column
from clus.spark._params import ClusteringParams


class ClusteringEstimator(ClusteringParams, Estimator[Any], DefaultParamsReadable[Any], DefaultParamsWritable):
    def _fit(self, dataset: DataFrame) -> Any:
        model = self._fit_features(dataset, Features(self.getOrDefault("featuresCol")))
        return self._copyValues(model._resetUid(self.uid))

    @abstractmethod
    def _fit_features(self, frame: DataFrame, features: Features) -> "ClusteringModel": ...


class BlockEstimator(ClusteringEstimator):
    """An estimator whose fit is a series of passes over cached blocks."""

    def _fit_features(self, frame: DataFrame, features: Features) -> "ClusteringModel":
        with cached_blocks(frame, features) as blocks:
            return self._fit_blocks(blocks)

    @abstractmethod
    def _fit_blocks(self, blocks: Blocks) -> "ClusteringModel": ...


class ClusteringModel(ClusteringParams, Model, MLReadable[Any], MLWritable):
    """A fitted model. ``summary`` holds what the fit measured, and is saved too."""

    _native_class: ClassVar[type] = _native.BlockModel

    def __init__(self, fitted: Any, **summary: Any) -> None:
        super().__init__()
        self._fitted, self.summary = fitted, SimpleNamespace(**summary)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        features = self._features()
        labels = features.answers(features.arrays(dataset), self._fitted.predict)
        return with_new_column(dataset, self.getOrDefault("predictionCol"), labels)

    def _features(self) -> Features:
        return Features(self.getOrDefault("featuresCol"), self._fitted.dims())

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader[Any]:
        return _Reader(cls)

    def _save_tables(self, path: str) -> None:
        """Saves the parts of the model that stay on the workers."""

    def _load_tables(self, path: str, session: SparkSession) -> None:
        """Loads them."""


class _Writer(MLWriter):
    def __init__(self, model: ClusteringModel) -> None:
        super().__init__()
        self._model = model

    def saveImpl(self, path: str) -> None:
        (saved,) = self._model._fitted.__getnewargs__()
        self._model._save_tables(path)
        extra = {"model": saved, "summary": vars(self._model.summary)}
        DefaultParamsWriter.saveMetadata(self._model, path, self.sparkSession, extra)


class _Reader(MLReader[Any]):
    def __init__(self, kind: type[ClusteringModel]) -> None:
        super().__init__()
        self._kind = kind

    def load(self, path: str) -> ClusteringModel:
        kind, metadata = self._kind, DefaultParamsReader.loadMetadata(path, self.sparkSession)
        if metadata["class"] != f"{kind.__module__}.{kind.__name__}":
            raise ValueError(f"{path} holds a {metadata['class']}, not a {kind.__name__} of clus")
        model = kind(kind._native_class(metadata["model"]), **metadata["summary"])._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        model._load_tables(path, self.sparkSession)
        return model
