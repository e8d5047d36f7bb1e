"""Find a fold's worst mistakes, and the training sequences that they resemble."""

from typing import Any

import numpy as np

from owbench.classifiers.classification import Classification
from owbench.datasets import Dataset
from owbench.experiment.importance import channel_names
from owbench.experiment.pipeline import Fit, Fitter
from owbench.results.mistakes import Excerpt, Mistake

MAX_MISTAKES, MAX_CHANNELS, MAX_FRAMES = 4, 3, 100
COMPARED_FRAMES = 16


def worst_mistakes(fitter: Fitter, fit: Fit, record: Classification) -> list[Mistake]:
    """Return the mistakes in which the true class was furthest behind the predicted one."""
    data, labels = fitter.data, np.asarray(fitter.data.y)[fitter.test]
    wrong = np.flatnonzero(record.codes(labels) != record.codes(record.labels))
    worst = wrong[np.argsort(-_margins(record, labels)[wrong], kind="stable")[:MAX_MISTAKES]]
    if not len(worst):
        return []
    spreads = np.mean([data.X[index].std(axis=0) for index in fitter.test[worst]], axis=0)
    channels = np.sort(np.argsort(-spreads, kind="stable")[:MAX_CHANNELS])
    names = [channel_names(data)[channel] for channel in channels]

    def nearest(row: int, label: Any) -> Excerpt | None:
        members = np.flatnonzero(fitter.labels == label)
        if not len(members):
            return None
        ranked = [] if record.ranking is None else record.ranking.indices[row]
        found = next((index for index in ranked if fitter.labels[index] == label), None)
        if found is None:
            query = _sampled(fit.reduced.test[row], COMPARED_FRAMES)
            gaps = [np.sum((_sampled(fit.reduced.train[i], COMPARED_FRAMES) - query) ** 2) for i in members]
            found = members[np.argmin(gaps)]
        return _excerpt(data, fitter.train[found], channels)

    predictions = record.labels.tolist()
    return [
        Mistake(
            _excerpt(data, fitter.test[row], channels),
            predictions[row],
            names,
            nearest(row, predictions[row]),
            nearest(row, labels[row]),
        )
        for row in worst
    ]


def _margins(record: Classification, labels: np.ndarray) -> np.ndarray:
    """Return how far the predicted class is ahead of the true one, by the finest measure in the record."""
    precisions = None if record.ranking is None else record.ranking.precisions
    columns = next((c for c in (precisions, record.scores, record.probabilities) if c is not None), None)
    if columns is None:
        return np.zeros(len(labels))
    return np.sum(columns * record.one_hot(record.labels) - columns * record.one_hot(labels), axis=1)


def _sampled(x: np.ndarray, n_frames: int) -> np.ndarray:
    return x[np.linspace(0, len(x) - 1, n_frames).round().astype(int)]


def _excerpt(data: Dataset, index: int, channels: np.ndarray) -> Excerpt:
    x, name = data.X[index], index if data.ids is None else data.ids[index]
    frames = _sampled(x, min(len(x), MAX_FRAMES))[:, channels]
    return Excerpt(str(name), np.asarray(data.y)[[index]].tolist()[0], len(x), frames.tolist())
