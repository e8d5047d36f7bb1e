"""A run's identity follows the code that its components use, and nothing else."""

import importlib
import shutil
import subprocess
import sys

import numba
import pytest

from owbench import discovery, register
from owbench.config.choices import choose
from owbench.experiment import identity
from owbench.experiment.imports import Sources
from owbench.experiment.interactive import describe_code
from owbench.experiment.origin import describe_origin
from tests.cli.conftest import own_registry  # noqa: F401

PLUGIN = """
import owbench
from owbench.distances import DTW
{imports}

@owbench.register("distance", "mine")
class Mine(DTW):
    def later(self):
        {lazy_imports}
"""


@pytest.fixture
def project(tmp_path, monkeypatch, own_registry):  # noqa: F811
    """A function that writes files, loads the plugins as a new command would, and digests `distance=mine`."""
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        for name in [name for name in sys.modules if name.startswith("lab")]:
            del sys.modules[name]

    def digest_after(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        forget()
        assert discovery.discover(tmp_path / "plugins") == []
        return identity.Code().of([choose("distance", {"name": "mine"}, "", {})])

    yield digest_after
    forget()


@pytest.mark.parametrize(
    ("imports", "lazy_imports", "edited"),
    [
        ("import lab_tools", "pass", "lab_tools.py"),
        ("", "import lab_tools", "lab_tools.py"),
        ("import importlib; tools = importlib.import_module('lab_tools')", "pass", "lab_tools.py"),
        ("from lab.costs import scale", "pass", "lab/powers.py"),
        ("from lab import scale", "pass", "lab/powers.py"),
        ("import lab", "pass", "lab/powers.py"),
        ("", "from lab import costs", "lab/powers.py"),
        ("", "from lab_namespace.inner import POWER", "lab_namespace/inner.py"),
        ("from . import _own", "pass", "plugins/_own.py"),
    ],
)
def test_an_edit_to_what_a_plugin_imports_counts_unless_it_is_a_comment(
    project, imports, lazy_imports, edited
):
    before = project(
        {
            "plugins/mine.py": PLUGIN.format(imports=imports, lazy_imports=lazy_imports),
            "lab/__init__.py": "from .costs import scale",
            "lab/costs.py": "from .powers import POWER\nscale = 2**POWER",
            edited: "POWER = 1",
        }
    )
    assert project({edited: '"""Now documented."""\n\nPOWER  =  1  # a comment\n'}) == before
    assert project({"lab/unused.py": "POWER = 5"}) == before
    assert project({edited: "POWER = 2"}) != before


def test_an_edited_module_counts_as_neither_version_until_it_is_reloaded(project, tmp_path):
    plugin = PLUGIN.format(imports="import lab_tools", lazy_imports="pass")
    before = project({"plugins/mine.py": plugin, "lab_tools.py": "POWER = 1"})
    (tmp_path / "lab_tools.py").write_text("POWER = 22")
    edited = identity.Code().of([mine := choose("distance", {"name": "mine"}, "", {})])
    importlib.reload(sys.modules["lab_tools"])
    reloaded = identity.Code().of([mine])
    assert before != edited != reloaded == project({}) != before


def test_a_component_that_a_function_makes_counts_with_its_variables(own_registry):  # noqa: F811
    def digest_with(power):
        @register("metric", "mine")
        def mine(y_true, y_pred):
            return raised(power) + later

        raised = numba.njit(lambda x: 2**x)
        found = identity.Code().of([choose("metric", {"name": "mine"}, "", {})])
        later = 0
        return found

    assert digest_with(1) == digest_with(1) != digest_with(2)


def test_a_scripts_class_counts_by_the_names_of_its_members_in_any_order():
    members = [{"low": 1, "high": 2}, {"high": 2, "low": 1}, {"high": 1, "low": 2}]
    found = [describe_code(type("Mine", (), each | {"__module__": "__main__"}), []) for each in members]
    assert found[0] == found[1] != found[2]


def test_a_very_long_formula_counts(project):
    plugin = {"plugins/mine.py": PLUGIN.format(imports="", lazy_imports="import lab_tools")}
    digests = [project(plugin | {"lab_tools.py": f"y = {start}" + " + x" * 900}) for start in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]


def test_an_installed_library_counts_by_its_version(project, monkeypatch):
    before = project({"plugins/mine.py": PLUGIN.format(imports="", lazy_imports="import tslearn.metrics")})
    real = identity.library_version
    monkeypatch.setattr(identity, "library_version", lambda name: "0" if name == "tslearn" else real(name))
    assert project({}) != before


def test_a_component_reaches_its_own_kernels_and_no_other_component():
    modules, libraries = Sources(identity.IGNORED).reached_from(["owbench.distances.DTW"])
    assert {"owbench.distances.dtw", "owbench.kernels.compile", "owbench.sequences"} <= modules.keys()
    assert not {"owbench.distances.sinkhorn", "owbench.reducers.owda"} & modules.keys()
    assert {"numpy", "numba"} <= libraries


def test_the_harness_covers_scoring_and_not_the_methods():
    modules, _ = Sources(identity.IGNORED).reached_from([identity.HARNESS], skipped=identity.OPTIONAL)
    assert not {"owbench.adapters.tslearn", identity.BEST_SEARCH} & modules.keys()
    assert any(name.startswith("owbench.metrics") for name in modules)
    assert not {"owbench.reducers.lsda", "owbench.distances.tcot", "owbench.plots.style"} & modules.keys()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_origin_names_the_command_and_the_commit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "git_commit" not in describe_origin([])
    (tmp_path / "notes").write_text("first")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in ("init -q", "add notes", "commit -qm first", "tag -am release v1"):
        subprocess.run([*git, *arguments.split()], check=True)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    origin = describe_origin(["-m", "name=my runs"])
    assert origin["command"] == "owbench -m 'name=my runs'"
    assert (origin["git_commit"], origin["git_dirty"]) == (commit, "false")
    (tmp_path / "notes").write_text("edited")
    assert describe_origin([])["git_dirty"] == "true"


def test_an_edit_behind_a_nested_target_counts(project):
    node = {"name": "sklearn.ensemble.BaggingClassifier", "estimator": {"_target_": "lab_tools.Mine"}}
    digests = []
    for power in (1, 1, 2):
        plugin = PLUGIN.format(imports="", lazy_imports="pass")
        project({"plugins/mine.py": plugin, "lab_tools.py": f"class Mine: power = {power}"})
        digests.append(identity.Code().of([choose("classifier", node, "", {})]))
    assert digests[0] == digests[1] != digests[2]


def test_a_library_that_was_installed_into_any_folder_counts_by_its_version(project):
    files = {"plugins/mine.py": PLUGIN.format(imports="import labkit", lazy_imports="pass")}
    metadata = {"labkit-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: labkit\nVersion: 1.0"}
    before = project(files | metadata | {"labkit/__init__.py": "POWER = 1"})
    assert project({"labkit/__init__.py": "POWER = 2"}) == before
