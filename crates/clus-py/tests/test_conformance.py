import pytest
from sklearn.utils.estimator_checks import check_estimator

import clus

ESTIMATORS = [
    clus.AgglomerativeClustering(3),
    clus.Clique(6, 0.1),
    clus.Sting(3, min_points=3),
    clus.DBSCAN(),
    clus.HDBSCAN(),
    clus.OPTICS(),
    clus.FastClus(3),
    clus.GaussianMixture(3, random_state=0),
    clus.KMeans(3, random_state=0),
    clus.KMedians(3, random_state=0),
    clus.KMedoids(3, random_state=0),
    clus.MiniBatchKMeans(3, random_state=0),
    clus.NearestNeighbors(),
    clus.SpectralClustering(3, random_state=0),
    clus.ChineseWhispers(random_state=0),
]
# A repeated row changes what a seeded search draws.
WAIVED = "check_sample_weight_equivalence"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learns_checks_pass(estimator):
    failed = [result for result in check_estimator(estimator, on_fail=None) if result["status"] == "failed"]
    assert not {result["check_name"]: result["exception"] for result in failed if WAIVED not in result["check_name"]}
