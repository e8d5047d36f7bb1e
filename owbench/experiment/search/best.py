"""`experiment=best`: one search for any data set, over features, reducer, distance and classifier.

Its effort is bounded by counts, never by the clock, so that it makes the same choice on every machine.
"""

import math
from itertools import product

import numpy as np

from owbench.classifiers.folds import class_sample
from owbench.experiment.config.naming import describe_method
from owbench.experiment.config.settings import DEFAULT_DIM
from owbench.experiment.search.validation import Changes, Trial, Validation
from owbench.features.motion import slope_width

# Each side of a validation fold is thinned to these many sequences, frames and values at most.
MOST_SEQUENCES, MOST_FRAMES, MOST_VALUES = 900, 50_000, 15_000_000
# Further folds are left out once these many sequences, or frames, are held out.
ENOUGH_SEQUENCES, ENOUGH_FRAMES = 2500, 100_000
# Slopes double the features, and a reducer's time grows with the cube of their number.
MOST_FEATURES_FOR_SLOPES = 500
# For k-NN, which compares all sequences whole: pairs of frames in all.
MOST_CELLS = 2e11
# The feature chains with which further reducers are tried.
FINALISTS = 2

BLEND = {"classifier": "blend", "distance": "opw"}
QUICKER = {"classifier.n_landmarks": 200, "classifier.n_filters": 1000}
OWDA = {"reducer": "owda", "reducer.whiten": True}


def best(validation: Validation) -> Changes:
    """Under the blend, features and then the reducer; last, the distance and the classifier."""
    _thin_folds(validation)
    dim = validation.config["dim"] or DEFAULT_DIM

    def score(features: Changes, reducers: list[Changes]) -> list[Trial]:
        return _score_within_limits(validation, [features | r | BLEND | QUICKER for r in reducers])

    firsts = [(features, score(features, [OWDA | {"dim": dim}])) for features in _features(validation)]
    trials = [trial for _, found in firsts for trial in found]
    # The last trial of each is the one within OWDA's limit.
    for features, _ in sorted(firsts, key=lambda first: validation.merit(first[1][-1]), reverse=True)[
        :FINALISTS
    ]:
        others = [OWDA | {"reducer.shrinkage": 1.0, "dim": dim}, {"reducer": "pca", "dim": dim}]
        trials += score(features, [{"reducer": "none"}] if validation.n_features(features) <= dim else others)
    leader = validation.best(trials)

    front = {key: value for key, value in leader.changes.items() if key not in BLEND | QUICKER}
    rival = validation.best(validation.score([front | ending for ending in _endings(validation)]))
    chosen = rival if _clearly_beats(validation, rival, leader) else leader
    return {key: value for key, value in chosen.changes.items() if key not in QUICKER}


def _features(validation: Validation) -> list[Changes]:
    """The run's own feature steps, and those with others after them."""
    method = describe_method(validation.config, validation.data.recipe)
    own = {key: value for key, value in method.settings.items() if key.startswith("features.")}
    width = slope_width(float(np.mean([len(x) for x in validation.data.X])))
    additions = [[], ["standardise"]]
    if validation.n_features({}) <= MOST_FEATURES_FOR_SLOPES:
        additions.append(["deltas", "standardise"])
    given, options = method.features.split("+"), {}
    for centring, addition in product([[], ["centre"]], additions):
        added = [step for step in centring + addition if step not in given]
        chain = "+".join([step for step in given if step != "none"] + added) or "none"
        options[chain] = (
            {"features": chain} | own | ({"features.deltas.width": width} if "deltas" in added else {})
        )
    return list(options.values())


def _endings(validation: Validation) -> list[Changes]:
    """Rivals of the blend under OPW."""
    endings: list[Changes] = [
        BLEND | QUICKER | {"distance": "ndtw"},
        BLEND | QUICKER | {"classifier.views": ["convolutions"]},
        BLEND | QUICKER | {"classifier.views": ["distance"]},
    ]
    is_comparable = validation.config["tuning"]["metric"] != "map"  # k-NN's is another quantity
    if is_comparable and sum(map(len, validation.data.X)) ** 2 <= MOST_CELLS:
        endings += [{"classifier": "knn", "distance": name} for name in ("opw", "dtw")]
    return endings


def _score_within_limits(validation: Validation, candidates: list[Changes]) -> list[Trial]:
    """A reducer that cannot give `dim` dimensions is tried with as many as it can."""
    trials = validation.score(candidates)
    lowered = [trial.changes | {"dim": trial.limit} for trial in trials if trial.limit]
    return trials + (_score_within_limits(validation, lowered) if lowered else [])


def _clearly_beats(validation: Validation, rival: Trial, leader: Trial) -> bool:
    """By over a standard error. On few sequences, one of several rivals often leads by chance."""
    metric, tested = validation.config["tuning"]["metric"], sum(len(test) for _, test in validation.folds)
    accuracy = leader.metrics["accuracy"]
    return rival.metrics[metric] - leader.metrics[metric] > math.sqrt(accuracy * (1 - accuracy) / tested)


def _thin_folds(validation: Validation) -> None:
    data, rng = validation.data, np.random.default_rng(validation.config["seed"])
    codes, length = np.unique(np.asarray(data.y), return_inverse=True)[1], np.mean([len(x) for x in data.X])
    size = min(MOST_SEQUENCES, MOST_FRAMES / length, MOST_VALUES / (length * data.n_features))
    size = max(int(size), 4 * (int(codes.max()) + 1))
    folds, tested = [], 0
    for sides in validation.folds:
        train, test = (side[class_sample(codes[side], size, rng)] for side in sides)
        folds.append((train, test))
        tested += len(test)
        if tested >= ENOUGH_SEQUENCES or tested * length >= ENOUGH_FRAMES:
            break
    validation.folds = folds
