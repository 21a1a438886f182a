"""Every estimator and function gives one answer, however the same numbers are held."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from test_conformance import ESTIMATORS

import clus

pytestmark = pytest.mark.filterwarnings("ignore:the graph is not fully connected")
NAMES = ["a", "b", "c"]
X = (np.random.default_rng(0).integers(1, 6, size=(60, 3)) + 6 * np.eye(3)[np.arange(60) % 3]).astype(float)


def mapped(x, folder):
    path = folder / f"{len(list(folder.iterdir()))}.npy"
    np.save(path, x)
    return np.load(path, mmap_mode="r")


FORMS = {
    "list": lambda x, _: x.tolist(),
    "tuples": lambda x, _: [tuple(row) for row in x],
    "int64": lambda x, _: x.astype(np.int64),
    "uint8": lambda x, _: x.astype(np.uint8),
    "objects": lambda x, _: x.astype(object),
    "fortran": lambda x, _: np.asfortranarray(x),
    "strided": lambda x, _: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x, _: x[::-1].copy()[::-1],
    "big-endian": lambda x, _: x.astype(">f8"),
    "unaligned": lambda x, _: np.frombuffer(b"0" + x.tobytes(), offset=1).reshape(x.shape),
    "mapped": mapped,
    "pandas": lambda x, _: pd.DataFrame(x, index=range(len(x), 0, -1)).add_prefix("x"),
    "nullable": lambda x, _: pd.DataFrame(x).add_prefix("x").astype("Int64"),
    "polars": lambda x, _: pl.DataFrame(x).cast({"column_0": pl.Int32}),
}
FUNCTIONS = {
    "pdist": clus.pdist,
    "callable": lambda x: clus.pdist(x, lambda a, b: abs(float(a[0]) - float(b[1]))),
    "gower": lambda x: clus.cdist(x, x, "gower"),
    "hamming": lambda x: clus.pdist(x, "hamming"),
    "cdist": lambda x: clus.cdist(x, x, "mahalanobis"),
    "cosine_similarity": clus.cosine_similarity,
    "mahalanobis_to_distribution": lambda x: clus.mahalanobis_to_distribution(x, [1, 2, 3], np.eye(3)),
    "linkage": lambda x: clus.linkage(x, "ward"),
}
ALL = [*ESTIMATORS, clus.SphericalKMeans(3, random_state=0)]
each_estimator = pytest.mark.parametrize("estimator", ALL, ids=lambda estimator: type(estimator).__name__)


def answers(estimator, x):
    model = clone(estimator).fit(x)
    methods = [name for name in ("predict", "transform", "kneighbors") if hasattr(model, name)]
    return [getattr(model, "labels_", None), *(getattr(model, name)(x) for name in methods)]


@each_estimator
def test_estimators_take_every_form(estimator, tmp_path):
    expected = answers(estimator, X)
    for name, form in FORMS.items():
        np.testing.assert_equal(answers(estimator, form(X, tmp_path)), expected, err_msg=name)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_functions_take_every_form(function, tmp_path):
    for name, form in FORMS.items():
        assert_array_equal(FUNCTIONS[function](form(X, tmp_path)), FUNCTIONS[function](X), err_msg=name)


@pytest.mark.parametrize("name", FORMS)
def test_square_matrices_and_trees_take_every_form(name, tmp_path):
    distances = clus.cdist(X, X, "manhattan")
    tree = clus.linkage(distances, "complete", "precomputed")
    for function, given in [
        (lambda x: clus.linkage(x, "complete", "precomputed"), distances),
        (lambda x: clus.DBSCAN(3, metric="precomputed").fit(x).predict(x), distances),
        (lambda x: clus.spectral_clustering(x, n_clusters=3, random_state=0), 40 - distances),
        (lambda x: clus.AgglomerativeClustering(3, connectivity=x).fit_predict(X), 1.0 * (distances < 12)),
        (lambda x: clus.fcluster(x, 3, "maxclust"), tree),
        (clus.cophenet, tree),
        (clus.leaves_list, tree),
        (clus.to_newick, tree),
    ]:
        assert_array_equal(function(FORMS[name](given, tmp_path)), function(given))


@each_estimator
@pytest.mark.parametrize("frame", [pd.DataFrame(X, columns=NAMES), pl.DataFrame(X, NAMES)], ids=["pandas", "polars"])
def test_frames_keep_their_feature_names(estimator, frame):
    model = clone(estimator).fit(frame)
    assert model.feature_names_in_.tolist() == NAMES
    if hasattr(model, "predict"):
        with pytest.raises(ValueError, match="feature names"):
            model.predict(frame[NAMES[::-1]])


def test_mixed_frames_agree_under_gower():
    columns = {"size": [1.0, None, 4.0], "kind": ["a", "b", None], "code": [1, 2, 9]}
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert_array_equal(clus.pdist(frame, "gower", categorical=["code"]), [1, 1, 1])
        assert_array_equal(clus.pdist(frame, "gower"), [(1 + 1 / 8) / 2, 1, 7 / 8])


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_rows_are_handled_or_refused_by_name(container):
    for estimator in ALL:
        if isinstance(estimator, clus.SpectralClustering):
            assert_array_equal(clone(estimator).fit_predict(container(X)), clone(estimator).fit_predict(X))
            continue
        with pytest.raises(TypeError, match=r"[Ss]parse"):
            clone(estimator).fit(container(X))
    for function in FUNCTIONS.values():
        with pytest.raises(TypeError, match=r"[Ss]parse"):
            function(container(X))


@pytest.mark.parametrize("affinity", ["rbf", "nearest_neighbors"])
def test_sparse_rows_are_not_made_dense_past_the_memory(affinity):
    with pytest.raises(MemoryError, match="2000000 by 2000000"):
        clus.SpectralClustering(affinity=affinity).fit(sparse.identity(2_000_000, format="csr"))
