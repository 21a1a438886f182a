import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binned_statistic_dd

import clus

PEOPLE = pd.DataFrame({"age": [20, 31, 35, 42, 47, 70], "salary": [0, 5, 6, 5, 7, 20]})
SQUARE = [(0, 1), (0, 1)]


@pytest.fixture
def x():
    return np.random.default_rng(0).random((5000, 2))


def test_clique_describes_clusters_by_column_name_and_pickles_them():
    model = clus.Clique(5, min_points=2).fit(PEOPLE)
    assert model.clusters_[0].description == "30 ≤ age < 50 and 4 ≤ salary < 8"
    best = pickle.loads(pickle.dumps(model)).clusters_[0]
    assert (best.dims, best.size, best.boxes) == ((0, 1), 4, [[(30, 50), (4, 8)]])
    assert_array_equal(best.members, np.flatnonzero(model.labels_ == 0))
    assert model.set_params(min_points=9).fit(PEOPLE).clusters_ == []


def test_clique_recovers_clusters_planted_in_a_few_of_many_columns():
    rng = np.random.default_rng(0)
    x, planted = rng.random((20_000, 50)), [(0, 7, 19, 33, 49), (3, 7, 20, 21, 40)]
    for part, dims in enumerate(planted):
        x[part * 3000 : (part + 1) * 3000, dims] = rng.uniform(0.31, 0.39, (3000, 5)) + part / 2
    model = clus.Clique(10, 0.08).fit(x)
    assert sorted(cluster.dims for cluster in model.clusters_ if len(cluster.dims) >= 5) == planted
    assert {frozenset(model.labels_[:3000]), frozenset(model.labels_[3000:6000])} == {frozenset([0]), frozenset([1])}


def test_cells_equal_numpys_and_scipys(x):
    table, counts = clus.Clique(7).fit(x).cells(), np.histogramdd(x, 7)[0]
    assert_array_equal(table["count"], counts[tuple(table["index"].T)])
    table = clus.Sting(5).fit(x, attributes=x[:, 0] ** 2).cells(3)
    for name in ("mean", "std", "min", "max"):
        wanted = binned_statistic_dd(x, x[:, 0] ** 2, name, bins=8).statistic
        assert_allclose(table[name][:, 0], wanted[tuple(table["index"].T)])
    assert_allclose(table["high"] - table["low"], np.tile(np.ptp(x, axis=0) / 8, (64, 1)))


def test_sting_answers_by_attribute_name(x):
    values = pd.DataFrame({"east": x[:, 0], "north": x[:, 1]})
    model = clus.Sting(4, bounds=SQUARE).fit(x, attributes=values)
    conditions = {"attribute": "east", "between": (0.25, 0.5), "ranges": {"north": (0.75, None)}}
    answer = pickle.loads(pickle.dumps(model.regions(**conditions)))
    (region,) = answer
    assert region.description == "0.25 ≤ x0 < 0.5 and 0.75 ≤ x1 ≤ 1" and answer.cells_visited < 64
    assert_array_equal(region.members, np.flatnonzero(values.east.between(0.25, 0.5) & (values.north >= 0.75)))
    assert_array_equal(answer.predict(x), model.query(**conditions))
    assert answer.cells()["count"].sum() == region.size
    nothing = model.regions(region=[(2, None), (None, None)])
    assert len(nothing) == 0 and nothing.cells()["mean"].shape == (0, 2)


def test_sting_grows_by_rows_and_by_models(x):
    def fit(rows):
        return clus.Sting(5, min_points=6, bounds=SQUARE).fit(rows, attributes=rows)

    whole, added = fit(x), fit(x[:100])
    assert len(added.labels_) == 100
    for model in (added.partial_fit(x[100:], attributes=x[100:]), fit(x[:100]).merge(fit(x[100:]))):
        assert_array_equal(model.labels_, whole.labels_)
        assert_allclose(model.cells(2)["std"], whole.cells(2)["std"])
    assert len(whole.merge(whole).labels_) == 2 * len(x)


def test_threads_can_share_a_growing_model(x):
    model = clus.Sting(5).fit(x)
    jobs = [lambda: model.partial_fit(x), model.query, lambda: pickle.dumps(model._cells)] * 10
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda job: job(), jobs))
    assert model.cells(0)["count"] == [11 * len(x)]


def test_an_answer_keeps_its_cells_when_the_model_is_fitted_again(x):
    model = clus.Sting().fit(x, attributes=x)
    answer, means = model.regions(), model.cells()["mean"]
    model.fit(x, attributes=x[:, 0])
    assert_array_equal(answer.cells()["mean"], means)


def test_only_a_sting_can_be_merged(x):
    with pytest.raises(TypeError, match="must be a Sting"):
        clus.Sting().fit(x).merge(clus.Clique().fit(x))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: clus.Clique(5, cell_width=1).fit(x), "not both"),
        (lambda x: clus.Clique(cell_width=-1).fit(x), "cell_width"),
        (lambda x: clus.Clique(subspaces="no").fit(x), "subspaces"),
        (lambda x: clus.Clique().fit(np.ones((9, 40))), "max_subspaces"),
        (lambda x: clus.Sting(64).fit(x), "depth"),
        (lambda x: clus.Sting(bounds=(0, 1)).fit(x), "pair for each"),
        (lambda x: clus.Sting().fit(x).partial_fit(x + 1), "wider bounds"),
        (lambda x: clus.Sting().fit(x).merge(clus.Sting().fit(x / 2)), "same bounds"),
        (lambda x: clus.Sting().fit(x, attributes=x).query("price", (0, 1)), "price"),
        (lambda x: clus.Sting().fit(x, attributes=x).query(2, (0, 1)), "attribute"),
        (lambda x: clus.Sting().fit(x, attributes=x).query(0), "between"),
        (lambda x: clus.Sting().fit(x).cells(5), "level"),
    ],
)
def test_refusals_name_their_cause(x, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(x)
