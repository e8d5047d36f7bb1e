"""Sweeps over many data sets and resamples: their memory, their expansion and their closing table."""

import sys
from statistics import mean, stdev

import pytest

from tests.cli.bench import TINY, tiny_table

WATCHED = """
import weakref
import numpy as np
from owbench import register
from owbench.datasets import Dataset

read, alive_at_reading = [], []

@register("dataset", "watched")
def watched(number=0):
    alive_at_reading.append(sum(reference() is not None for reference in read))
    if number < 0:
        raise ValueError("It cannot be downloaded.")
    frames = np.random.default_rng(number).normal(size=(8, 4, 3))
    data = Dataset(list(frames), np.arange(8) % 2, name=f"set{number}")
    read.append(weakref.ref(data))
    return data
"""


def write_problem(bench, name, shift):
    for side in ("TRAIN", "TEST"):
        rows = [f"{k % 2 + shift},{k / 7},{k % 3 + len(side)}:{'ab'[k % 2]}\n" for k in range(8)]
        bench.write(f"uea/{name}/{name}_{side}.ts", "@classLabel true a b\n@data\n" + "".join(rows))


@pytest.mark.usefixtures("untracked")
def test_one_data_set_is_in_memory_at_a_time_and_each_is_read_once_to_plan_and_once_to_run(bench):
    bench.write("plugins/watched.py", WATCHED)
    line = "-m distance.window=0.5,-1 dataset=watched dataset.number=0,-1,1,2 reducer=pca dim=2 distance=dtw"
    assert "(2 jobs)" not in bench.run(line, status=1).out
    assert sys.modules["plugins.watched"].alive_at_reading == [0] * 7  # the broken one is read once
    assert len(bench.records()) == 3


@pytest.mark.usefixtures("untracked")
def test_the_local_problems_become_a_sweep_that_the_table_summarises(bench):
    write_problem(bench, "Alpha", 0)
    write_problem(bench, "Beta", 5)
    out = bench.run(
        "dataset=uea dataset.path=uea dataset.problem=local split=resample reducer=none distance=dtw "
        "-m split.index=range(3) pictures=false"
    ).out
    assert [result.dataset for result in bench.results()] == ["Alpha"] * 3 + ["Beta"] * 3
    shared, heading, alpha, beta = out.partition("All runs: ")[2].splitlines()[:4]
    assert shared == "reducer=none distance=dtw classifier=knn split=resample"
    assert heading.split() == ["dataset", "runs", "accuracy", "MAP", "F1", "seconds"]
    mean = sum(result.metrics["accuracy"] for result in bench.results()[3:]) / 3
    assert (alpha.split()[:2], beta.split()[:3]) == (["Alpha", "3"], ["Beta", "3", f"{100 * mean:.2f}"])


@pytest.mark.usefixtures("untracked")
def test_all_stands_for_the_whole_archive_even_without_the_flag(bench):
    problems = [config["dataset"]["problem"] for config in bench.configs("dataset=uea dataset.problem=all")]
    assert len(problems) == len(set(problems)) >= 30
    assert "Libras" in problems


@pytest.mark.slow
def test_a_plugin_distance_beside_others_on_resamples_of_three_problems(bench, real_data):
    real_data("uea")
    bench.add_probes()
    out = bench.run(
        "-m dataset=uea dataset.problem=Libras,BasicMotions,RacketSports split=resample split.index=range(2) "
        "reducer=none classifier=knn,svm distance=dtw,gap classifier.C=1 pictures=false"
    ).out
    assert len(bench.results()) == 18
    assert sum(line.startswith("Libras ") for line in out.splitlines()) == 3


@pytest.mark.usefixtures("untracked")
def test_repeats_share_a_line_and_files_of_one_name_do_not(bench):
    for seed, folder in enumerate("ab"):
        bench.write_table(f"{folder}/walks.csv", tiny_table(seed=seed), without=["split"])
    line = "-m dataset=file dataset.path=a/walks.csv,b/walks.csv reducer=none distance=dtw seed=0,1 map=false"
    _, heading, first, second = bench.run(line).out.partition("All runs: ")[2].splitlines()[:4]
    scores = [100 * result.metrics["accuracy"] for result in bench.results()[:2]]
    assert "MAP" not in heading
    assert first.split()[:5] == ["a/walks.csv", "2", f"{mean(scores):.2f}", "±", f"{stdev(scores):.2f}"]
    assert second.startswith("b/walks.csv")


@pytest.mark.usefixtures("untracked")
def test_repeated_failures_share_a_line(bench):
    bench.add_probes()
    out = bench.run(f"-m {TINY} reducer=none distance=gap distance.fault=raise seed=0,1", status=1).out
    assert "Failed (2):\n  none / gap / knn distance.fault=raise (2 jobs): RuntimeError: a loose" in out
