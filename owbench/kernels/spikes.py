"""The running median, against which a spike stands out."""

import numpy as np

from owbench.kernels.compile import kernel

WIDTH = 5


@kernel
def running_medians(frames: np.ndarray, offsets: np.ndarray, medians: np.ndarray) -> None:
    """Write each channel's median over the five nearest frames of the same sequence.

    A shorter sequence repeats its frames in turn.
    """
    for i in range(len(offsets) - 1):
        x = frames[offsets[i] : offsets[i + 1]]
        for t in range(len(x)):
            first = max(min(t - WIDTH // 2, len(x) - WIDTH), 0)
            rows = first, first + 1, first + 2, first + 3, first + 4
            if len(x) < WIDTH:
                rows = 0, 1 % len(x), 2 % len(x), 3 % len(x), 4 % len(x)
            for k in range(x.shape[1]):
                a, b, c, d, e = x[rows[0], k], x[rows[1], k], x[rows[2], k], x[rows[3], k], x[rows[4], k]
                # The least and the greatest of four values cannot be the median of five.
                one, other = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
                medians[offsets[i] + t, k] = max(min(one, other), min(max(one, other), e))
