import numpy as np

from owbench.distances import Distance


class FirstValueGap(Distance):
    """Asymmetric when `upwards` is not 1, and never 0 when `floor` is not."""

    def __init__(self, upwards=1.0, floor=0.0):
        self.upwards = upwards
        self.floor = floor

    def between(self, x, y):
        gap = float(y[0, 0] - x[0, 0])
        return max(self.upwards * gap, -gap, self.floor * float(x[0, 0]))


def points(*values):
    return [np.array([[value]], dtype=float) for value in values]
