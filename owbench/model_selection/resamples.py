"""The resamples on which results for the UEA and UCR archives are published."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from owbench.model_selection.folds import Folds
from owbench.model_selection.grouping import numbered
from owbench.model_selection.splits import Given, Split, unit_classes
from owbench.parameters import Whole
from owbench.registry import register

if TYPE_CHECKING:
    from owbench.datasets import Dataset


@register("split", "resample")
@dataclass
class Resample(Split):
    """A published resample: the given split, drawn again with the same class sizes on each side.

    The classes are shuffled in the order of `Dataset.classes`, by Java's random number generator, as the
    archive's own software does. The result depends on `index` and not on the run's seed. Groups and
    copies are ignored, as they are there, and the windows of a recording stay on one side.

    Parameters
    ----------
    index : int
        The number of the resample. 0 is the given split, and results are published for 0 to 29.

    References
    ----------
    Ruiz, Flynn, Large, Middlehurst and Bagnall, "The great multivariate time series classification bake
    off", Data Mining and Knowledge Discovery 35, 2021.

    Examples
    --------
    >>> from owbench.datasets import Dataset
    >>> data = Dataset(np.zeros((6, 1, 1)), list("abaabb"), is_test=[0, 0, 1, 1, 1, 1])
    >>> [(train, test)] = Resample(index=1).split(data)
    >>> data.y[train].tolist(), len(test)
    (['a', 'b'], 4)
    """

    index: Annotated[int, Whole(0)] = 0

    def split(self, data: "Dataset") -> Folds:
        """Draw the resample.

        Parameters
        ----------
        data : Dataset
            Labelled data with a given split.

        Returns
        -------
        list of (train, test)
            One fold, as two arrays of indices in the order in which they were drawn.
        """
        [(train, test)] = Given().split(data)
        if self.index == 0:
            return [(train, test)]
        bundles = np.arange(len(data.X)) if data.bundles is None else numbered(data.bundles)
        labels = unit_classes(data.y, bundles)
        in_training = set(bundles[train].tolist())
        pool = np.array(list(dict.fromkeys(bundles[np.r_[train, test]].tolist())))
        random = JavaRandom(int(self.index))
        sides: tuple[list[int], list[int]] = ([], [])
        for label in data.classes:
            cases = pool[labels[pool] == label].tolist()
            n_train = sum(case in in_training for case in cases)
            random.shuffle(cases)
            sides[0].extend(cases[:n_train])
            sides[1].extend(cases[n_train:])
        members = np.split(np.argsort(bundles, kind="stable"), np.cumsum(np.bincount(bundles))[:-1])
        train, test = (np.array([k for bundle in side for k in members[bundle]], int) for side in sides)
        return [(train, test)]


class JavaRandom:
    """The linear congruential generator that the documentation of `java.util.Random` specifies."""

    MULTIPLIER, INCREMENT, MODULUS = 0x5DEECE66D, 11, 2**48

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ self.MULTIPLIER) % self.MODULUS

    def next_int(self, bound: int) -> int:
        """Return a whole number from 0 up to, but not including, `bound`."""
        while True:
            self._state = (self._state * self.MULTIPLIER + self.INCREMENT) % self.MODULUS
            bits = self._state >> 17
            if bound & (bound - 1) == 0:
                return bits * bound >> 31
            if bits - bits % bound + bound <= 2**31:
                return bits % bound

    def shuffle(self, items: list[int]) -> None:
        """Shuffle a list in place, from its last item to its second."""
        for position in range(len(items) - 1, 0, -1):
            other = self.next_int(position + 1)
            items[position], items[other] = items[other], items[position]
