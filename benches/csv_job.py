"""Times the whole k-means job on a 1,000,000-row CSV: clus against pandas with scikit-learn.

Run as `python benches/csv_job.py [REPEATS]`, with `clus` on the PATH. Both sides read the file, standardise the
8 numeric columns, keep the best of the same number of k-means++ starts (k = 8, tol 1e-4, at most 300 rounds, all
cores), and write the table with a cluster column. Each run is a fresh process; imports count, and are also shown apart.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAKE = """
import sys, numpy as np, pandas as pd
rng, rows = np.random.default_rng(0), 1_000_000
x = rng.uniform(-10, 10, (8, 8))[rng.integers(8, size=rows)] + rng.normal(size=(rows, 8))
table = pd.DataFrame(x.round(5)).add_prefix("x")
table.insert(0, "name", [f"item {row}" for row in range(rows)])
table.to_csv(sys.argv[1], index=False)
"""
IMPORTS = "import sys, pandas as pd\nfrom sklearn.cluster import KMeans\nfrom sklearn.preprocessing import scale\n"
PEER = (
    IMPORTS
    + """
table = pd.read_csv(sys.argv[1])
model = KMeans(8, n_init=int(sys.argv[3]), tol=1e-4, max_iter=300, random_state=0)
table["cluster"] = model.fit_predict(scale(table.select_dtypes("number")))
table.to_csv(sys.argv[2], index=False)
"""
)
AGREE = """
import sys, pandas as pd
from sklearn.metrics import adjusted_rand_score
print("  adjusted Rand index:", adjusted_rand_score(*(pd.read_csv(p, usecols=["cluster"]).cluster for p in sys.argv[1:])))
"""


def once(command):
    """Wall seconds, CPU seconds and peak MB. This process stays small, since a child's peak starts at its size."""
    start = time.perf_counter()
    child = subprocess.Popen([str(part) for part in command], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def best(name, command):
    walls, cpus, peaks = zip(*(once(command) for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3)))
    print(f"  {name:<22}{min(walls):7.2f} s wall{min(cpus):8.2f} s CPU{max(peaks):7.0f} MB", flush=True)
    return min(walls), max(peaks)


with tempfile.TemporaryDirectory() as folder:
    data, ours, theirs = (Path(folder, name) for name in ("data.csv", "ours.csv", "theirs.csv"))
    subprocess.run([sys.executable, "-c", MAKE, data], check=True)
    print(f"{data.stat().st_size / 1e6:.0f} MB of CSV; load average {os.getloadavg()[0]:.1f}")
    imports, _ = best("imports alone", [sys.executable, "-c", IMPORTS])
    for starts in (1, 10):
        print(f"{starts} start(s)")
        a = best("clus", ["clus", "kmeans", data, "-k", 8, "--scale", "--restarts", starts, "-o", ours])
        b = best("pandas + scikit-learn", [sys.executable, "-c", PEER, data, theirs, starts])
        print(
            f"  {b[0] / a[0]:.1f}x as fast ({(b[0] - imports) / a[0]:.1f}x without imports), {a[1] / b[1]:.0%} of the memory",
            flush=True,
        )
        subprocess.run([sys.executable, "-c", AGREE, ours, theirs], check=True)
