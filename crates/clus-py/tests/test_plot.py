from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError

import clus
from clus import plot

X, LABELS = make_blobs(90, centers=[[0, 0], [10, 0], [0, 10]], cluster_std=0.5, random_state=0)
WORDS = ["cat", "cart", "<b>&", "house", "mouse"]


def words(figure):
    """All the text of a figure that must be sound XML."""
    return " | ".join(node.text for node in ElementTree.fromstring(figure._repr_svg_()).findall(".//{*}text"))


def shapes(figure, attribute):
    paths = ElementTree.fromstring(figure.to_svg()).findall(f".//{{*}}path[@{attribute}]")
    return sum(path.get("d").count("M") for path in paths)


def test_axes_are_named_from_a_frame_and_names_stay_text():
    frame = pd.DataFrame(X, columns=["<script>a&b</script>", "bell\a"])
    assert "<script>a&b</script> | bell " in words(plot.scatter(frame, LABELS))
    assert "x0 | x1" in words(plot.scatter(X, LABELS))
    assert "w | h" in words(plot.scatter(X, LABELS, columns=["w", "h"]))
    assert "Principal component 2" in words(plot.scatter(np.hstack([X, X]).astype(np.float32), LABELS))


def test_the_order_of_an_array_in_memory_changes_nothing():
    assert plot.scatter(np.asfortranarray(X), LABELS.astype(float)).to_svg() == plot.scatter(X, LABELS).to_svg()


def test_any_metric_gives_a_map():
    assert "<b>&" in words(plot.scatter(WORDS, [0, 0, -1, 1, 1], metric="levenshtein"))
    for data, metric in [(clus.cdist(X, X), "precomputed"), (X, lambda a, b: np.abs(a - b).sum())]:
        assert "3 clusters in 90 rows" in words(plot.scatter(data, LABELS, metric=metric))


@pytest.mark.parametrize("form", ["full", "tied", "diag", "spherical"])
def test_each_component_has_an_ellipse(form):
    model = clus.GaussianMixture(3, covariance_type=form, random_state=0).fit(X)
    assert shapes(plot.ellipses(X, model), "stroke-width='1.6'") == 3


def test_each_cell_of_a_cluster_is_shaded():
    sting = clus.Sting(3).fit(X, attributes=X[:, :1])
    answer = sting.regions(min_points=4)
    assert shapes(plot.cells(X, sting), "fill-opacity") == len(sting.cells()["count"])
    assert shapes(plot.cells(X, answer), "fill-opacity") == len(answer.cells()["count"])
    clique = clus.Clique(6, min_points=4, subspaces=False).fit(X)
    assert shapes(plot.cells(X, clique), "fill-opacity") == (clique.cells()["count"] >= 4).sum()
    assert "noise (90)" in words(plot.cells(X, clus.Clique(6, min_points=80).fit(X)))


def test_each_edge_is_drawn():
    model = clus.ChineseWhispers(n_neighbors=4, random_state=0).fit(X)
    matrix = model.affinity_matrix_
    for figure in [plot.graph(matrix, model.labels_), plot.graph(matrix.toarray(), model.labels_, X=X)]:
        assert shapes(figure, "stroke-opacity") == matrix.nnz // 2


def test_a_dendrogram_is_truncated_and_cut():
    text = words(plot.dendrogram(clus.AgglomerativeClustering(3).fit(X)))
    assert "The last 49 of 89 merges" in text and "cut at" in text
    text = words(plot.dendrogram(clus.linkage(X[:5]), cut=2, names=WORDS))
    assert all(word in text for word in [*WORDS, "cut at 2"])


def test_reachability_shows_the_cut_or_the_nested_clusters():
    model = clus.OPTICS().fit(X)
    assert shapes(plot.reachability(model), "stroke-width='2.5'") == len(model.cluster_hierarchy_)
    cut = plot.reachability(model, cut=2)
    assert "cut at 2" in words(cut)
    assert plot.reachability(clus.OPTICS(cluster_method="dbscan", eps=2).fit(X)).to_svg() == cut.to_svg()


def test_k_distance_counts_the_cores_of_dbscan():
    cores = len(clus.DBSCAN(0.4, min_samples=6).fit(X).core_sample_indices_)
    assert f"{cores} of 90 rows" in words(plot.k_distance(X, 6, eps=0.4))


def test_scores_stand_side_by_side_and_are_saved(tmp_path):
    curve = plot.score_curve(range(2, 5), [0.3, 0.8, 0.5], name="Gap", chosen=3)
    figure = curve.beside(plot.silhouette([0.25, 0.75, 0], [0, 1, -1])).titled("Choosing k")
    assert all(part in words(figure) for part in ["Choosing k", "Gap", "k = 3", "the mean, 0.5"])
    figure.save(tmp_path / "a.svg")
    figure.save(str(tmp_path / "a.PNG"))
    assert (tmp_path / "a.svg").read_text("utf-8") == figure.to_svg()
    assert (tmp_path / "a.PNG").read_bytes() == figure.to_png() and figure.to_png().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match=r"\.svg or \.png"):
        figure.save(tmp_path / "a.pdf")
    assert not (tmp_path / "a.pdf").exists()


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: plot.scatter(X, LABELS[1:]), ValueError, "expected 90 labels"),
        (lambda: plot.scatter(X, LABELS / 2), ValueError, "integers"),
        (lambda: plot.scatter(X, LABELS + 2**32), ValueError, "integers"),
        (lambda: plot.scatter(X, LABELS, columns=["w"]), ValueError, "column names"),
        (lambda: plot.scatter([[np.nan, 1]], [0]), ValueError, "NaN"),
        (lambda: plot.graph(np.ones((2, 2)), [0, 0, 1]), ValueError, "expected 2 labels"),
        (lambda: plot.graph(np.ones((3, 3)), [0, 0]), ValueError, "expected 3 labels"),
        (lambda: plot.k_distance(X, 91), ValueError, "min_samples"),
        (lambda: plot.ellipses(X, clus.KMeans()), TypeError, "GaussianMixture"),
        (lambda: plot.reachability(clus.OPTICS()), NotFittedError, "not fitted"),
        (lambda: plot.cells(X, clus.Sting()), NotFittedError, "not fitted"),
    ],
)
def test_bad_input_is_refused(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
