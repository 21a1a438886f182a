"""The parts of a job: how a library is called, and when two answers agree.

A contender takes the rows, does whatever is not to be timed, and returns the call that is. That call's result goes
through the job's `summary`, and `agrees` compares it with the summary of the first peer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np


def close(found, wanted, tolerance=2e-3):
    """Loose, since some peers round to f32 or use a formula that cancels. The tests hold clus to far less."""
    return np.shape(found) == np.shape(wanted) and np.allclose(
        found, wanted, tolerance, tolerance * np.max(np.abs(wanted))
    )


def no_costlier(found, wanted):
    """For searches that may end in different local optima."""
    return found <= wanted + 0.03 * abs(wanted) + 1e-6


@dataclass(frozen=True)
class Job:
    name: str
    contenders: dict[str, Callable]
    summary: Callable = lambda x, result: result
    agrees: Callable = close


def find(path):
    module, name = path.rsplit(".", 1)
    return getattr(import_module(module), name)


def call(path, *arguments, **options):
    return lambda x: partial(find(path), x, *arguments, **options)


def fit(path, result, **options):
    """An option may be a function of the rows."""

    def prepare(x):
        estimator = find(path)(**{name: value(x) if callable(value) else value for name, value in options.items()})
        return lambda: getattr(estimator.fit(x), result)

    return prepare


def alike(make, module, name, *, intel=False):
    """One call on clus, scikit-learn and perhaps Intel's extension of it."""
    paths = {"scikit-learn": f"sklearn.{module}.{name}", "clus": f"clus.{name}"}
    paths |= {"intelex": f"sklearnex.{module}.{name}"} if intel else {}
    return {who: make(path) for who, path in paths.items()}
