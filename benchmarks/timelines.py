"""The figures of docs/measurements/events.md.

`python -m benchmarks.timelines gait|emg|scaling|novelty` needs the data under OWBENCH_DATA.

- `gait` and `emg` leave each person out in turn, save a model of the others, and score its timelines.
- `scaling` times the timeline of one recording, and of the same recording ten times over.
- `novelty` counts the real and the faulty test sequences that are unlike anything in training.
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from owbench import registry
from owbench.datasets import Dataset, Recording, load
from owbench.experiment import run
from owbench.features import NoFeatures
from owbench.model import Assessment, Model, load_model
from owbench.model.novelty import NoveltyDetector
from owbench.sequences import Sequences
from owbench.streaming import TimelineScores, score_timeline

DATA = Path(os.environ.get("OWBENCH_DATA", "."))
GAIT = {"classifier": "auto", "classifier.class_weight": "balanced"}
# The model of the tutorial.
EMG = {
    "features": "rms",
    "features.log": True,
    "reducer": "owda",
    "distance": "dtw",
    "classifier": "nearest_mean",
}
EMG |= {"classifier.prototype": "barycenter"}


@dataclass(frozen=True)
class Remembering(Model):
    """Classifies each batch of a timeline's windows once, for all thresholds and smoothings.

    Use it only for timelines, which read the probabilities. The remembered labels may be another threshold's.
    """

    answers: dict[int, Assessment] = field(default_factory=dict)

    def _assess(self, X: Sequences) -> Assessment:
        if (key := hash(X.frames.tobytes())) not in self.answers:
            self.answers[key] = super()._assess(X)
        return self.answers[key]


def left_out(
    data: Dataset, settings: dict[str, Any], folder: str
) -> Iterator[tuple[Model, Dataset, list[Recording]]]:
    """Yield a model for each person that has not seen them, with their windows and their recordings."""
    for group in np.unique(np.asarray(data.groups)):
        split = replace(data, is_test=data.groups == group)
        result = run(settings | {"save_model": True, "pictures": False, "output_dir": folder}, split)
        recordings = [each for each in data.to_recordings() if each.group == group]
        yield load_model(Path(str(result.folder), "model.skops")), data.take(data.groups == group), recordings


def emg_windows() -> Dataset:
    return load(DATA / "emg_gestures/{group}/*.txt", drop_labels=[0], window=500)


def gait(folder: str) -> Iterator[str]:
    data = load(DATA / "freezing_of_gait/S{group}R*.txt", label="N", drop_labels=[0], window=128)
    true, predicted = [], defaultdict[str, list[str]](list)
    totals = defaultdict[str, TimelineScores](TimelineScores)
    for model, windows, recordings in left_out(data, GAIT, folder):
        answers: dict[int, Assessment] = {}
        true += np.asarray(windows.y).astype(str).tolist()
        variants = {
            "default": (model, None),
            "smoothing=0": (model, 0),
            "threshold.recall=0.9": (model.with_threshold(2, recall=0.9), None),
            "threshold.false_alarms=0.1": (model.with_threshold(2, false_alarms=0.1), None),
        }
        for name, (variant, smoothing) in variants.items():
            predicted[name] += variant.predict(windows.X).astype(str).tolist()
            quick = Remembering(**vars(variant), answers=answers)
            for recording in recordings:
                totals[name] += score_timeline(quick.timeline(recording, smoothing=smoothing), recording)
    yield f"{true.count('2')} of {len(true):,} windows are freezes"
    for name, scores in totals.items():
        (specificity, recall), events = recall_score(true, predicted[name], average=None), scores.events["2"]
        yield (
            f"{name}: balanced accuracy {(specificity + recall) / 2:.1%} (recall {recall:.1%}, false alarms "
            f"{1 - specificity:.1%}); {events.n_found} of {events.n_events} freezes found, "
            f"{events.flagged_share:.1%} of the other frames flagged, "
            f"{events.false_alarms_per_hour:.0f} false alarms an hour, delay {events.delay:.2f} s"
        )


def emg(folder: str) -> Iterator[str]:
    variants: dict[str, dict] = {"default": {}, "smoothing=0": {"smoothing": 0}, "unknown": {"unknown": True}}
    totals = defaultdict[str, TimelineScores](TimelineScores)
    for model, _, recordings in left_out(emg_windows(), EMG, folder):
        for name, options in variants.items():
            for recording in recordings:
                totals[name] += score_timeline(model.timeline(recording, **options), recording)
    for name, scores in totals.items():
        yield f"{name}: {scores.frame_accuracy:.1%} of the marked frames, segment F1 {scores.segment_f1:.1%}"


def scaling(folder: str) -> Iterator[str]:
    model, _, (recording, *_) = next(left_out(emg_windows(), EMG, folder))
    for frames in (recording.frames, np.tile(recording.frames, (10, 1))):
        seconds = []
        for _ in range(5):
            start = time.process_time()
            model.timeline(frames).segments()
            seconds.append(time.process_time() - start)
        yield f"{len(frames):,} frames: {min(seconds):.3f} CPU seconds"


def novelty(_: str) -> Iterator[str]:
    named = ("japanese_vowels", "spoken_arabic_digits", "msr_action3d", "msr_daily_activity3d")
    problems = sorted(path.name for path in (DATA / "uea").iterdir())
    for data in [*map(load, named), *(load("uea", problem=problem) for problem in problems)]:
        recipe = [registry.get("features", name).build(**parameters) for name, parameters in data.recipe]
        steps, train = make_pipeline(NoFeatures(), *recipe), data.take(~np.asarray(data.is_test))
        detector = NoveltyDetector(allows_changes=True).fit(
            steps.fit_transform(train.X), np.asarray(train.y), train.groups
        )
        gains = {"real": 1, "zeros": 0, "times 1,000": 1000, "one dead": np.arange(data.n_features) > 0}
        shares = {
            name: detector.is_novel(steps.transform([x * gain for x in data.X_test])).mean()
            for name, gain in gains.items()
        }
        yield f"{data.name}: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


if __name__ == "__main__":
    sections = {section.__name__: section for section in (gait, emg, scaling, novelty)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("section", choices=list(sections))
    parser.add_argument("--output-dir", help="keep the runs here, and reuse them")
    arguments = parser.parse_args()
    with threadpool_limits(1), TemporaryDirectory() as scratch:
        for line in sections[arguments.section](arguments.output_dir or scratch):
            print(line, flush=True)
