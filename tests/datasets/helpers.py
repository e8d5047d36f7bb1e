import numpy as np


def cells(*items):
    """A MATLAB cell array."""
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def frames(data):
    return [x.tolist() for x in data.X]


def notes(data):
    return "\n".join(data.notes)
