"""Seeded fuzzing: a spoilt pickle or an absurd parameter works, or raises an ordinary exception.

A Rust panic is no `Exception`, so it fails a test. CLUS_FUZZ=100 spoils a hundred times as many pickles.
"""

import contextlib
import io
import json
import os
import pickle
import random

import numpy as np
import pytest
from sklearn.base import clone

import clus

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.array([[0, 1], [1, 0], [1, 1.5], [0.5, 0.5], [9, 8], [8, 9], [9.5, 9], [8.5, 8.5]])
MODELS = [
    clus.AgglomerativeClustering(),
    clus.ChineseWhispers(),
    clus.Clique(intervals=3),
    clus.DBSCAN(2, min_samples=2),
    clus.DBSCAN(0.3, min_samples=2, metric="gower"),
    clus.FastClus(2),
    clus.GaussianMixture(2),
    clus.GaussianMixture(2, covariance_type="diag"),
    clus.HDBSCAN(3, metric="mahalanobis"),
    clus.KMeans(2),
    clus.KMedians(2),
    clus.KMedoids(2, metric="seuclidean"),
    clus.KMedoids(2, method="clarans"),
    clus.MiniBatchKMeans(2),
    clus.NearestNeighbors(n_neighbors=2, metric="cosine"),
    clus.OPTICS(min_samples=3),
    clus.SpectralClustering(2),
    clus.SphericalKMeans(2),
    clus.Sting(depth=2),
]
USES = {
    **dict.fromkeys(["predict", "predict_proba", "transform", "score", "kneighbors", "radius_neighbors"], (X,)),
    "impute": (X,),
    "sample": (3,),
    "extract_dbscan": (2.0,),
    "recut": (),
    "regions": (),
    "partial_fit": (X,),
}
COUNTS = [0, 1, 3, 2**31 - 1, 2**32 - 1, 2**63 - 1]
REALS = [0.0, -1.0, 5e-324, 1e-160, 1e160, 1.7e308]


def spoilt_json(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = spoilt_json(value[key], rng)
        return value
    if isinstance(value, list):
        return rng.choice([[], value[1:], value[::-1], value * 2])
    return rng.choice([None, *(REALS if isinstance(value, float) else COUNTS)])


def spoilt(state, rng):
    if isinstance(state, str):
        return json.dumps(spoilt_json(json.loads(state), rng))
    changed = state.copy()
    changed.flat[rng.randrange(state.size)] = rng.choice([-1, 99] if state.dtype.kind != "f" else [np.nan, *REALS])
    return rng.choice([changed, changed, state[:0], state[1:], state[..., 1:], state.T, np.concatenate([state, state])])


def split_pickle(model):
    """The pickle without what native code reads, which is JSON and arrays, and a list of that."""
    file, states = io.BytesIO(), []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part):
            is_array = isinstance(part, np.ndarray) and part.dtype.kind in "if" and part.size and part.ndim
            if is_array or (isinstance(part, str) and part.startswith("{")):
                states.append(part)
                return len(states) - 1
            return None

    Pickler(file).dump(model)
    return file.getvalue(), states


def joined_pickle(rest, states):
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, at):
            return states[at] if isinstance(states[at], str) else states[at].copy()

    return Unpickler(io.BytesIO(rest)).load()


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_spoilt_pickle_never_panics(model):
    uses = [use for use in USES if hasattr(model, use)]
    (rest, states), rng = split_pickle(clone(model).fit(X)), random.Random(0)
    assert type(joined_pickle(rest, states)) is type(model)
    for _ in range(60 * int(os.environ.get("CLUS_FUZZ", "1"))):
        at = rng.randrange(len(states))
        changed = [*states[:at], spoilt(states[at], rng), *states[at + 1 :]]
        for use in uses:
            with contextlib.suppress(Exception):
                getattr(joined_pickle(rest, changed), use)(*USES[use])


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_an_absurd_parameter_works_or_is_refused(model):
    for name in model.get_params():
        for value in [0, -1, 2**32, 2**63 - 1, 2**64, 5e-324, 1.7e308, np.inf, np.nan]:
            with contextlib.suppress(ValueError, TypeError, MemoryError):
                assert clone(model).set_params(**{name: value}).fit(X).n_features_in_ == 2
