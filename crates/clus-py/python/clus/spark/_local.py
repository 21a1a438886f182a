"""Models that were fitted on one machine, as labellers of a DataFrame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from sklearn.utils.validation import check_is_fitted

from clus.spark._columns import Doubles, Features, with_new_column


def transform(
    model: Any, dataset: DataFrame, featuresCol: str = "features", predictionCol: str = "prediction"
) -> DataFrame:
    """Adds the labels that a fitted estimator's ``predict`` gives the rows. Each worker gets a copy of the model."""
    if not hasattr(model, "predict"):
        raise TypeError(f"{type(model).__name__} has no predict, so it cannot label other rows")
    check_is_fitted(model)

    def predict(rows: Doubles) -> NDArray[np.int32]:
        return np.asarray(model.predict(rows), dtype=np.int32)

    features = Features(featuresCol, getattr(model, "n_features_in_", None))
    return with_new_column(dataset, predictionCol, features.answers(features.arrays(dataset), predict))
