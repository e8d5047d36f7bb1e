"""Ways to split a data set into training and test sets. `grouping` says what they keep together."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from owbench.model_selection.folds import NO_UNIT, Folds
from owbench.model_selection.grouping import (
    copies_of,
    is_testable,
    numbered,
    split_units,
    training_units,
    without_leaks,
)
from owbench.parameters import Count, Number, Whole, check_constraints
from owbench.registry import register
from owbench.words import count

if TYPE_CHECKING:
    from owbench.datasets import Dataset

Share = Annotated[float, Number(0, 1, above=True, below=True)]
FoldCount = Annotated[int, Whole(2)]

# `ByGroup` keeps the best balanced of this many random draws.
GROUP_DRAWS = 100


class Split:
    """The base class of the built-in splits, which check their parameters when they are made."""

    def __post_init__(self) -> None:
        check_constraints(self, prefix="split.")


@register("split", "auto")
@dataclass
class Auto(Split):
    """The given split; without one, a hold-out that is by group where there are groups.

    Parameters
    ----------
    test_size : float
        The share of the sequences, or of the groups, to test on.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10)
    >>> [len(test) for train, test in Auto().split(data)]
    [6]
    """

    test_size: Share = 0.3
    _: KW_ONLY
    random_state: int = 0

    def split(self, data: "Dataset") -> Folds:
        """Choose a split that suits the data.

        Parameters
        ----------
        data : Dataset
            Labelled data.

        Returns
        -------
        list of (train, test)
            One fold, as two arrays of indices.
        """
        if data.is_test is not None:
            return Given().split(data)
        if data.groups is not None:
            return ByGroup(self.test_size, random_state=self.random_state).split(data)
        return HoldOut(self.test_size, random_state=self.random_state).split(data)


@register("split", "given")
@dataclass
class Given(Split):
    """The split that came with the data.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10, is_test=np.arange(20) >= 12)
    >>> [len(test) for train, test in Given().split(data)]
    [8]
    """

    def split(self, data: "Dataset") -> Folds:
        """Return the given split.

        Parameters
        ----------
        data : Dataset
            Data with a given split.

        Returns
        -------
        list of (train, test)
            One fold, as two arrays of indices.
        """
        if data.is_test is None:
            raise ValueError(
                f"{data.name} has no given split. Add a split column or dataset.test_path, or use split=auto."
            )
        return [_sides(data.is_test)]


@register("split", "holdout")
@register("split", "repeated_holdout", n_repeats=10, summary="Stratified hold-out, drawn several times.")
@dataclass
class HoldOut(Split):
    """Tests on a random share of each class. It ignores groups.

    Parameters
    ----------
    test_size : float
        The share of each class to test on.
    n_repeats : int
        How many times the share is drawn.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10)
    >>> [len(test) for train, test in HoldOut(0.2, n_repeats=3).split(data)]
    [4, 4, 4]
    """

    test_size: Share = 0.3
    _: KW_ONLY
    n_repeats: Count = 1
    random_state: int = 0

    def split(self, data: "Dataset") -> Folds:
        """Draw the test sets.

        Parameters
        ----------
        data : Dataset
            Labelled data.

        Returns
        -------
        list of (train, test)
            Two arrays of indices for each fold.
        """
        units, random, folds = split_units(data), np.random.default_rng(self.random_state), []
        for _ in range(self.n_repeats):
            tested: list[int] = []
            for members in _shuffled_classes(data.y, units, random):
                size = min(max(1, round(self.test_size * len(members))), len(members) - 1)
                tested += members[:size].tolist()
            folds.append(_sides(np.isin(units, tested)))
        return _leak_free(data, folds)


@register("split", "kfold")
@dataclass
class KFold(Split):
    """Stratified k-fold cross-validation. It ignores groups.

    Parameters
    ----------
    n_folds : int
        Each sequence is tested in one of this many folds.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10)
    >>> [len(test) for train, test in KFold(4).split(data)]
    [5, 5, 5, 5]
    """

    n_folds: FoldCount = 5
    _: KW_ONLY
    random_state: int = 0

    def split(self, data: "Dataset") -> Folds:
        """Deal each class out to the folds.

        Parameters
        ----------
        data : Dataset
            Labelled data.

        Returns
        -------
        list of (train, test)
            Two arrays of indices for each fold.
        """
        units = split_units(data, needed=self.n_folds)
        _check_folds(self.n_folds, units, "sequences or recordings")
        return _leak_free(data, _stratified(data.y, units, self.n_folds, self.random_state))


@register("split", "by_group")
@dataclass
class ByGroup(Split):
    """Tests on a random share of the groups (subjects), with the classes as even as they allow.

    Parameters
    ----------
    test_size : float
        The share of the groups to test on.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10, groups=np.arange(20) // 4)
    >>> [len(test) for train, test in ByGroup(0.4).split(data)]
    [8]
    """

    test_size: Share = 0.3
    _: KW_ONLY
    random_state: int = 0

    def split(self, data: "Dataset") -> Folds:
        """Draw the test groups.

        Parameters
        ----------
        data : Dataset
            Labelled data with at least two groups.

        Returns
        -------
        list of (train, test)
            One fold, as two arrays of indices.
        """
        share, random = self.test_size, np.random.default_rng(self.random_state)
        groups, labels = _group_units(data, 2), numbered(data.y)
        n_groups = groups.max() + 1
        shares = np.zeros((n_groups, labels.max() + 1))
        np.add.at(shares, (groups, labels), 1 / np.bincount(labels)[labels])
        size = min(max(1, round(share * n_groups)), n_groups - 1)
        draws = [random.permutation(n_groups)[:size] for _ in range(GROUP_DRAWS)]
        best = min(draws, key=lambda draw: round(np.square(shares[draw].sum(axis=0) - share).sum(), 9))
        return _leak_free(data, [_sides(np.isin(groups, best))])


@register("split", "group_kfold")
@dataclass
class GroupKFold(Split):
    """K-fold cross-validation over whole groups (subjects), stratified as far as they allow.

    Parameters
    ----------
    n_folds : int
        Each group is tested in one of this many folds.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10, groups=np.arange(20) // 4)
    >>> [len(test) for train, test in GroupKFold(5).split(data)]
    [4, 4, 4, 4, 4]
    """

    n_folds: FoldCount = 5
    _: KW_ONLY
    random_state: int = 0

    def split(self, data: "Dataset") -> Folds:
        """Deal the groups out to the folds.

        Parameters
        ----------
        data : Dataset
            Labelled data with at least `n_folds` groups.

        Returns
        -------
        list of (train, test)
            Two arrays of indices for each fold.
        """
        groups = _group_units(data, self.n_folds)
        _check_folds(self.n_folds, groups, "groups")
        return _leak_free(data, _balanced(data, groups, self.n_folds, self.random_state))


@register("split", "leave_one_group_out")
@dataclass
class LeaveOneGroupOut(Split):
    """Tests on each group (subject) in turn.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10, groups=np.arange(20) // 4)
    >>> [len(test) for train, test in LeaveOneGroupOut().split(data)]
    [4, 4, 4, 4, 4]
    """

    def split(self, data: "Dataset") -> Folds:
        """Make a fold for each group.

        Parameters
        ----------
        data : Dataset
            Data with at least two groups.

        Returns
        -------
        list of (train, test)
            Two arrays of indices for each fold.
        """
        _check_groups(data)
        groups = numbered(data.groups)
        return _leak_free(data, [_sides(groups == group) for group in range(groups.max() + 1)])


@register("split", "few_shot")
@dataclass
class FewShot(Split):
    """Trains on a few sequences of each class, drawn repeatedly.

    The test set is that of `split=auto`, and is the same for every draw and every number of shots. The
    shots are drawn from its training side, and none is a copy of another or of a test sequence. A draw
    of more shots contains the same draw of fewer.

    Parameters
    ----------
    shots : int
        The number of training sequences of each class.
    n_repeats : int
        How many times they are drawn.
    test_size : float
        The share of the sequences, or of the groups, to test on, if the data has no given split.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(20)], [0, 1] * 10)
    >>> [(len(train), len(test)) for train, test in FewShot(3, n_repeats=2).split(data)]
    [(6, 6), (6, 6)]
    """

    shots: Count = 5
    _: KW_ONLY
    n_repeats: Count = 10
    test_size: Share = 0.3
    random_state: int = 0

    def split(self, data: "Dataset") -> Folds:
        """Draw the training sets.

        Parameters
        ----------
        data : Dataset
            Labelled data.

        Returns
        -------
        list of (train, test)
            Two arrays of indices for each draw.
        """
        [(train, test)] = Auto(self.test_size, random_state=self.random_state).split(data)
        y, pool = np.asarray(data.y), without_leaks(data, train, test)
        pool = np.sort(pool[np.unique(copies_of(data)[pool], return_index=True)[1]])
        classes = {label: pool[y[pool] == label] for label in np.unique(y[train]).tolist()}
        label, fewest = min(classes.items(), key=lambda item: len(item[1]))
        if len(fewest) < self.shots:
            raise ValueError(
                f"split.shots={self.shots} is too many: the class {label} has "
                f"{count(len(fewest), 'distinct sequence')} outside the test set."
            )
        random = np.random.default_rng(self.random_state)
        draws = (
            [random.permutation(own)[: self.shots] for own in classes.values()] for _ in range(self.n_repeats)
        )
        return [(np.sort(np.concatenate(draw)), test) for draw in draws]


def make_folds(splitter: Any, data: "Dataset") -> Folds:
    """Split a data set with one of owbench's splits, a plugin's, or a splitter of scikit-learn's kind.

    Parameters
    ----------
    splitter : object
        It has ``split(data)``, or else ``split(X, y, groups)`` and `get_n_splits`. The second kind sees
        a row for each recording, with its class and its group, so it deals out whole recordings. Where
        the data has no groups, each recording is its own.
    data : Dataset
        Labelled data.

    Returns
    -------
    list of (train, test)
        Two arrays of indices for each fold.

    Examples
    --------
    >>> from sklearn.model_selection import LeaveOneOut
    >>> from owbench.datasets import Dataset
    >>> data = Dataset([[k] for k in range(6)], list("aabbab"), bundles=[0, 0, 1, 1, 2, 3])
    >>> [test.tolist() for train, test in make_folds(LeaveOneOut(), data)]
    [[0, 1], [2, 3], [4], [5]]
    """
    if not hasattr(splitter, "get_n_splits"):
        return [(np.asarray(train), np.asarray(test)) for train, test in splitter.split(data)]
    units = split_units(data)
    if data.groups is not None:
        units = numbered(units * len(units) + numbered(data.groups))
    # In the order of the data, which TimeSeriesSplit and unshuffled splitters rely on.
    first, units = np.unique(np.unique(units, return_index=True)[1][units], return_inverse=True)
    groups = first if data.groups is None else data.groups[first]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        dealt = list(splitter.split(first[:, None], unit_classes(data.y, units), groups))
    if any(max(side, default=0) >= len(first) for fold in dealt for side in fold):
        raise ValueError(
            f"{type(splitter).__name__} must deal out {len(first):,} recordings, and not {len(units):,} "
            "sequences, because windows and copies stay together. To fix the sides yourself, give the data "
            "a split column."
        )
    sides = [
        (np.flatnonzero(np.isin(units, train)), np.flatnonzero(np.isin(units, test))) for train, test in dealt
    ]
    return _leak_free(data, sides)


def validation_folds(data: "Dataset", n_folds: int, seed: int) -> Folds:
    """Make folds for tuning inside a training set. Small data may get fewer than `n_folds`."""
    has_groups = data.groups is not None and len(np.unique(data.groups)) > 1
    units = split_units(data, by_group=has_groups, needed=n_folds)
    if has_groups and 2 * is_testable(np.asarray(data.y), units).sum() >= len(units):
        folds = _balanced(data, units, min(n_folds, units.max() + 1), seed)
    else:
        if has_groups:
            warnings.warn(
                "Holding out a group would mostly remove its classes from training, so the validation "
                "folds mix the groups. Their scores may be too high for new groups.",
                stacklevel=2,
            )
        units = training_units(data, np.arange(len(data.X)))
        if units.max() < len(np.unique(np.asarray(data.y))):  # Each class is one sequence, or copies of one.
            units = np.arange(len(units))
        rows = np.flatnonzero(units != NO_UNIT)
        units = numbered(units[rows])
        dealt = _stratified(np.asarray(data.y)[rows], units, max(2, min(n_folds, units.max() + 1)), seed)
        folds = [(rows[train], rows[test]) for train, test in dealt]
    return [(without_leaks(data, train, test), test) for train, test in folds]


def unit_classes(y: Any, units: np.ndarray) -> np.ndarray:
    """Give each unit the class by which it is stratified: of its classes, the one in the fewest units."""
    classes, labels = np.unique(np.asarray(y), return_inverse=True)
    units, labels = np.unique([units, labels], axis=1)
    order = np.lexsort((np.bincount(labels)[labels], units))
    return classes[labels[order][np.unique(units[order], return_index=True)[1]]]


def _leak_free(data: "Dataset", folds: Folds) -> Folds:
    """Take out of training what dealing out whole units could not keep from it."""
    cleaned = [(without_leaks(data, train, test), test) for train, test in folds]
    if most := max(len(old[0]) - len(new[0]) for old, new in zip(folds, cleaned, strict=True)):
        warnings.warn(
            f"Left up to {count(most, 'sequence')} of {data.name} out of training, because the test set has "
            "their copies or some of their frames.",
            stacklevel=3,
        )
    return cleaned


def _stratified(y: Any, units: np.ndarray, n_folds: int, seed: int) -> Folds:
    """Deal the units of each class out to the folds in turn."""
    order = np.concatenate(_shuffled_classes(y, units, np.random.default_rng(seed)))
    return [_sides(np.isin(units, order[fold::n_folds])) for fold in range(n_folds)]


def _balanced(data: "Dataset", units: np.ndarray, n_folds: int, seed: int) -> Folds:
    """Assign units that hold several classes to folds whose classes are as even as possible."""
    from sklearn.model_selection import StratifiedGroupKFold

    labels = numbered(data.y)
    if np.bincount(labels).min() < n_folds:
        labels = np.zeros_like(labels)  # A class is too small to stratify.
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    return [(train, test) for train, test in splitter.split(labels, labels, units) if len(test)]


def _sides(is_test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _check_groups(data: "Dataset") -> None:
    if data.groups is None:
        raise ValueError(
            f"{data.name} has no groups to split by. Name a table's column with dataset.group, "
            "or put {group} in dataset.path."
        )
    if len(np.unique(data.groups)) == 1:
        raise ValueError(
            f"{data.name} has only one group ({data.groups[0]}), so no group can be held out. "
            "To test within that group, use split=holdout."
        )


def _group_units(data: "Dataset", needed: int) -> np.ndarray:
    _check_groups(data)
    return split_units(data, by_group=True, needed=needed)


def _shuffled_classes(y: Any, units: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """The units of each class, in random order."""
    labels = unit_classes(y, units)
    return [random.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def _check_folds(n_folds: int, units: np.ndarray, what: str) -> None:
    if n_folds > units.max() + 1:
        raise ValueError(f"split.n_folds={n_folds} is too many: the data has {units.max() + 1} {what}.")
