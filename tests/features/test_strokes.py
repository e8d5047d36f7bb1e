import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.features import NormaliseStrokes


def test_two_strokes_without_the_jump_between_them():
    # Rightwards along y = 0, then upwards along x = 5, with a pressure that rises along each.
    drawing = [[0, 0, 0, 0], [2, 0, 1, 4], [5, 1, 0, 0], [5, 3, 1, 8]]
    [result] = NormaliseStrokes(n_frames=4, direction_weight=2, pen_up=2).transform([drawing])
    points = np.array([[0.5, 0], [1.5, 0], [5, 1.5], [5, 2.5]]) - [3, 1]
    np.testing.assert_allclose(result[:, :2], points / np.sqrt(np.square(points).sum() / 4))
    np.testing.assert_allclose(result[:, 2:], [[2, 0, 1], [2, 0, 3], [0, 2, 2], [0, 2, 6]])


@given(st.integers(0, 999), st.floats(1e-3, 1e3), st.floats(-1e3, 1e3))
def test_position_size_and_speed_do_not_matter(seed, scale, shift):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(9, 2))
    slower = np.repeat(np.insert(x, 1, (x[0] + x[1]) / 2, axis=0), rng.integers(1, 4, 10), axis=0)
    first, second = NormaliseStrokes().transform([x, slower * scale + shift])
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_a_dot_and_too_few_features():
    assert not np.any(NormaliseStrokes().transform([[[3, 4]], [[3, 4], [3, 4]]]))
    with pytest.raises(ValueError, match="pen_up=2 counts from 0; got 2 features"):
        NormaliseStrokes(pen_up=2).transform([[[3, 4]]])
