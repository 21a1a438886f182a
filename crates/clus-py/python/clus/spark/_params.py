"""Parameters that are declared once, with their default, getter and setter."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pyspark.ml.param import Param, Params, TypeConverters

integer, number, flag, text = (
    TypeConverters.toInt,
    TypeConverters.toFloat,
    TypeConverters.toBoolean,
    TypeConverters.toString,
)


def numbers(values: Any) -> Any:
    """An array as nested lists, which can be saved."""
    return np.asarray(values, dtype=np.float64).tolist()


class Parameter(Param[Any]):
    """As the attribute ``maxIter`` of a class, it also gives that ``getMaxIter`` and ``setMaxIter``."""

    def __init__(self, convert: Callable[[Any], Any], default: Any, doc: str) -> None:
        def convert_optional(value: Any) -> Any:
            return None if value is None else convert(value)

        super().__init__(Params._dummy(), "", doc, convert_optional if default is None else convert)
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, capitalised = name, name[0].upper() + name[1:]
        setattr(owner, f"get{capitalised}", lambda stage: stage.getOrDefault(name))
        setattr(owner, f"set{capitalised}", lambda stage, value: stage.setParams(**{name: value}))


class ClusteringParams(Params):
    """What every estimator and model has."""

    featuresCol = Parameter(text, "features", "The column to cluster: vectors, or arrays of numbers.")
    predictionCol = Parameter(text, "prediction", "The column that gets each row's cluster; -1 is noise.")

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(**{param.name: param.default for param in self.params if isinstance(param, Parameter)})
        self.setParams(**params)

    def setParams(self, **params: Any) -> Any:
        """Sets parameters by name, and returns this object."""
        known = [param.name for param in self.params]
        if unknown := [name for name in params if name not in known]:
            raise TypeError(f"{type(self).__name__} has no parameter {unknown[0]!r}; it has {', '.join(known)}")
        for name, value in params.items():
            try:
                self.set(self.getParam(name), value)
            except (TypeError, ValueError) as error:
                raise TypeError(f"{name} cannot be {value!r}: {error}") from error
        return self

    def _checked(self, check: Callable[..., Any], name: str, *limits: Any) -> Any:
        """The value of a parameter, through one of the checks of ``clus._inputs``."""
        return check(name, self.getOrDefault(name), *limits)


class SeededParams(ClusteringParams):
    """What the searches for k clusters have."""

    k = Parameter(integer, 2, "The number of clusters.")
    seed = Parameter(integer, 0, "The seed of every random choice.")

    def _seed(self) -> int:
        """Spark's seeds may be negative."""
        return int(self.getOrDefault("seed")) % 2**64
