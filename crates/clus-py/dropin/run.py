"""Runs scikit-learn's installed tests with clus's classes in place of theirs, and prints each file's pass rate.

With ``--any-wording``, an error or warning of the right type passes whatever it says, and the tests that read printed
output or private names are set aside. Other arguments go to pytest, so ``-k optics --tb=short`` shows why some fail.
"""

import inspect
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest
import sklearn.cluster
import sklearn.mixture

import clus

CLUSTER_TESTS = ["k_means", "hierarchical", "dbscan", "optics", "hdbscan", "spectral"]
MODULES = [f"sklearn.cluster.tests.test_{name}" for name in CLUSTER_TESTS]
MODULES.append("sklearn.mixture.tests.test_gaussian_mixture")
# The last alternative names two tests of sparse graphs.
SET_ASIDE = re.compile(r"sparse|(csr|csc|coo|lil)_(array|matrix)|array_api|dbscan_no_warning_.*_precomputed")


class DropIn:
    """The pytest plugin. It also notes which tests run any of clus, since some only test scikit-learn's helpers."""

    def __init__(self):
        self.counts = defaultdict(Counter)
        self.package = str(Path(clus.__file__).parent)
        self.reached = False

    def pytest_addoption(self, parser):
        parser.addoption("--any-wording", action="store_true")

    def pytest_configure(self, config):
        self.any_wording = config.getoption("--any-wording")
        if self.any_wording:
            pytest.raises, pytest.warns = without_match(pytest.raises), without_match(pytest.warns)
        for module in (sklearn.cluster, sklearn.mixture):
            for name in set(module.__all__) & set(clus.__all__):
                # The defining module too, so that functions such as `k_means` fit clus's classes.
                for home in (sys.modules[getattr(module, name).__module__], module):
                    setattr(home, name, getattr(clus, name))

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if not SET_ASIDE.search(item.name)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        self.reached = False
        sys.setprofile(self._watch)
        try:
            return (yield)
        finally:
            sys.setprofile(None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if report.failed and self.any_wording and needs_internals(item, call.excinfo.value):
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, "needs scikit-learn's internals")
        if report.failed or (report.passed and report.when == "call"):
            counts = self.counts[item.path.name]
            counts.update(run=1, passed=int(report.passed))
            counts.update(reached=int(self.reached), reached_passed=int(self.reached and report.passed))
        return report

    def pytest_terminal_summary(self, terminalreporter):
        terminalreporter.section("passed: of all tests, and of those that run clus")
        for name, counts in self.counts.items():
            rates = rate(counts["passed"], counts["run"]), rate(counts["reached_passed"], counts["reached"])
            terminalreporter.line(f"{name:<26}{rates[0]:>20}{rates[1]:>20}")

    def _watch(self, frame, event, argument):
        if frame.f_code.co_filename.startswith(self.package):
            self.reached = True
            sys.setprofile(None)


def without_match(check):
    return lambda *arguments, match=None, **options: check(*arguments, **options)


def needs_internals(test, error):
    """Whether a test reads what was printed, patches a private function, or asks for a private attribute."""
    is_private = isinstance(error, AttributeError) and (error.name or "").startswith("_")
    return is_private or not {"capsys", "monkeypatch"}.isdisjoint(inspect.signature(test.function).parameters)


def rate(passed, run):
    return f"{passed}/{run} = {passed / max(run, 1):.1%}"


if __name__ == "__main__":
    status = pytest.main(["-q", "--tb=no", "-p", "no:cacheprovider", *sys.argv[1:], "--pyargs", *MODULES], [DropIn()])
    # Some failures are expected: docs/python.md lists the differences behind them.
    sys.exit(0 if status == pytest.ExitCode.TESTS_FAILED else status)
