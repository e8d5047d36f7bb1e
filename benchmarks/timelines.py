"""The figures on timelines and unknown input in docs/tutorial-emg.md and docs/models.md.

`python -m benchmarks.timelines emg|scaling|novelty [KEY=VALUE ...]` needs the data under OWBENCH_DATA.

- `emg` leaves each subject out in turn. It runs the tutorial's comparison on the other subjects, saves the
  winner, and scores its timeline of the subject that was left out. Settings replace the comparison.
- `scaling` times the timeline of one recording, and of the same recording ten times over.
- `novelty` counts the real and the faulty test sequences that are unlike anything in training.
"""

import argparse
import io
import os
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from owbench import registry
from owbench.cli import main
from owbench.datasets import load, load_recordings
from owbench.experiment import Model, load_model, read_results
from owbench.features import NoFeatures
from owbench.model.novelty import NoveltyDetector
from owbench.model.timeline import run_borders
from owbench.streaming import TimelineScores, score_timeline

DATA = Path(os.environ.get("OWBENCH_DATA", "."))
EMG = DATA / "emg_gestures"
READING = "dataset=file dataset.drop_labels=[0] dataset.window=500 split=leave_one_group_out pictures=false"
ENVELOPE = "features=rms features.log=true distance=dtw"
COMPARISON = [
    f"{ENVELOPE} reducer={reducer} classifier={classifier}"
    for reducer in ("none", "lda", "owda")
    for classifier in ("knn classifier.n_neighbors=15", "nearest_mean classifier.prototype=barycenter")
]


def best_model(without: str, candidates: list[str]) -> tuple[Model, str]:
    """Compare the candidates on all subjects but one, and return the winner, fitted on those subjects."""
    with TemporaryDirectory() as scratch:
        folder, outputs = Path(scratch, "emg"), Path(scratch, "outputs")
        folder.mkdir()
        for subject in EMG.iterdir():
            if subject.name != without:
                (folder / subject.name).symlink_to(subject.resolve())

        def accuracy(settings: str) -> float:
            paths = [f"dataset.path='{folder}/{{group}}/*.txt'", f"output_dir={outputs}"]
            merged = {word.partition("=")[0]: word for word in f"{READING} {settings}".split()}
            with redirect_stdout(io.StringIO()) as printed:
                if main([*merged.values(), *paths]):
                    raise RuntimeError(printed.getvalue())
            return max(read_results(outputs), key=lambda result: result.finished).metrics["accuracy"]

        winner = max(candidates, key=accuracy) if len(candidates) > 1 else candidates[0]
        accuracy(f"{winner} save_model=true")
        return load_model(next(outputs.glob("runs/*/model.skops"))), winner


def emg(candidates: list[str]) -> Iterator[str]:
    variants: dict[str, dict] = {"default": {}, "smoothing=0": {"smoothing": 0}, "unknown": {"unknown": True}}
    totals, n_segments = dict.fromkeys(variants, TimelineScores()), dict.fromkeys(variants, 0)
    n_true = 0
    for subject in sorted(EMG.iterdir()):
        model, winner = best_model(subject.name, candidates)
        own = dict.fromkeys(variants, TimelineScores())
        for recording in load_recordings(subject / "*.txt", drop_labels=[0]):
            n_true += len(run_borders(np.asarray(recording.labels))) - 1
            for name, options in variants.items():
                timeline = model.timeline(recording, **options)
                own[name] += score_timeline(timeline, recording, margin=model.stream().window // 2)
                n_segments[name] += len(timeline.segments())
        totals = {name: totals[name] + own[name] for name in variants}
        yield f"{subject.name}: {own['default'].frame_accuracy:.1%} with {winner}"
    for name, scores in totals.items():
        yield (
            f"{name}: {scores.frame_accuracy:.1%} of {scores.n_frames:,} marked frames, "
            f"{scores.transition_accuracy:.1%} near a change, segment F1 {scores.segment_f1:.1%}, "
            f"{n_segments[name]} segments for {n_true} true ones"
        )


def scaling(candidates: list[str]) -> Iterator[str]:
    model, _ = best_model("10", candidates[-1:])
    frames, stream = load_recordings(EMG / "10" / "*.txt")[0].frames, model.stream()
    seconds = []
    for recording in (frames, np.tile(frames, (10, 1))):
        repeats = []
        for _ in range(7):
            start = time.process_time()
            model.timeline(recording).segments()
            repeats.append(time.process_time() - start)
        seconds.append(min(repeats))
        tracemalloc.start()
        model.timeline(recording)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield (
            f"{len(recording):,} frames: {seconds[-1]:.3f} CPU seconds, a peak of {peak / 2**20:.0f} MiB; "
            f"all windows would take {recording.nbytes * stream.window / stream.step / 2**20:.0f} MiB"
        )
    yield f"Ten times the frames: {seconds[1] / seconds[0]:.1f} times the time"


def novelty(_: list[str]) -> Iterator[str]:
    named = ("japanese_vowels", "spoken_arabic_digits", "msr_action3d", "msr_daily_activity3d")
    problems = sorted(path.name for path in (DATA / "uea").iterdir())
    for data in [*map(load, named), *(load("uea", problem=problem) for problem in problems)]:
        recipe = [registry.get("features", name).build(**parameters) for name, parameters in data.recipe]
        steps, train = make_pipeline(NoFeatures(), *recipe), data.take(~np.asarray(data.is_test))
        detector = NoveltyDetector().fit(steps.fit_transform(train.X), np.asarray(train.y), train.groups)
        gains = {"real": 1, "zeros": 0, "times 1,000": 1000, "one dead": np.arange(data.n_features) > 0}
        shares = {
            name: detector.is_novel(steps.transform([x * gain for x in data.X_test])).mean()
            for name, gain in gains.items()
        }
        yield f"{data.name}: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


if __name__ == "__main__":
    sections = {section.__name__: section for section in (emg, scaling, novelty)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("section", choices=list(sections))
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for line in sections[arguments.section](
            [" ".join(arguments.settings)] if arguments.settings else COMPARISON
        ):
            print(line, flush=True)
