"""Measure AutoClassifier and its rivals on the UEA resamples: `python -m benchmarks.auto_uea FOLDER`.

It needs the sets under OWBENCH_DATA, and aeon for the rivals. Each fit adds a file to FOLDER, so an
interrupted run continues where it stopped. `benchmarks.auto_report` turns the files into tables and a plot.
"""

import argparse
import json
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from owbench.classifiers import KNN, AutoClassifier, KernelBlend
from owbench.classifiers.auto.vote import Vote
from owbench.datasets import load
from owbench.distances import DTW, OPW
from owbench.model_selection.resamples import Resample

PROBLEMS = (
    "ArticularyWordRecognition",
    "AtrialFibrillation",
    "BasicMotions",
    "Epilepsy",
    "FingerMovements",
    "HandMovementDirection",
    "Handwriting",
    "LSST",
    "Libras",
    "PenDigits",
    "RacketSports",
    "SelfRegulationSCP1",
)


def from_aeon(name: str) -> Any:
    """One of aeon's convolutional classifiers with its defaults, for `(sequences, frames, channels)`."""
    from aeon.classification import convolution_based
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    def channels_first(X: np.ndarray) -> np.ndarray:
        # MiniRocket needs nine frames, and PenDigits has eight.
        return np.pad(X, [(0, 0), (0, max(9 - X.shape[1], 0)), (0, 0)], "edge").mT.copy()

    classifier = getattr(convolution_based, name)(n_jobs=1, random_state=0)
    return make_pipeline(FunctionTransformer(channels_first), classifier)


METHODS: dict[str, Callable[[], Any]] = {
    "auto": lambda: AutoClassifier(n_jobs=1),
    "minirocket": lambda: from_aeon("MiniRocketClassifier"),
    "blend": lambda: KernelBlend(OPW(n_jobs=1)),
    "dtw": lambda: KNN(DTW(n_jobs=1)),
}


def ablation(model: AutoClassifier, scores: np.ndarray, codes: np.ndarray) -> dict[str, list[float]]:
    """Test accuracy and log loss with fewer parts. Each vote is fitted again on the training side."""
    held_out, every = model.held_out_scores_, np.arange(len(scores))

    def tested(logits: np.ndarray) -> list[float]:
        losses = -log_softmax(logits, axis=1)[np.arange(len(codes)), codes]
        return [float(np.mean(logits.argmax(axis=1) == codes)), float(losses.mean())]

    def voted(parts: Any) -> list[float]:
        return tested(Vote.fit(held_out[parts], model.held_out_codes_).logits(scores[parts]))

    figures = {"all": voted(every), "no correction": tested(Vote(model.vote_.weights).logits(scores))}
    mean_vote = Vote.fit(held_out.mean(axis=0, keepdims=True), model.held_out_codes_)
    figures["equal weights"] = tested(mean_vote.logits(scores.mean(axis=0, keepdims=True)))
    for index, name in enumerate(model.parts_):
        figures |= {f"only {name}": voted([index]), f"without {name}": voted(every != index)}
    return figures


def measure(method: str, problem: str, resample: int) -> dict[str, Any]:
    """Fit and predict once, and return the accuracy and the CPU time."""
    data = load("uea", problem=problem)
    [(train, test)], X, y = Resample(resample).split(data), np.array(list(data.X)), np.asarray(data.y)
    model = METHODS[method]()
    kept: list[np.ndarray] = []
    if method == "auto":  # The ablation uses the parts' scores of the timed prediction.
        part_scores = model._part_scores

        def keep_scores(X: Any) -> np.ndarray:
            kept.append(part_scores(X))
            return kept[0]

        model._part_scores = keep_scores
    start = time.process_time()
    labels = model.fit(X[train], y[train]).predict(X[test])
    row: dict[str, Any] = {"seconds": time.process_time() - start}
    row["accuracy"] = float(np.mean(labels == y[test]))
    if kept:
        row["ablation"] = ablation(model, kept[0], np.searchsorted(model.classes_, y[test]))
    return {"method": method, "problem": problem, "resample": resample} | row


def main() -> None:
    """Measure whatever the folder lacks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--resamples", type=int, default=10, help="how many, counted from 0")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for method, problem in product(options.methods, ("BasicMotions", "Libras")):
        measure(method, problem, 0)  # compiles the kernels, which is not timed
    with threadpool_limits(1):
        for resample, problem, method in product(range(options.resamples), PROBLEMS, options.methods):
            path = options.folder / f"{method}-{problem}-{resample}.json"
            if not path.exists():
                row = measure(method, problem, resample)
                path.write_text(json.dumps(row))
                print(f"{path.stem}: {row['accuracy']:.1%} in {row['seconds']:.2f} s", flush=True)


if __name__ == "__main__":
    main()
