"""The embedded default data. `japanese_vowels.md`, beside this file, gives its credit and licence."""

from importlib.resources import files

import numpy as np

from owbench.datasets.dataset import Dataset
from owbench.registry import register
from owbench.sequences import Sequences


@register("dataset", "japanese_vowels")
def japanese_vowels() -> Dataset:
    """Nine speakers saying /ae/: 270 + 370 utterances, 12 LPC cepstrum coefficients (embedded).

    Returns
    -------
    Dataset
        The utterances with their given split. The label is the speaker.
    """
    with files(__package__).joinpath("japanese_vowels.npz").open("rb") as file, np.load(file) as stored:
        X = Sequences(stored["millionths"] / 1e6, stored["offsets"])
        return Dataset(list(X), stored["y"], is_test=stored["is_test"], name="japanese_vowels")
