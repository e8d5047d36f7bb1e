"""How much each channel matters: the accuracy that is lost when it is shuffled between test sequences."""

from typing import Any

import numpy as np
from scipy.stats import t as student

from owbench.config.config import Config
from owbench.datasets import Dataset
from owbench.experiment.pipeline import Fit, Fitter
from owbench.model.steps import apply_step, input_for
from owbench.model_selection.grouping import independent_units
from owbench.progress import progress
from owbench.results.result import Importance
from owbench.sequences import Sequences

N_SHUFFLES = 3


def accuracy_losses(
    fit: Fit, X: Sequences, labels: np.ndarray, predictions: np.ndarray, seed: int
) -> np.ndarray:
    """Return, for each test sequence and channel, how much less often the sequence is right after shuffling.

    A sequence gets the channel of another test sequence, stretched to its own length. Nothing is refitted.
    """
    rng = np.random.default_rng(seed)
    if len(X) < 2:
        raise ValueError("importance=true needs at least two test sequences in each fold. Try split=kfold.")
    losses = np.zeros((len(X), X.n_features))
    with progress(N_SHUFFLES * X.n_features, "Channel importance", "shuffles") as advance:
        for _ in range(N_SHUFFLES):
            donors = _donor_frames(X, rng)
            for channel in range(X.n_features):
                frames = X.frames.copy()
                frames[:, channel] = X.frames[donors, channel]
                is_right = _predict(fit, X.with_frames(frames)) == labels
                losses[:, channel] += (predictions == labels) * 1.0 - is_right
                advance(1)
    return losses / N_SHUFFLES


def summarise_losses(losses: np.ndarray, tested: np.ndarray, data: Dataset) -> list[Importance]:
    """Average the losses of all folds, with 95% intervals that treat a group or a recording as one unit."""
    codes = np.unique(independent_units(data, tested), return_inverse=True)[1]
    if not codes.any():  # one recording gives no spread between units
        codes = np.unique(tested, return_inverse=True)[1]
    n_units, means = codes.max() + 1, losses.mean(axis=0)
    deviations = np.zeros((n_units, len(means)))
    np.add.at(deviations, codes, losses - means)
    errors = np.sqrt(n_units / (n_units - 1) * np.sum(deviations**2, axis=0)) / len(losses)
    # A few groups that happen to agree must not give a narrower interval than independent sequences would.
    errors = np.maximum(errors, losses.std(axis=0, ddof=1) / np.sqrt(len(losses)))
    margins = student.ppf(0.975, n_units - 1) * errors
    return [
        Importance(name, float(mean), float(max(mean - margin, -1)), float(min(mean + margin, 1)))
        for name, mean, margin in zip(channel_names(data), means, margins, strict=True)
    ]


def reducer_loadings(fitter: Fitter, fit: Fit, config: Config) -> tuple[list[str], np.ndarray] | None:
    """Return the names of a linear reducer's input features, and each one's weight in each dimension.

    The weights apply to standardised features, so that a channel's unit does not matter, and each
    dimension's have a norm of 1. A reducer that is not linear gives None.
    """
    reducer = dict(fit.steps).get("reducer")
    if not hasattr(getattr(reducer, "transformer_", reducer), "components_"):
        return None
    featured = fitter.featured(config)
    # Probing the reducer needs no knowledge of how it stores its matrix, and shows whether it is linear.
    centre, spreads = featured.train.frames.mean(axis=0), featured.train.frames.std(axis=0)
    probes = centre + np.vstack([np.zeros_like(spreads), -spreads, np.diag(spreads)])
    outputs = apply_step("reducer", reducer, Sequences.pack([probes])).frames
    weights = outputs[2:] - outputs[0]
    norms = np.linalg.norm(weights, axis=0)
    if not np.allclose(outputs[0] - outputs[1], weights.sum(axis=0), atol=1e-6 * norms.max()):
        return None
    names: Any = channel_names(fitter.data)
    for _, step in featured.steps:
        can_name = names is not None and hasattr(step, "get_feature_names_out")
        names = list(step.get_feature_names_out(names)) if can_name else None
    return names or [f"feature {index}" for index in range(len(weights))], weights / np.where(norms, norms, 1)


def channel_names(data: Dataset) -> list[str]:
    """Return the data's own names for its channels, or else their numbers from 0."""
    return list(data.feature_names or (f"channel {index}" for index in range(data.n_features)))


def _donor_frames(X: Sequences, rng: np.random.Generator) -> np.ndarray:
    """Give each frame the frame at the same relative time in another sequence."""
    order, donors = rng.permutation(len(X)), np.empty(len(X), int)
    donors[order] = np.roll(order, 1)
    return np.concatenate(
        [
            X.offsets[donor] + np.linspace(0, donor_length - 1, length).round().astype(int)
            for donor, donor_length, length in zip(donors, X.lengths[donors], X.lengths, strict=True)
        ]
    )


def _predict(fit: Fit, X: Sequences) -> np.ndarray:
    return np.asarray(fit.classifier.predict(input_for(fit.classifier, fit.testing_on(X).final.test)))
