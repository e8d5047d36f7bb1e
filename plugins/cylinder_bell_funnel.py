"""A data set: a function that returns a Dataset. Try `owbench dataset=cylinder_bell_funnel`."""

import numpy as np

from owbench import register
from owbench.datasets import Dataset


@register("dataset", "cylinder_bell_funnel")
def cylinder_bell_funnel(n_per_class: int = 30, noise: float = 1.0, random_state: int = 0) -> Dataset:
    """Saito's synthetic shapes: a plateau, a rise or a fall, at a random place in 128 noisy frames.

    Parameters
    ----------
    n_per_class : int
        The sequences of each shape.
    noise : float
        The noise's standard deviation; the shapes are about 6 high.
    random_state : int
        Seeds the shapes and the noise.
    """
    rng = np.random.default_rng(random_state)
    labels = np.repeat(["cylinder", "bell", "funnel"], n_per_class)
    X = []
    for label in labels:
        start, length = rng.integers(16, 33), rng.integers(32, 97)
        rise = np.linspace(0, 1, length)
        x = rng.normal(0, noise, 128)
        shapes = {"cylinder": np.ones(length), "bell": rise, "funnel": 1 - rise}
        x[start : start + length] += rng.normal(6) * shapes[label]
        X.append(x)
    return Dataset(X, labels, name="cylinder_bell_funnel")
