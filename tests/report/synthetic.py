"""Results with made-up predictions, scored by scikit-learn."""

import hashlib
import itertools
from dataclasses import replace

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score

from owbench.results.result import Fold, Method, Predictions, Result

AWKWARD = ["a_b & <c>", "$x$", "_hidden", "=1+1"]
_clock = itertools.count()


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def make_result(
    reducer="none",
    dim=None,
    *,
    distance="opw",
    encoder="rank_pooling",
    classifier="knn",
    features="auto",
    settings=None,
    skill=1.5,
    tuned=False,
    dataset="toy",
    source="file",
    split="auto",
    classes=("a", "b", "c"),
    groups=None,
    n=120,
    n_folds=1,
    seconds=1.0,
    experiment="default",
    seed=0,
    resample=None,
    grid=None,
    requested=None,
    accuracy=None,
    data="",
    defaults=None,
    **fields,
):
    """A run whose true class scores `skill` above the noise. Runs on one data set share part of the noise.

    `accuracy` fixes the share of right answers instead. `data` changes the data's digest, as an edit would.
    `requested` holds the fields of the method that differed before tuning, and `defaults` parameters that
    are at their defaults. `fields` replace those of the result; `metrics` are added to its own.
    """
    uses_distance = classifier in ("knn", "nearest_mean")
    parts = (distance, None) if uses_distance else (None, encoder if "svm" in classifier else None)
    split_node = {"name": split} if resample is None else {"name": "resample", "index": resample}
    settings = {**(settings or {}), **({"seed": seed} if seed else {})}
    if split_node["name"] != "auto":
        settings |= {"split": split_node["name"], **({"split.index": resample} if resample else {})}
    method = Method(features, reducer, dim, *parts, classifier, settings)
    split_key = (split, seed) if split == "holdout" else resample or split
    split_key = (split_key, settings.get("split.shots"))
    identity = digest(method, tuned, dataset, split_key, data, grid, requested, source)
    shared, own = (np.random.default_rng(int(key[:8], 16)) for key in (digest(dataset), identity))
    classes = sorted(classes)
    codes = np.arange(n) % len(classes)
    is_member = codes[:, None] == np.arange(len(classes))
    scores = (
        skill * is_member + 0.8 * shared.normal(size=is_member.shape) + 0.6 * own.normal(size=is_member.shape)
    )
    guesses, precisions = scores.argmax(axis=1), expit(scores[is_member])
    if accuracy is not None:
        guesses = np.where(np.arange(n) < round(accuracy * n), codes, (codes + 1) % len(classes))
    folds = np.arange(n) * n_folds // n

    def metrics(rows):
        right = (guesses == codes)[rows]
        if classifier == "knn":
            mean_precision = precisions[rows].mean()
        else:
            mean_precision = average_precision_score(is_member[rows], scores[rows])
        balanced = np.mean([right[codes[rows] == code].mean() for code in range(len(classes))])
        return {
            "accuracy": right.mean(),
            "balanced_accuracy": balanced,
            "map": mean_precision,
            **dict.fromkeys(("precision", "recall", "f1"), balanced),
            **({"accuracy_k1": right.mean()} if classifier == "knn" else {}),
        }

    per_fold = [metrics(folds == fold) for fold in range(n_folds)]
    predictions = Predictions(
        index=list(range(n)),
        fold=folds.tolist(),
        label=[classes[code] for code in codes],
        prediction=[classes[code] for code in guesses],
        classes=classes,
        group=groups and [groups[index * len(groups) // n] for index in range(n)],
        average_precision=precisions.tolist() if classifier == "knn" else None,
        class_scores=None if classifier == "knn" else scores.tolist(),
    )
    config = {kind: {"name": getattr(method, kind)} for kind in ("reducer", "distance", "classifier")}
    config |= {"dataset": {"name": source, "window": None}, "split": split_node, "dim": dim, "seed": seed}
    config |= {
        "tune": settings.get("tune", tuned),
        "tuning": {"folds": 3, "grid": grid or {}} if tuned else None,
    }
    for key, value in ((defaults or {}) | settings).items():
        group, _, name = key.partition(".")
        if name or group == "perturbation":
            config.setdefault(group, {})[name or "name"] = value
    result = Result(
        identity=identity,
        question=identity,
        name=method.label,
        experiments=[experiment],
        started=0.0,
        finished=float(next(_clock)),
        config=config,
        method=method,
        dataset=dataset,
        data_digest=digest(dataset, data),
        split_digest=digest(split_key),
        tuned=tuned,
        n_features=dim or 12,
        metrics={name: float(np.mean([fold[name] for fold in per_fold])) for name in per_fold[0]},
        seconds={"fit": 0.0},
        uncached_seconds={"fit": seconds},
        folds=[Fold(n, n // n_folds, fold) for fold in per_fold],
        predictions=predictions,
        requested=replace(method, **(requested or {})),
    )
    return replace(result, **{**fields, "metrics": result.metrics | fields.get("metrics", {})})


def store(results, folder):
    for result in results:
        path = folder / "runs" / result.identity / "result.json"
        path.parent.mkdir(parents=True)
        path.write_text(result.to_json())
    return folder
