"""A data set as it is split. Jobs keep this, since a sweep could not keep all of its data in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from warnings import catch_warnings, simplefilter

import numpy as np

from owbench.config.config import Config
from owbench.datasets import Dataset
from owbench.datasets.dataset import Recipe
from owbench.experiment.fault import Fault
from owbench.experiment.identity import digest
from owbench.model_selection.folds import Folds, is_uneven
from owbench.model_selection.grouping import copies_of, shared
from owbench.model_selection.splits import make_folds
from owbench.registry import components
from owbench.sequences import check_labels
from owbench.words import count, listed

FEW_GROUPS = 5


@dataclass(frozen=True)
class Problem:
    """What is known of a data set and its folds, without the sequences.

    Attributes
    ----------
    dataset : str
        The data set's name.
    names_digest : str
        A digest of what the features and the sequences are called.
    shared : dict
        The numbers of test sequences whose groups, recordings or copies are in training too.
    notes, warnings : tuple of str
        What to tell the user about the data and the split.
    fault : Fault or None
        Why the data could not be read or split.
    """

    dataset: str
    folds: Folds = field(default_factory=list, repr=False)
    data_digest: str = ""
    split_digest: str = ""
    names_digest: str = ""
    recipe: Recipe = ()
    rate: float | None = None
    classes: tuple[str, ...] = ()
    is_uneven: bool = False
    is_training_uneven: bool = False
    shared: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    fault: Fault | None = None

    @classmethod
    def of(cls, config: Config, data: Dataset) -> "Problem":
        """Split the data as a config says."""
        check_labels(data.y, len(data.X))
        with catch_warnings(record=True) as caught:
            simplefilter("always", UserWarning)
            folds = make_folds(config.split.build(config.seed), data)
        sharing: dict[str, int] = {}
        for train, test in folds:
            if not len(train) or not len(test):
                raise ValueError(
                    f"split={config.split.name} leaves {len(train)} sequences of {data.name} "
                    f"to train on and {len(test)} to test on. Try split=holdout."
                )
            sharing |= {kind: sharing.get(kind, 0) + n for kind, n in shared(data, train, test).items()}
        # Published results stand beside a named data set. A file counts by its content alone.
        source = config.dataset.name
        if source == "memory":
            source = next((each.name for each in components("dataset") if each.name == data.name), "file")
        names = [source, data.feature_names, None if data.ids is None else data.ids.tolist()]
        is_given = data.is_test is not None and config.split.name in ("auto", "given")
        return cls(
            data.name,
            folds,
            data.digest,
            digest([(train.tolist(), test.tolist()) for train, test in folds]),
            digest(names),
            data.recipe,
            data.rate,
            tuple(np.unique(np.asarray(data.y)).astype(str).tolist()),
            is_uneven(np.asarray(data.y)),
            is_uneven(np.asarray(data.y)[folds[0][0]]),
            sharing,
            (data.describe(), *([] if is_given else [_describe_split(config.split.name, data, folds)])),
            (
                *data.warnings,
                *dict.fromkeys(str(each.message) for each in caught),
                *_leak_warnings(data, folds, sharing),
            ),
        )


def _describe_split(name: str, data: Dataset, folds: Folds) -> str:
    groups, (train, test) = data.groups, folds[0]
    if name == "auto":
        name = "holdout" if groups is None else "by_group"
    sizes = f"{len(train):,} train, {len(test):,} test"
    if len(folds) > 1:
        sizes = f"{len(folds)} folds; the first has {sizes}"
    if groups is not None and set(groups[train]) & set(groups[test]):
        sizes += "; the same groups are in training and test"
    elif groups is not None and len(folds) == 1:
        tested = sorted(set(groups[test]))
        sizes += f" (groups {listed(tested)})"
        if len(tested) < FEW_GROUPS <= len(set(groups)):
            sizes += "; so few groups give wide intervals, and split=group_kfold tests on every group"
    return f"  split={name}: {sizes}"


def _leak_warnings(data: Dataset, folds: Folds, sharing: dict[str, int]) -> Iterator[str]:
    if "copies" in sharing:
        copies, names = copies_of(data), range(len(data.X)) if data.ids is None else data.ids
        originals: dict[int, int] = {}
        for train, test in folds:
            seen = dict(zip(copies[train], train, strict=True))
            originals |= {index: seen[copies[index]] for index in test if copies[index] in seen}
        pairs = listed((f"{names[copy]} = {names[original]}" for copy, original in originals.items()), 3)
        yield (
            f"{count(len(originals), 'test sequence')} of {data.name} also found in training ({pairs}). "
            "Such copies make the scores too high."
        )
    if "recordings" in sharing:
        yield f"The split of {data.name} tests on recordings that it trains on, so the scores are too high."
