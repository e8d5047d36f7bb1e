"""`experiment=best`: AutoClassifier, on the projection to at most `dim` dimensions that suits it best.

The effort is bounded by counts, never by the clock, so that every machine makes the same search.
"""

import numpy as np

from owbench.config.config import DEFAULT_DIM, Changes
from owbench.experiment.naming import describe_method
from owbench.experiment.validation import Trial, Validation
from owbench.features.motion import slope_width
from owbench.model_selection.folds import class_sample

# Each side of a validation fold is thinned to at most this many sequences, frames and values.
MAX_SEQUENCES, MAX_FRAMES, MAX_VALUES = 500, 25_000, 10_000_000
# Further folds are left out once this many sequences, or frames, are held out.
ENOUGH_SEQUENCES, ENOUGH_FRAMES = 1000, 20_000
# Slopes double the features, and a reducer's time grows with the cube of their number.
MAX_FEATURES_FOR_SLOPES = 100
# OWDA aligns every pair of classes. With more classes than this, LDA takes its place.
MAX_OWDA_CLASSES = 50

AUTO = {"classifier": "auto"}
# These parts rank the candidates nearly as all of them do, in about half of the time.
SEARCH_PARTS = {"classifier.parts": ["warping", "moments", "covariance"]}
OWDA = {"reducer": "owda", "reducer.whiten": True}


def best(validation: Validation) -> Changes:
    """Select the feature steps, and then the reducer. Frames that fit within `dim` need neither."""
    config = validation.config
    dim, metric = (
        config.dim or DEFAULT_DIM,
        {"metric": "log_loss"} if config.tuning.metric == "log_loss" else {},
    )
    # Calibrating every candidate would take six times as long.
    validation.config = config.changed({"calibrate": False} | metric)
    _thin_folds(validation)
    if validation.n_features({}) <= dim:
        return {"reducer": "none"} | AUTO

    def score(candidates: list[Changes]) -> list[Trial]:
        return _score_within_limits(validation, [c | {"dim": dim} | AUTO | SEARCH_PARTS for c in candidates])

    first, *others = _reducers(validation)
    firsts = [(features, score([features | first])) for features in _features(validation)]
    # The last trial of each is the one within the reducer's limit.
    features, trials = max(firsts, key=lambda pair: validation.merit(pair[1][-1]))
    chosen = validation.best(trials + score([features | reducer for reducer in others]))
    return {key: value for key, value in chosen.changes.items() if key not in SEARCH_PARTS}


def _features(validation: Validation) -> list[Changes]:
    """The run's own feature steps, alone and with others after them."""
    method = describe_method(validation.config, {})
    own = {key: value for key, value in method.settings.items() if key.startswith("features.")}
    width = slope_width(float(np.mean([len(x) for x in validation.data.X])))
    additions = [[], ["standardise"], ["centre"]]
    if validation.n_features({}) <= MAX_FEATURES_FOR_SLOPES:
        additions.append(["deltas", "standardise"])
    given, options = method.features.split("+"), {}
    for addition in additions:
        added = [step for step in addition if step not in given]
        chain = "+".join([step for step in given if step != "none"] + added) or "none"
        options[chain] = (
            {"features": chain} | own | ({"features.deltas.width": width} if "deltas" in added else {})
        )
    return list(options.values())


def _reducers(validation: Validation) -> list[Changes]:
    """The reducers to try. The feature steps are compared under the first."""
    if len(np.unique(np.asarray(validation.data.y))) > MAX_OWDA_CLASSES:
        return [{"reducer": "lda", "reducer.shrinkage": 0.1}, {"reducer": "pca"}]
    return [OWDA | {"reducer.shrinkage": 1.0}, OWDA, {"reducer": "pca"}]


def _score_within_limits(validation: Validation, candidates: list[Changes]) -> list[Trial]:
    """A reducer that cannot give `dim` dimensions is tried with as many as it can."""
    trials = validation.score(candidates)
    lowered = [trial.changes | {"dim": trial.limit} for trial in trials if trial.limit]
    return trials + (_score_within_limits(validation, lowered) if lowered else [])


def _thin_folds(validation: Validation) -> None:
    data, rng = validation.data, np.random.default_rng(validation.config.seed)
    codes, length = np.unique(np.asarray(data.y), return_inverse=True)[1], np.mean([len(x) for x in data.X])
    size = min(MAX_SEQUENCES, MAX_FRAMES / length, MAX_VALUES / (length * data.n_features))
    size = max(int(size), 4 * (int(codes.max()) + 1))
    folds, tested = [], 0
    for sides in validation.folds:
        train, test = (side[class_sample(codes[side], size, rng)] for side in sides)
        folds.append((train, test))
        tested += len(test)
        if tested >= ENOUGH_SEQUENCES or tested * length >= ENOUGH_FRAMES:
            break
    validation.folds = folds
