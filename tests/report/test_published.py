import subprocess
import sys

import pytest

from owbench.report.published import published_figures
from tests.report.synthetic import make_result

COVARIANCE = {"classifier": "rbf_svm", "settings": {"dataset.recipe": "velocity_acceleration"}}


def figures(*method, on="spoken_arabic_digits", **options):
    return published_figures(make_result(*method, **{"dataset": on, "source": on, "n": 6, **options}))


def test_k_nn_gets_every_printed_figure_and_the_accuracy_at_its_own_k():
    at_k = {"accuracy_k1": 96.36, "accuracy_k3": 96.91, "accuracy_k5": 97.23, "accuracy_k15": 97.36}
    assert figures(distance="dtw") == {"map": 56.58, "accuracy": 96.36, **at_k}
    assert figures(distance="dtw", settings={"classifier.n_neighbors": 5})["accuracy"] == 97.23
    assert "accuracy" not in figures(distance="dtw", settings={"classifier.n_neighbors": 7})


def test_each_table_of_the_papers_is_found():
    assert figures(distance="dtw", classifier="nearest_mean") == {"accuracy": 82.55, "map": 73.23}
    assert (
        figures(on="msr_action3d", distance="sinkhorn", settings={"distance.backend": "numba"})["map"]
        == 54.58
    )
    assert figures("owda", 30, on="chalearn", classifier="svm")["f1"] == 77.2
    daily = {"on": "msr_daily_activity3d", **COVARIANCE}
    assert figures(encoder="ker_rp_pol", **daily) == {"accuracy": 96.9}
    assert figures("owda", 80, encoder="kernelized_cov", **daily) == {"accuracy": 98.1}
    assert figures("owda", 20, encoder="kernelized_cov", **daily) == {}


@pytest.mark.parametrize(
    "change",
    [
        {"source": "file"},
        {"split": "kfold"},
        {"features": "standardise"},
        {"tuned": True},
        {"settings": {"distance.sigma": 2}},
        {"reducer": "owda", "dim": 5},
        {"distance": "tcot"},
        {"classifier": "nearest_mean", "settings": {"classifier.prototype": "barycenter"}},
        {"on": "msr_daily_activity3d", "classifier": "rbf_svm", "encoder": "kernelized_cov"},
    ],
    ids=str,
)
def test_another_experiment_gets_none(change):
    assert figures(**change) == {}


def test_the_import_is_light():
    code = (
        "import sys, owbench.report.published; print(*{'matplotlib', 'scipy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
