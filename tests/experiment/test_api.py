"""`run` and `sweep` from Python."""

import sys
import types

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, KFold, RepeatedStratifiedKFold

from owbench.datasets import Dataset, load
from owbench.distances import DTW
from owbench.experiment import Result, run, sweep
from owbench.report import read_runs
from tests.cli.bench import QUICK, TINY
from tests.cli.conftest import untracked  # noqa: F401

FILE = {"dataset": "file", "dataset.path": "tiny.csv"}
PLAIN = {"reducer": "none", "distance": "dtw"}

CELL = """
import numpy as np
from owbench import register
from owbench.base import SequenceTransformer
from owbench.distances import Distance

POWER, calls = {power}, []

@register("distance", "gap")
class Gap(Distance):
    def between(self, x, y):
        calls.append(1)
        return float(np.sum(np.abs(x.mean(0) - y.mean(0)) ** POWER))

@register("features", "doubled")
class Doubled(SequenceTransformer):
    def transform_one(self, x):
        return 2 * x
"""


def test_python_and_the_command_share_their_runs(bench):
    bench.run(f"{TINY} reducer=pca dim=2 distance=dtw")
    first = run(FILE | {"reducer": "pca", "dim": 2, "distance": "dtw"})
    assert first == Result.read(first.folder / "result.json") == bench.results()[0]

    table = sweep(
        {"reducer": ["none", "pca"], "dim": np.array([2, 3]), "distance": "dtw"}, data=load("tiny.csv")
    )
    assert sorted(table["identity"]) == sorted(read_runs(bench.outputs)["identity"])
    assert first.identity in set(table["identity"])
    assert len(table) == len(bench.records()) == len(bench.runs()) == 3
    assert "reused" in bench.run(QUICK).out


@pytest.mark.usefixtures("untracked")
@pytest.mark.parametrize("has_module", [True, False])
def test_a_component_of_a_notebook_is_reused_until_its_code_changes(bench, monkeypatch, has_module):
    monkeypatch.setitem(sys.modules, "__main__", notebook := types.ModuleType("__main__"))
    found, variables = [], vars(notebook) if has_module else {}
    for number, power in enumerate((2, 2, 0.1)):
        exec(compile("\n" * number + CELL.format(power=power), f"/cells/{number}.py", "exec"), variables)
        found += [run(FILE | {"features": "doubled", "reducer": "none", "distance": "gap"}) for _ in range(2)]
    assert found[:4] == [found[0]] * 4
    assert found[4] == found[5]
    assert found[4].metrics["map"] != found[0].metrics["map"]
    assert bench.results() == [found[4]]


EDITED_CELL = """
import functools
import numpy as np
from sklearn.preprocessing import FunctionTransformer
from owbench import register
from owbench.base import SequenceTransformer

def raised(x, scale=1):
    return scale * np.abs(x) ** 2
{setup}

@register("features", "mine")
class Mine(SequenceTransformer):
    calls = 0

    def transform_one(self, x):
        Mine.calls += 1
        return {formula}
"""
CUBED = "def raised(x, scale=1): return scale * np.abs(x) ** 3\n"


@pytest.mark.usefixtures("untracked")
@pytest.mark.parametrize(
    ("setup", "formula", "edit"),
    [
        ("OPTIONS = {'powers': [2]}", "x ** OPTIONS['powers'][0]", "OPTIONS['powers'][0] = 3"),
        ("f = functools.partial(raised, scale=2)", "f(x)", CUBED + "f = functools.partial(raised, scale=2)"),
        ("f = FunctionTransformer(raised)", "f.transform(x)", CUBED + "f = FunctionTransformer(raised)"),
        ("f = functools.cache(lambda: 2)", "x ** f()", "f = functools.cache(lambda: 3)"),
        (
            "register('features', 'theirs', func=raised)(FunctionTransformer)",
            None,
            CUBED + "register('features', 'theirs', func=raised)(FunctionTransformer)",
        ),
    ],
)
def test_every_edit_in_a_notebook_counts_and_a_jobs_own_count_does_not(
    bench, monkeypatch, setup, formula, edit
):
    monkeypatch.setitem(sys.modules, "__main__", notebook := types.ModuleType("__main__"))
    settings = FILE | PLAIN | {"features": "mine" if formula else "theirs", "pictures": False}
    exec(EDITED_CELL.format(setup=setup, formula=formula), vars(notebook))
    before = run(settings)
    assert run(settings) == before
    exec(edit, vars(notebook))
    assert run(settings).metrics["map"] != before.metrics["map"]


@pytest.mark.usefixtures("untracked")
def test_data_that_was_changed_in_place_is_other_data(bench):
    data, settings = load("tiny.csv"), PLAIN | {"pictures": False}
    before = run(settings, data)
    np.random.default_rng(0).shuffle(data.y)
    assert run(settings, data).predictions.label == data.y_test.tolist() != before.predictions.label


@pytest.mark.usefixtures("untracked")
def test_scikit_learns_splitters_get_the_groups_and_keep_recordings_whole(bench):
    X, y = np.random.default_rng(0).normal(size=(24, 5, 2)), np.arange(24) // 2 % 2
    data = Dataset(X, y, groups=np.arange(24) // 8, bundles=np.arange(24) // 2)
    by_group = run(PLAIN | {"split": GroupKFold(3)}, data)
    assert by_group == run(PLAIN | {"split": "sklearn.model_selection.GroupKFold", "split.n_splits": 3}, data)
    assert len(set(zip(by_group.predictions.fold, by_group.predictions.group, strict=True))) == 3
    assert by_group.shared == {}

    plain = run({"reducer": "none", "distance": DTW(window=0.5), "split": KFold(5)}, data)
    assert len(set(zip(plain.predictions.fold, plain.predictions.bundle, strict=True))) == 12
    assert (plain.shared.keys(), plain.config["distance"]["window"]) == ({"groups"}, 0.5)
    repeated = run(PLAIN | {"split": RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=7)}, data)
    assert [fold.repeat for fold in repeated.folds] == [0, 0, 1, 1]


@pytest.mark.usefixtures("untracked")
def test_an_ensemble_is_one_value_of_a_sweep(bench):
    settings = {"reducer": "none", "classifier": RandomForestClassifier(3), "pictures": False}
    assert len(sweep(FILE | settings)) == 1


@pytest.mark.usefixtures("untracked")
def test_run_raises_a_jobs_error_and_sweep_goes_on(bench):
    bench.add_probes()
    line = FILE | {"reducer": "none", "distance": "gap"}
    with pytest.raises(RuntimeError, match="a loose wire"):
        run(line | {"distance.fault": "raise"})
    with pytest.warns(UserWarning, match="Failed: .* a loose wire"):
        assert len(sweep(line | {"distance.fault": ["raise", None]})) == 1


@pytest.mark.usefixtures("untracked")
@pytest.mark.parametrize(
    ("settings", "data", "words"),
    [
        ({"dims": 3}, None, "Did you mean 'dim'"),
        ({"dim": [2, 3]}, None, "dim must be"),
        ({"distance.sigmaa": 3}, None, "Did you mean 'sigma'"),
        ({"hydra/launcher": "joblib"}, None, "need the command"),
        ({}, [[1, 2]], "must be an owbench.datasets.Dataset"),
        (FILE, Dataset([[1], [2]], [0, 1]), "not both"),
    ],
)
def test_a_mistake_is_a_value_error(bench, settings, data, words):
    with pytest.raises(ValueError, match=words):
        run(settings, data)
