import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, manifold, neighbors
from sklearn.metrics import adjusted_rand_score

import clus

X, TRUTH = datasets.make_blobs(300, centers=[[4, 0], [0, 4], [-3, -3]], cluster_std=0.9, random_state=0)
NEAREST = neighbors.kneighbors_graph(X, 10).toarray()
CLIQUES = np.kron(np.eye(2), np.ones((6, 6)))
pytestmark = pytest.mark.filterwarnings("ignore:.*not fully connected")


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.parametrize(
    ("options", "weights", "floor"),
    [
        ({"radius": 1.0, "metric": "cityblock"}, 1.0 * (cdist(X, X, "cityblock") <= 1), 0),
        ({"threshold": 0.9}, 1 - cdist(X, X, "cosine"), 0.9),
        ({"threshold": 0.9, "metric": "cosine"}, 1 - cdist(X, X, "cosine"), 0.9),
        ({"threshold": 0.2, "affinity": "rbf", "gamma": 2}, np.exp(-2 * cdist(X, X, "sqeuclidean")), 0.2),
        ({}, (NEAREST + NEAREST.T) / 2, 0),
    ],
)
def test_whispers_builds_the_graph_asked_for(options, weights, floor):
    model = clus.ChineseWhispers(random_state=0, **options).fit(X)
    np.testing.assert_allclose(model.affinity_matrix_.toarray(), weights * (weights > floor) * (1 - np.eye(len(X))))
    for form in (dense, sparse.coo_array, sparse.csc_matrix, sparse.lil_array):
        again = clus.ChineseWhispers(affinity="precomputed", random_state=0).fit(form(model.affinity_matrix_))
        assert (again.labels_ == model.labels_).all()


def test_a_consensus_shows_the_row_in_doubt():
    graph = np.pad(CLIQUES, (0, 1))
    graph[12, [0, 6]] = 1
    model = clus.ChineseWhispers(affinity="precomputed", n_runs=40, random_state=0).fit(graph)
    assert model.n_clusters_ == 2
    assert model.agreement_[12] < 0.75 < model.agreement_[:12].min()
    assert clus.ChineseWhispers(affinity="precomputed", threshold=0.5).fit(graph).n_clusters_ == 3


@pytest.mark.parametrize("assign_labels", ["kmeans", "cluster_qr", "discretize"])
@pytest.mark.parametrize("affinity", ["rbf", "nearest_neighbors", "laplacian"])
def test_spectral_matches_scikit_learn(affinity, assign_labels):
    options = {"affinity": affinity, "assign_labels": assign_labels, "random_state": 0}
    ours, theirs = (module.SpectralClustering(3, **options).fit(X) for module in (clus, cluster))
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    np.testing.assert_allclose(dense(ours.affinity_matrix_), dense(theirs.affinity_matrix_), atol=1e-12)


def test_the_embedding_and_the_gap():
    model = clus.SpectralClustering(3, gamma=0.3, eigen_tol=0, n_eigenvalues=8, random_state=0).fit(X)
    expected = manifold.spectral_embedding(model.affinity_matrix_, n_components=3, drop_first=False, random_state=0)
    np.testing.assert_allclose(model.embedding_, expected, atol=1e-7)
    assert np.diff(model.eigenvalues_).argmax() + 1 == 3


def test_precomputed_neighbours_give_the_graph_of_the_points():
    expected = clus.SpectralClustering(3, affinity="nearest_neighbors").fit(X).affinity_matrix_.toarray()
    stored = neighbors.NearestNeighbors(n_neighbors=15).fit(X).kneighbors_graph(X, mode="distance")
    for distances in (stored, cdist(X, X)):
        model = clus.SpectralClustering(3, affinity="precomputed_nearest_neighbors").fit(distances)
        assert (model.affinity_matrix_.toarray() == expected).all()


@pytest.mark.parametrize("distance", [12, 25, 1000])
def test_an_outlier_wins_no_cluster(distance):
    labels = clus.SpectralClustering(3, random_state=0).fit_predict(np.r_[X, [[distance, 0]]])
    assert adjusted_rand_score(TRUTH, labels[:-1]) > 0.95


def test_components_and_lopsided_matrices_are_pointed_out():
    with pytest.warns(UserWarning, match="2 components"):
        assert clus.spectral_clustering(CLIQUES, n_clusters=2).tolist() == [0] * 6 + [1] * 6
    with pytest.warns(UserWarning, match="symmetric"):
        clus.spectral_clustering(np.triu(CLIQUES + 0.1), n_clusters=2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("estimator", [clus.ChineseWhispers, clus.SpectralClustering])
@pytest.mark.parametrize(("bad", "cause"), [(-CLIQUES, "negative"), (CLIQUES * np.nan, "NaN"), (CLIQUES[1:], "square")])
def test_bad_matrices_are_refused(form, estimator, bad, cause):
    with pytest.raises(ValueError, match=cause):
        estimator(affinity="precomputed").fit(form(bad))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (clus.ChineseWhispers(radius=1, n_neighbors=3), "only one"),
        (clus.ChineseWhispers(radius=1, affinity="rbf"), "needs a threshold"),
        (clus.ChineseWhispers(radius=1, affinity="precomputed"), "no radius"),
        (clus.ChineseWhispers(threshold=1.5), "threshold"),
        (clus.SpectralClustering(gamma=1e12), "underflow"),
        (clus.SpectralClustering(301), "300 rows"),
    ],
)
def test_bad_parameters_are_refused(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X)
