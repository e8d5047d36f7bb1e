"""A scratch folder in which tests run the command, in this process, and look at what it left."""

import json
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import yaml

from owbench.cli import main
from owbench.experiment import read_results

TINY = "dataset=file dataset.path=tiny.csv"
QUICK = f"{TINY} reducer=none distance=dtw"

# Its reducer notes each fit in fits.log, and its distance fails in the ways that it is asked to.
PROBES = '''
import os, sys
import numpy as np
from owbench import register
from owbench.distances import Distance
from owbench.reducers import PCA

@register("reducer", "noted")
class Noted(PCA):
    """PCA that notes each fit."""

    def learn(self, X, y):
        with open("fits.log", "a") as log:
            log.write(f"{len(X)}\\n")
        super().learn(X, y)

@register("distance", "gap")
class Gap(Distance):
    """The gap between the mean frames."""

    tuning_grid = {"power": [1.0, 2.0]}

    def __init__(self, power=2.0, fault=None):
        self.power = power
        self.fault = fault

    def between(self, x, y):
        if self.fault == "raise":
            raise RuntimeError("a loose wire")
        if self.fault == "exit":
            sys.exit(3)
        if self.fault == "crash":
            os._exit(9)
        gap = float(np.sum(np.abs(x.mean(0) - y.mean(0)) ** self.power))
        return np.nan if self.fault == "undefined" else gap
'''


def tiny_table(n_sequences=24, seed=0):
    """Rows of a long table: three classes, four subjects, four features; subjects 2 and 3 are tested."""
    rng = np.random.default_rng(seed)
    rows = [["sequence", "label", "subject", "split", "a", "b", "c", "d"]]
    for number in range(n_sequences):
        label, subject = number % 3, number % 4
        frames = rng.normal(size=(5 + number % 3, 4)) + 1.2 * np.eye(4)[label]
        known = [f"s{number}", ["run", "sit", "walk"][label], subject, "test" if subject > 1 else "train"]
        rows += [[*known, *frame] for frame in frames.round(4)]
    return rows


def blank(*data):
    """Stands in for a picture, since drawing is most of a tiny job's time."""
    return b"blank"


class NoTracker:
    """Stands in for MLflow."""

    is_connected = True
    store = SimpleNamespace(file=None)

    def __init__(self, records, tell):
        self.records = records

    def sync(self, folders=(), insist=False):
        return True

    def closing_lines(self, name, option):
        return []


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


class Bench:
    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.outputs = folder / "outputs"

    def run(self, line, status=0):
        self._capsys.readouterr()
        ended = Ended(main(shlex.split(line)), *self._capsys.readouterr())
        assert status in (None, ended.status), ended.text
        assert "Traceback" not in ended.text
        return ended

    def configs(self, line):
        """Each job's config, as `--cfg job` shows it."""
        return list(yaml.load_all(self.run(f"--cfg job {line}").out, yaml.CSafeLoader))

    def error(self, line):
        """The message for a mistake."""
        return self.run(line, status=2).err

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return path

    def write_table(self, name, rows, without=()):
        kept = [index for index, column in enumerate(rows[0]) if column not in without]
        return self.write(name, "".join(",".join(str(row[i]) for i in kept) + "\n" for row in rows))

    def add_probes(self):
        return self.write("plugins/probes.py", PROBES)

    def fits(self):
        log = self.folder / "fits.log"
        return len(log.read_text().split()) if log.exists() else 0

    def results(self):
        return read_results(self.outputs)

    def records(self):
        return [json.loads(path.read_text()) for path in self.outputs.rglob("result.json")]

    def runs(self):
        return stored_runs(self.outputs)


def client_of(output_dir):
    from mlflow import MlflowClient

    from owbench.tracking.store import Store

    return MlflowClient(Store(Path(output_dir)).uri)


def stored_runs(output_dir):
    client = client_of(output_dir)
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
