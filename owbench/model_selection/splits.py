"""Ways to split a data set into training and test sets. The windows of a recording stay on one side."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from owbench.datasets.dataset import Dataset
from owbench.parameters import check_count, check_number
from owbench.registry import register

# Each fold is the indices of its training sequences and of its test sequences.
Folds = list[tuple[np.ndarray, np.ndarray]]

# `ByGroup` keeps the best balanced of this many random draws.
GROUP_DRAWS = 100
MIN_VALIDATION_UNITS = 3


@register("split", "auto")
@dataclass
class Auto:
    """The given split; without one, a hold-out that is by group where there are groups.

    Parameters
    ----------
    test_size : float
        The share of the sequences, or of the groups, to test on.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2)
    >>> [len(test) for train, test in Auto().split(data)]
    [6]
    """

    test_size: float = 0.3
    random_state: int = 0

    def split(self, data: Dataset) -> Folds:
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
            return ByGroup(self.test_size, self.random_state).split(data)
        return HoldOut(self.test_size, 1, self.random_state).split(data)


@register("split", "given")
@dataclass
class Given:
    """The split that came with the data.

    Examples
    --------
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2, is_test=np.arange(20) >= 12)
    >>> [len(test) for train, test in Given().split(data)]
    [8]
    """

    def split(self, data: Dataset) -> Folds:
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
class HoldOut:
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
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2)
    >>> [len(test) for train, test in HoldOut(0.2, n_repeats=3).split(data)]
    [4, 4, 4]
    """

    test_size: float = 0.3
    n_repeats: int = 1
    random_state: int = 0

    def split(self, data: Dataset) -> Folds:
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
        share, random = _check_share(self.test_size), np.random.default_rng(self.random_state)
        bundles, folds = bundle_numbers(data), []
        for _ in range(check_count("split.n_repeats", self.n_repeats)):
            tested: list[int] = []
            for members in _shuffled_classes(data, random):
                tested += members[: min(max(1, round(share * len(members))), len(members) - 1)].tolist()
            folds.append(_sides(np.isin(bundles, tested)))
        return folds


@register("split", "kfold")
@dataclass
class KFold:
    """Stratified k-fold cross-validation. It ignores groups.

    Parameters
    ----------
    n_folds : int
        Each sequence is tested in one of this many folds.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2)
    >>> [len(test) for train, test in KFold(4).split(data)]
    [5, 5, 5, 5]
    """

    n_folds: int = 5
    random_state: int = 0

    def split(self, data: Dataset) -> Folds:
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
        bundles = bundle_numbers(data)
        order = np.concatenate(_shuffled_classes(data, np.random.default_rng(self.random_state)))
        n_folds = _check_folds(self.n_folds, len(order), "sequences or recordings")
        return [_sides(np.isin(bundles, order[fold::n_folds])) for fold in range(n_folds)]


@register("split", "by_group")
@dataclass
class ByGroup:
    """Tests on a random share of the groups (subjects), with the classes as even as they allow.

    Parameters
    ----------
    test_size : float
        The share of the groups to test on.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2, groups=np.arange(20) // 4)
    >>> [len(test) for train, test in ByGroup(0.4).split(data)]
    [8]
    """

    test_size: float = 0.3
    random_state: int = 0

    def split(self, data: Dataset) -> Folds:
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
        share, random = _check_share(self.test_size), np.random.default_rng(self.random_state)
        groups, labels = _groups(data), _codes(data.y)
        n_groups = groups.max() + 1
        shares = np.zeros((n_groups, labels.max() + 1))
        np.add.at(shares, (groups, labels), 1 / np.bincount(labels)[labels])
        size = min(max(1, round(share * n_groups)), n_groups - 1)
        draws = [random.permutation(n_groups)[:size] for _ in range(GROUP_DRAWS)]
        best = min(draws, key=lambda draw: round(np.square(shares[draw].sum(axis=0) - share).sum(), 9))
        return [_sides(np.isin(groups, best))]


@register("split", "group_kfold")
@dataclass
class GroupKFold:
    """K-fold cross-validation over whole groups (subjects), stratified as far as they allow.

    Parameters
    ----------
    n_folds : int
        Each group is tested in one of this many folds.
    random_state : int
        The seed of the random draws.

    Examples
    --------
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2, groups=np.arange(20) // 4)
    >>> [len(test) for train, test in GroupKFold(5).split(data)]
    [4, 4, 4, 4, 4]
    """

    n_folds: int = 5
    random_state: int = 0

    def split(self, data: Dataset) -> Folds:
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
        from sklearn.model_selection import StratifiedGroupKFold

        groups, labels = _groups(data), _codes(data.y)
        n_folds = _check_folds(self.n_folds, groups.max() + 1, "groups")
        if np.bincount(labels).min() < n_folds:
            labels = np.zeros_like(labels)  # A class is too small to stratify.
        splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=self.random_state)
        return [(train, test) for train, test in splitter.split(labels, labels, groups) if len(test)]


@register("split", "leave_one_group_out")
@dataclass
class LeaveOneGroupOut:
    """Tests on each group (subject) in turn.

    Examples
    --------
    >>> data = Dataset(np.zeros((20, 1, 1)), np.arange(20) % 2, groups=np.arange(20) // 4)
    >>> [len(test) for train, test in LeaveOneGroupOut().split(data)]
    [4, 4, 4, 4, 4]
    """

    def split(self, data: Dataset) -> Folds:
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
        groups = _groups(data)
        return [_sides(groups == group) for group in range(groups.max() + 1)]


def units_to_hold_out(data: Dataset, rows: np.ndarray) -> np.ndarray | None:
    """Return these sequences' groups, or else their bundles, if there are several of them."""
    for values in (data.groups, data.bundles):
        if values is not None and len(set(values[rows])) > 1:
            return values[rows]
    return None


def validation_folds(data: Dataset, n_folds: int, seed: int) -> Folds:
    """Make folds for tuning, by group where there are several. Small data may get fewer than `n_folds`."""
    n_groups, y = 0 if data.groups is None else len(np.unique(data.groups)), np.asarray(data.y)
    if n_groups > 1:
        folds = GroupKFold(min(n_folds, n_groups), seed).split(data)
        if 2 * sum(np.isin(y[test], y[train]).sum() for train, test in folds) >= len(y):
            return folds
        warnings.warn(
            "Holding out a group would mostly remove its classes from training, so the validation folds "
            "mix the groups. Their scores may be too high for new groups.",
            stacklevel=2,
        )
    units = validation_units(y, bundle_numbers(data))
    return KFold(max(2, min(n_folds, units.max() + 1)), seed).split(replace(data, bundles=units))


def validation_units(y: np.ndarray, bundles: np.ndarray) -> np.ndarray:
    """Number what the folds inside a training set keep together.

    These are the bundles. Where a class has too few bundles to be in every training fold, each is cut into
    consecutive stretches. That can only affect which parameters are chosen, and never reaches test data.
    """
    units = _codes(bundles)
    for label in np.unique(y):
        own = np.unique(bundles[y == label])
        if len(own) < MIN_VALIDATION_UNITS:
            for bundle in own:
                members = np.flatnonzero((bundles == bundle) & (y == label))
                stretches = np.arange(len(members)) * MIN_VALIDATION_UNITS // len(members)
                units[members] = np.where(stretches, units.max() + stretches, units[members])
    return _codes(units)


def bundle_numbers(data: Dataset) -> np.ndarray:
    """Number each sequence's bundle from 0. Without bundles, each sequence is its own."""
    return np.arange(len(data.X)) if data.bundles is None else _codes(data.bundles)


def bundle_classes(data: Dataset) -> np.ndarray:
    """Give each bundle the class by which it is stratified: of its classes, the one in the fewest bundles."""
    classes, labels = np.unique(np.asarray(data.y), return_inverse=True)
    bundles, labels = np.unique([bundle_numbers(data), labels], axis=1)
    order = np.lexsort((np.bincount(labels)[labels], bundles))
    return classes[labels[order][np.unique(bundles[order], return_index=True)[1]]]


def _sides(is_test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _codes(values: np.ndarray | None) -> np.ndarray:
    return np.unique(np.asarray(values), return_inverse=True)[1]


def _groups(data: Dataset) -> np.ndarray:
    if data.groups is None:
        raise ValueError(
            f"{data.name} has no groups to split by. Name a table's column with dataset.group, "
            "or put {group} in dataset.path."
        )
    groups = _codes(data.groups)
    if groups.max() == 0:
        raise ValueError(
            f"{data.name} has only one group ({data.groups[0]}), so no group can be held out. "
            "To test within that group, use split=holdout."
        )
    return groups


def _shuffled_classes(data: Dataset, random: np.random.Generator) -> list[np.ndarray]:
    """The bundles of each class, in random order."""
    labels = bundle_classes(data)
    return [random.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def _check_share(test_size: float) -> float:
    if check_number("split.test_size", test_size, high=1, above=True) == 1:
        raise ValueError("split.test_size must be below 1, or nothing is left to train on.")
    return test_size


def _check_folds(n_folds: int, available: int, what: str) -> int:
    if check_count("split.n_folds", n_folds, low=2) > available:
        raise ValueError(f"split.n_folds={n_folds} is too many: the data has {available} {what}.")
    return n_folds
