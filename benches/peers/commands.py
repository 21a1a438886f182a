"""The `clus` command beside a script that reads a CSV file with pandas, runs a peer, and writes the labelled table.

The command's time is that of its whole process. The script's leaves out starting Python and importing.
"""

import subprocess
from functools import partial

import numpy as np
from contenders import Job, call, find, fit
from inputs import CACHE
from jobs import dbscan_eps

COMMAND = CACHE.parent / "release" / "clus"
SOURCE, TARGET = CACHE / "rows.csv", CACHE / "result.csv"


def write_source(x):
    CACHE.mkdir(parents=True, exist_ok=True)
    find("pandas.DataFrame")(x).add_prefix("x").to_csv(SOURCE, index=False)


def script(peer):
    """The peer works on the rows in memory, so the table is not even converted for it."""

    def prepare(x):
        write_source(x)
        work = peer(x)

        def run():
            table, result = find("pandas.read_csv")(SOURCE), work()
            is_labels = np.ndim(result) == 1
            (table.assign(cluster=result) if is_labels else find("pandas.DataFrame")(result)).to_csv(
                TARGET, index=False
            )

        return run

    return prepare


def command(*arguments):
    """An argument may be a function of the rows."""

    def prepare(x):
        write_source(x)
        words = [str(word(x) if callable(word) else word) for word in arguments]
        return partial(subprocess.run, [COMMAND, *words, SOURCE, "-o", TARGET], check=True, capture_output=True)

    return prepare


def spread_within(x, _):
    """The share of the variance that is left within the written clusters."""
    labels = find("pandas.read_csv")(TARGET)["cluster"]
    within = x - find("pandas.DataFrame")(x).groupby(labels).transform("mean").to_numpy()
    return float(within.var(axis=0).sum() / x.var(axis=0).sum())


def clustering(arguments, peers):
    contenders = {who: script(peer) for who, peer in peers.items()} | {"clus": command(*arguments)}
    # Searches end in different local optima.
    return Job(f"command {arguments[0]}", contenders, spread_within, lambda found, wanted: found <= 1.2 * wanted + 0.02)


def estimators(module, name, *, intel=False, **options):
    paths = {"scikit-learn": "sklearn"} | ({"intelex": "sklearnex"} if intel else {})
    return {who: fit(f"{path}.{module}.{name}", "labels_", **options) for who, path in paths.items()}


def kmeans(k):
    return clustering(["kmeans", "-k", k], estimators("cluster", "KMeans", intel=True, n_clusters=k, n_init=10))


def kmedoids(k):
    def faster_pam(x):
        return lambda: find("kmedoids.fasterpam")(find("sklearn.metrics.pairwise_distances")(x).T, k).labels

    return clustering(["kmedoids", "-k", k, "--restarts", 1], {"kmedoids": faster_pam})


def ward(k):
    def cut(path):
        return lambda x: lambda: find("scipy.cluster.hierarchy.fcluster")(find(path)(x, "ward"), k, "maxclust")

    peers = {"fastcluster": cut("fastcluster.linkage"), "fastcluster vector": cut("fastcluster.linkage_vector")}
    return clustering(["hier", "-k", k, "--linkage", "ward"], peers)


def dbscan(dims):
    peers = estimators("cluster", "DBSCAN", intel=True, eps=dbscan_eps, min_samples=10, n_jobs=-1)
    if dims <= 8:
        peers = {"dbscan": lambda x: partial(lambda eps: find("dbscan.DBSCAN")(x, eps, 10)[0], dbscan_eps(x))}
    return clustering(["dbscan", "--eps", dbscan_eps, "--min-samples", 10], peers)


def optics():
    return clustering(["optics", "--min-samples", 10], estimators("cluster", "OPTICS", min_samples=10))


def hdbscan():
    peers = {"hdbscan-rs": lambda x: lambda: find("hdbscan_rs.HDBSCAN")(20, 10).fit_predict(x)}
    return clustering(["hdbscan", "--min-cluster-size", 20, "--min-samples", 10], peers)


def mixture(k):
    peers = {
        "scikit-learn": lambda x: partial(find("sklearn.mixture.GaussianMixture")(k, random_state=0).fit_predict, x)
    }
    return clustering(["gmm", "-k", k, "--restarts", 1], peers)


def spectral(k):
    options = {"n_clusters": k, "affinity": "nearest_neighbors", "eigen_solver": "lobpcg", "random_state": 0}
    job = clustering(["spectral", "-k", k], estimators("cluster", "SpectralClustering", **options))
    # Either may merge any components of a graph that has more than k.
    return Job(job.name, job.contenders, lambda x, _: find("pandas.read_csv")(TARGET)["cluster"].nunique())


def neighbours(k):
    def lines(x):
        def run():
            distances, rows = find("sklearnex.neighbors.NearestNeighbors")(n_neighbors=k).fit(x).kneighbors()
            return {"row": np.arange(len(x)).repeat(k), "neighbor": rows.ravel(), "distance": distances.ravel()}

        return run

    contenders = {"intelex": script(lines), "clus": command("neighbors", "-k", k)}
    return Job("command neighbors", contenders, lambda x, _: find("pandas.read_csv")(TARGET)["distance"].sum())


def distances():
    contenders = {"scikit-learn": script(call("sklearn.metrics.pairwise_distances")), "clus": command("dist")}
    return Job("command dist", contenders, lambda x, _: find("pandas.read_csv")(TARGET).iloc[:, -1].sum())
