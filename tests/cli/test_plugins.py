import sys

import pytest

from tests.cli.bench import PROBES, QUICK, TINY

pytestmark = pytest.mark.usefixtures("untracked")

EVERY_KIND = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from owbench import register
from owbench.datasets import Dataset

@register("dataset", "ramps")
def ramps(slope: float = 1.0):
    X = [np.outer(np.arange(4), [slope * (k % 2), 1, k / 99]) for k in range(10)]
    return Dataset(X, np.arange(10) % 2)

@register("features", "scaled")
class Scaled(BaseEstimator):
    def __init__(self, factor=2.0):
        self.factor = factor
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        for x in X:
            x *= self.factor  # in place, which must not reach the data or the cache
        return X

@register("reducer", "leading")
class Leading(BaseEstimator):
    def __init__(self, n_components=1):
        self.n_components = n_components
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        return [x[:, : self.n_components] for x in X]

@register("encoder", "last")
class Last(BaseEstimator):
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        return np.array([x[-1] for x in X])

@register("classifier", "threshold")
class Threshold(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self
    def predict(self, X):
        return self.classes_[(X[:, 0] > 5).astype(int)]

@register("metric", "hits")
def hits(y_true, y_pred, worth=1):
    return worth * np.sum(y_true == y_pred)
"""


def test_every_kind_of_plugin_runs_and_sweeps(bench):
    bench.write("plugins/mine.py", EVERY_KIND)
    ended = bench.run(
        "-m dataset=ramps features=scaled features.factor=2,1 reducer=leading dim=null,4 encoder=last "
        "classifier=threshold metric=hits metric.worth=10"
    )
    found = [(r.dataset, r.method.dim, r.metrics["accuracy"], r.metrics["hits"]) for r in bench.results()]
    assert found == [("ramps", 3, 1.0, 40), ("ramps", 3, 0.5, 20)]
    assert "Skipped (2)" in ended.out


def test_list_shows_summaries_parameters_and_files(bench):
    bench.add_probes()
    text = bench.run("list").out
    for words in (
        "The gap between the mean frames. [plugins/probes.py]",
        "power=2.0",
        "lambda1=50",
        "opw_digits",
    ):
        assert words in text


@pytest.mark.parametrize("fault", ["import absent_package", "def broken(:", "raise SystemExit"])
def test_a_broken_plugin_is_named_and_stops_only_its_own_runs(bench, fault):
    path = bench.write("plugins/probes.py", PROBES + fault)
    place = f"{path}, line {len(path.read_text().splitlines())}"
    assert place in bench.run(f"--cfg job {QUICK}").err
    assert place in bench.run("distance=gap", status=2).err.partition("Error: ")[2]
    assert place in bench.run("check", status=1).err


def test_a_clash_names_both_files(bench):
    files = [str(bench.write(f"plugins/{name}.py", PROBES)) for name in ("one", "two")]
    for line, status in [("distance=gap", 2), ("list", 1), (QUICK, 0)]:
        message = bench.run(line, status).err
        assert all(file in message for file in files)


def test_an_installed_packages_entry_point_is_loaded(bench, monkeypatch):
    bench.write("site/gap_package.py", PROBES)
    bench.write(
        "site/gap_package-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: gap-package\nVersion: 1.0"
    )
    bench.write(
        "site/gap_package-1.0.dist-info/entry_points.txt", "[owbench.plugins]\ngap = gap_package\nlost = lost"
    )
    monkeypatch.syspath_prepend(bench.folder / "site")
    try:
        assert "the entry point lost" in bench.run(f"{TINY} reducer=none distance=gap").err
    finally:
        del sys.modules["gap_package"]
    assert bench.results()[0].method.distance == "gap"


def test_check_says_what_to_fix(bench):
    bench.add_probes()
    bench.write("plugins/mine.py", EVERY_KIND)
    assert "distance=gap: passed" in bench.run("check gap").out
    report = bench.run("check features=scaled", status=1).out
    assert "features=scaled: failed" in report
    assert len(report.splitlines()) > 1


def test_a_registered_class_of_scikit_learn_works_on_frames(bench):
    bench.write(
        "plugins/mine.py",
        """
        from sklearn.decomposition import PCA
        from owbench import register
        register("reducer", "theirs")(PCA)
        """,
    )
    bench.run(f"-m {QUICK} reducer=pca,theirs dim=2")
    ours, theirs = bench.results()
    assert theirs.metrics["map"] == pytest.approx(ours.metrics["map"])


def test_a_metric_cannot_replace_a_built_in_figure(bench):
    bench.write("plugins/mine.py", EVERY_KIND.replace('"hits"', '"accuracy"'))
    assert "is taken" in bench.run(f"{QUICK} metric=accuracy", status=1).out
