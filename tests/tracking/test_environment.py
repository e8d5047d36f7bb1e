from importlib.metadata import version

from owbench.tracking.environment import carry_code


def test_own_code_is_carried_and_what_it_imports_is_required(tmp_path, monkeypatch):
    project, site = tmp_path / "project", tmp_path / "site"
    files = {
        project / "plugins/used.py": "import hypothesis, helper, os\nfrom . import _shared",
        project / "plugins/_shared.py": "from pytest import approx",
        project / "plugins/unused.py": "import click",
        project / "helper.py": "import flask.json",
        site / "their_plugin/__init__.py": "",
        site / "their_plugin-1.0.dist-info/top_level.txt": "their_plugin",
        site / "their_plugin-1.0.dist-info/entry_points.txt": "[owbench.plugins]\nmine = their_plugin",
        site / "their_plugin-1.0.dist-info/METADATA": (
            "Name: their-plugin\nVersion: 1.0\nRequires-Dist: owbench\nRequires-Dist: alembic"
        ),
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(site)

    required = carry_code(
        code := tmp_path / "code", ["plugins.used", "their_plugin", "sklearn.tree"], project
    )
    names = {line.partition("==")[0] for line in required}
    assert {"hypothesis", "pytest", "flask", "alembic", "scikit-learn"} <= names
    assert not {"owbench", "their-plugin", "click", "hydra-core"} & names
    for name in ("plugins/used.py", "helper.py", "their_plugin/__init__.py", "owbench/model/model.py"):
        assert (code / name).is_file()
    assert "their_plugin" in (code / "their_plugin-1.0.dist-info/entry_points.txt").read_text()
    assert (code / f"owbench-{version('owbench')}.dist-info").is_dir()
