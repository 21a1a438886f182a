"""Times clus beside its peers through Python and the command, and prints a Markdown table of the ratios.

Each library lives in a process of its own, so that no thread pool spins in another's time. The best of a few runs
counts, and a peer counts only if its answer agrees with the first peer's. Exits 1 if that of clus does not.
"""

import argparse
import multiprocessing
import os
import re
import sys
import time
import warnings

import numpy as np
from cases import CASES

ENOUGH_SECONDS, MOST_RUNS, GIVE_UP_SECONDS = 0.4, 2000, 120
THREAD_VARIABLES = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]


def measure(case, who, x):
    """The least seconds, and the summary of the answer. The first run also warms up, so there are at least two."""
    job, times = CASES[case][0], []
    with warnings.catch_warnings(action="ignore"):
        work = job.contenders[who](x)
        while len(times) < 2 or (sum(times[1:]) < ENOUGH_SECONDS and len(times) < MOST_RUNS):
            began = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - began)
        return min(times), job.summary(x, result)


class Workers:
    """A process for each contender, started when it is first needed."""

    def __init__(self):
        self.pools = {}

    def measure(self, case, who, x):
        if who not in self.pools:
            self.pools[who] = multiprocessing.get_context("spawn").Pool(1)
        # Lets the last contender's threads fall asleep.
        time.sleep(0.1)
        try:
            return self.pools[who].apply_async(measure, (case, who, x)).get(GIVE_UP_SECONDS)
        except Exception as error:  # noqa: BLE001, since a peer may fail in any way
            print(f"{case}: {who} failed: {error!r:.200}", file=sys.stderr)
            self.pools.pop(who).terminate()
            return None


def milliseconds(seconds):
    return np.format_float_positional(1000 * seconds, 3, fractional=False, trim="-")


def race(case, workers):
    """Prints the case's line. Returns the ratio, or NaN if clus gave no right answer."""
    job, rows = CASES[case]
    x = rows.load()
    runs = {who: workers.measure(case, who, x) for who in job.contenders}
    own, peers = runs.pop("clus"), {who: run for who, run in runs.items() if run}
    wanted = next(iter(peers.values()), (None, None))[1]
    if not own or not peers or not job.agrees(own[1], wanted):
        print(f"| {job.name} | {rows} | no agreeing answer | | | |", flush=True)
        return np.nan
    seconds, peer = min((seconds, who) for who, (seconds, found) in peers.items() if job.agrees(found, wanted))
    print(
        f"| {job.name} | {rows} | {milliseconds(own[0])} | {peer} | {milliseconds(seconds)} | {seconds / own[0]:.1f} |",
        flush=True,
    )
    return seconds / own[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that picks cases")
    parser.add_argument("--one-thread", action="store_true", help="give each library one thread")
    arguments = parser.parse_args()
    if arguments.one_thread:
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    workers = Workers()
    print("| Job | Input | clus, ms | Fastest peer | Its ms | Ratio |\n| --- | --- | --: | --- | --: | --: |")
    ratios = np.array([race(case, workers) for case in CASES if re.search(arguments.pattern, case)])
    print(f"\n{len(ratios)} cases: {(ratios >= 2).sum()} at 2x or more, {(ratios < 1).sum()} slower than a peer.")
    return int(np.isnan(ratios).any())


if __name__ == "__main__":
    sys.exit(main())
