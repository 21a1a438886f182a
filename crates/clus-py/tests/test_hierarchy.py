import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import clus

X = np.random.default_rng(0).normal(size=(400, 3))
METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]


@pytest.mark.parametrize("method", METHODS)
def test_every_form_of_input_gives_scipys_matrix(method):
    want = hierarchy.linkage(X, method)
    assert_allclose(clus.linkage(X.tolist(), method), want)
    assert_allclose(clus.linkage(X, method, memory_budget=0), want)
    assert_allclose(clus.linkage(pdist(X), method), want)
    assert_allclose(clus.linkage(squareform(pdist(X)), method, "precomputed"), want)


@pytest.mark.parametrize("method", ["average", "median"])
def test_questions_to_a_tree_get_scipys_answers(method):
    tree = hierarchy.linkage(X, method)
    scores = hierarchy.maxdists(tree)
    for t, options in [
        (0.8, {"criterion": "distance"}),
        (1.2, {"depth": 3}),
        (1.1, {"R": hierarchy.inconsistent(tree)}),
        (7, {"criterion": "maxclust"}),
        (0.8, {"criterion": "monocrit", "monocrit": scores}),
        (7, {"criterion": "maxclust_monocrit", "monocrit": scores}),
    ]:
        assert adjusted_rand_score(clus.fcluster(tree, t, **options), hierarchy.fcluster(tree, t, **options)) == 1
    for got, want in zip(clus.cophenet(tree, pdist(X)), hierarchy.cophenet(tree, pdist(X)), strict=True):
        assert_allclose(got, want)
    assert list(clus.leaves_list(tree)) == hierarchy.dendrogram(clus.linkage(X, method), no_plot=True)["leaves"]


def test_optimal_ordering_is_honoured():
    assert_allclose(*(m.linkage(X[:50], "ward", optimal_ordering=True) for m in (clus, hierarchy)))


def test_strings_become_newick():
    words = ["cat", "cot", "o'clock"]
    assert (
        clus.to_newick(clus.linkage(words, metric="levenshtein"), words)
        == "('o''clock':5.0,('cat':1.0,'cot':1.0):4.0);"
    )


@pytest.mark.parametrize("options", [{"n_clusters": 5}, {"n_clusters": None, "distance_threshold": 4.0}])
def test_the_estimator_is_scikit_learns(options):
    ours, theirs = (m.AgglomerativeClustering(**options).fit(X) for m in (clus, cluster))
    assert ours.n_clusters_ == theirs.n_clusters_
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert_array_equal(ours.children_, theirs.children_)


@pytest.mark.filterwarnings("ignore:.*components")
@pytest.mark.parametrize("neighbors", [1, 6])
@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_connectivity_gives_scikit_learns_tree(method, neighbors):
    options = {"connectivity": kneighbors_graph(X[:, :2], neighbors), "linkage": method, "compute_distances": True}
    ours, theirs = (module.AgglomerativeClustering(7, **options).fit(X) for module in (clus, cluster))
    assert ours.n_connected_components_ == theirs.n_connected_components_
    assert_array_equal(ours.children_, np.sort(theirs.children_))
    assert_allclose(ours.distances_, theirs.distances_)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


def test_a_merge_at_exactly_the_threshold_is_left_out():
    assert clus.AgglomerativeClustering(None, distance_threshold=1).fit([[0], [1]]).n_clusters_ == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: clus.linkage([1.0, 2.0]), "condensed"),
        (lambda: clus.linkage(squareform(pdist(X[:9])), metric="cosine"), "precomputed"),
        (lambda: clus.linkage(X, "ward", "cityblock"), "Euclidean"),
        (lambda: clus.linkage(X, "best"), "linkage"),
        (lambda: clus.fcluster([[0, 0, 1, 2]], 1), "second time"),
        (lambda: clus.fcluster([[0, 1, 1, 2]], 0, "maxclust"), "at least 1"),
        (lambda: clus.AgglomerativeClustering(401).fit(X), "400 rows"),
        (lambda: clus.AgglomerativeClustering(connectivity=np.eye(40)).fit(X), "connectivity"),
    ],
)
def test_refusals_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
