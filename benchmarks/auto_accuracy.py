"""Measure AutoClassifier on the published resamples: `python -m benchmarks.auto_accuracy FOLDER SETS`.

It needs the sets under OWBENCH_DATA. Each fit adds a file to FOLDER, so an
interrupted run continues where it stopped. `benchmarks.auto_report` turns the files into tables and a plot.
"""

import argparse
import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

# owbench is imported inside the functions, because the process for `--previous` must find another release.

SETS = {
    "development": """Adiac ArrowHead Chinatown CricketX CricketY CricketZ Earthquakes GunPoint
        GunPointAgeSpan GunPointMaleVersusFemale GunPointOldVersusYoung HouseTwenty ItalyPowerDemand
        Lightning2 Lightning7 MoteStrain PigAirwayPressure PigArtPressure PigCVP Rock SmoothSubspace
        Strawberry ToeSegmentation1 ToeSegmentation2 Trace Worms WormsTwoClass""".split(),  # noqa: SIM905
    # Make no choice of method or default by these.
    "reporting": """Beef BeetleFly BirdChicken CBF Car Coffee Computers ECGFiveDays FaceAll FaceFour FacesUCR
        FiftyWords Fish Ham Herring InsectEPGRegularTrain InsectEPGSmallTrain LargeKitchenAppliances Meat
        MedicalImages PowerCons RefrigerationDevices ScreenType ShapesAll SmallKitchenAppliances Wine
        WordSynonyms""".split(),  # noqa: SIM905
    "uea": """ArticularyWordRecognition AtrialFibrillation BasicMotions Epilepsy FingerMovements
        HandMovementDirection Handwriting LSST Libras PenDigits RacketSports
        SelfRegulationSCP1""".split(),  # noqa: SIM905
}
# Each part is left out in turn on this many resamples.
N_ABLATED = 2


def build() -> Any:
    from owbench.classifiers import AutoClassifier

    return AutoClassifier(n_jobs=1)


@cache
def compile_kernels(n_channels: int) -> None:
    X = np.random.default_rng(0).normal(size=(20, 60, n_channels))
    build().fit(X, np.arange(20) % 2).predict(X)


def without_each_part(model: Any, scores: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Return the test accuracy without each part. The vote is fitted again on the training side."""
    accuracies = {}
    for name in model.parts_:
        others = np.array(list(model.parts_)) != name
        vote = model.vote_.fit(model.held_out_scores_[others], model.held_out_codes_)
        accuracies[name] = np.mean(model.classes_[vote.logits(scores[others]).argmax(axis=1)] == truth)
    return accuracies


def measure(sides: tuple[np.ndarray, ...], is_ablated: bool) -> dict[str, Any]:
    """Fit and predict once, and return the accuracy and the CPU time."""
    (X, y, new, truth), model = sides, build()
    compile_kernels(min(X.shape[2], 2))
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(X, y)
        if is_ablated:  # the steps of `predict`, keeping the parts' scores
            scores = model._part_scores(new)
            labels = model.classes_[model.vote_.logits(scores).argmax(axis=1)]
        else:
            labels = model.predict(new)
        row = {"seconds": time.process_time() - start, "accuracy": np.mean(labels == truth)}
        return row | {"without": without_each_part(model, scores, truth) if is_ablated else {}}


def use_checkout(checkout: str) -> None:
    sys.path.insert(0, checkout)


def main() -> None:
    """Measure whatever the folder lacks."""
    from owbench.datasets import load
    from owbench.model_selection.resamples import Resample

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", choices=SETS)
    parser.add_argument("--resamples", type=int, default=10, help="how many, counted from 0")
    parser.add_argument("--previous", metavar="CHECKOUT", help="also measure the release in this folder")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    methods = ["auto", "previous"] if options.previous else ["auto"]
    read = cache(lambda problem: load("uea" if options.sets == "uea" else "ucr", problem=problem))
    with ProcessPoolExecutor(1, get_context("spawn"), use_checkout, (options.previous,)) as previous:
        for resample, problem, method in product(range(options.resamples), SETS[options.sets], methods):
            path = options.folder / f"{method}-{problem}-{resample}.json"
            if path.exists():
                continue
            data = read(problem)
            [(train, test)], X, y = Resample(resample).split(data), np.array(list(data.X)), np.asarray(data.y)
            job = (X[train], y[train], X[test], y[test]), method == "auto" and resample < N_ABLATED
            row = previous.submit(measure, *job).result() if method == "previous" else measure(*job)
            path.write_text(json.dumps({"method": method, "problem": problem, "resample": resample} | row))
            print(f"{path.stem}: {row['accuracy']:.1%} in {row['seconds']:.2f} s", flush=True)


if __name__ == "__main__":
    main()
