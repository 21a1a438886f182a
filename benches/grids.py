"""Times the grid methods: counting cells, CLIQUE on planted subspace clusters, and a selective STING query."""

import timeit

import numpy as np
from scipy.stats import binned_statistic_dd

import clus

RANDOM = np.random.default_rng(0)


def seconds(work):
    return min(timeit.repeat(work, number=1, repeat=5))


def counting(dims, depth):
    x, sides = RANDOM.normal(size=(1_000_000, dims)), 2**depth
    values = x[:, 0].copy()
    counts = seconds(lambda: np.histogramdd(x, sides)) / seconds(lambda: clus.Sting(depth=depth).fit(x))
    own = seconds(lambda: clus.Sting(depth=depth).fit(x, attributes=values))
    means = seconds(lambda: binned_statistic_dd(x, values, "mean", sides)) / own
    print(f"{sides}^{dims} cells: {counts:.1f}x histogramdd, {means:.1f}x binned_statistic_dd")


def planted():
    x, subspaces = RANDOM.random((100_000, 50)), [tuple(range(first, first + 5)) for first in (0, 12, 31)]
    for rows, dims in zip(np.split(np.arange(60_000), 3), subspaces, strict=True):
        x[np.ix_(rows, dims)] = RANDOM.uniform(0.41, 0.49, (len(rows), 5))
    model = clus.Clique(intervals=10, threshold=0.05)
    taken = seconds(lambda: model.fit(x))
    assert sorted(tuple(cluster.dims) for cluster in model.clusters_ if len(cluster.dims) >= 5) == subspaces
    print(f"CLIQUE finds the three planted 5-D clusters in 100,000 x 50 in {taken:.3f} s")


def selective():
    x = RANDOM.random((1_000_000, 2))
    price = np.exp(-200 * ((x - 0.3) ** 2).sum(axis=1))
    model = clus.Sting(depth=7, bounds=[(0, 1)] * 2).fit(x, attributes=price)

    def scan():
        cells = (x[:, 0] * 128).astype(int) * 128 + (x[:, 1] * 128).astype(int)
        return np.bincount(cells, price >= 0.8) >= 0.7 * np.bincount(cells)

    query = seconds(lambda: model.regions(0, (0.8, None), share=0.7))
    print(f"A STING query: {seconds(scan) / query:.0f}x a NumPy scan of the 1,000,000 points for the same cells")


if __name__ == "__main__":
    counting(2, 8)
    counting(4, 4)
    planted()
    selective()
