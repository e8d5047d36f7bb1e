"""Slides a classifier of sequences over frames as they arrive."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from owbench.model.timeline import UNKNOWN, Timeline, check_unknown_is_free
from owbench.parameters import check_count, check_flag
from owbench.progress import progress
from owbench.sequences import Sequences, check_sequences

# The windows that are classified together are limited in number, and to 16 MB of frames.
MAX_BATCH_WINDOWS = 256
MAX_BATCH_VALUES = 2**21
MAX_LOOKAHEAD = 10_000
STEPS_PER_WINDOW = 4


class Stream:
    """Label frames as they arrive. `Model.stream` makes one for a saved model.

    A window slides over the frames, and each frame takes its label from the window that is centred on it.
    The labels do not depend on how the frames are divided between calls to `feed`. The stream keeps less
    than one window of frames between calls.

    Smoothing is Viterbi decoding with a fixed lag. Each window gets the label that starts the best path over
    the next `smoothing` frames. A path gains its labels' votes, and each change of label costs a quarter of
    the number of windows in that lag.

    Parameters
    ----------
    classify : callable
        Takes a list of windows. Returns their probabilities, of shape (n_windows, n_classes), and whether
        each is unlike anything in training.
    classes : array-like of shape (n_classes,)
        The label of each column of the probabilities.
    n_features : int
        The number of values in a frame.
    window : int
        The number of frames in a window.
    step : int, optional
        The number of frames from one window to the next, at most `window`. The default is a quarter of it.
    smoothing : int, default=0
        How many frames to look ahead before a label is chosen. An interruption of less than half this
        length is ignored, and so is a longer one whose class is in doubt. 0 turns smoothing off.
    unknown : bool, default=False
        Whether to answer "unknown" where the windows are unlike anything in training.
    feature_names : list of str, optional
        The columns that DataFrames must have. They are matched by name.
    vote : callable, optional
        Turns the probabilities into the votes by which labels are chosen. By default they are the same.

    Attributes
    ----------
    delay : int
        A frame's label is returned at the latest when this many further frames have been fed.

    Examples
    --------
    >>> def classify(windows):
    ...     high = np.array([x.mean() for x in windows])
    ...     return np.column_stack([1 - high, high]), np.zeros(len(windows), bool)
    >>> stream = Stream(classify, ["low", "high"], n_features=1, window=3)
    >>> stream.delay, stream.feed([0, 0, 0, 1, 1]).labels.tolist()
    (2, ['low', 'low', 'low', 'high'])
    >>> stream.flush().labels.tolist()
    ['high']
    """

    def __init__(
        self,
        classify: Callable[[Sequences], tuple[np.ndarray, np.ndarray]],
        classes: ArrayLike,
        n_features: int,
        window: int,
        step: int | None = None,
        smoothing: int = 0,
        *,
        unknown: bool = False,
        feature_names: Sequence[str] | None = None,
        vote: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        check_flag("unknown", unknown)
        self.classify, self.classes, self.unknown = classify, np.asarray(classes), unknown
        self.n_features, self.feature_names, self.vote = n_features, feature_names, vote
        self.window = check_count("window", window)
        self.step = max(1, window // STEPS_PER_WINDOW) if step is None else check_count("step", step)
        self.smoothing = check_count("smoothing", smoothing, low=0)
        if self.step > window:
            raise ValueError(f"step must be at most the window, {window}, or frames are skipped; got {step}.")
        self._lookahead = smoothing // self.step
        if self._lookahead > MAX_LOOKAHEAD:
            raise ValueError(
                f"smoothing must be at most {MAX_LOOKAHEAD * self.step:,} frames ({MAX_LOOKAHEAD:,} steps); "
                f"got {smoothing}. Lower it, or raise the step."
            )
        self.delay = window - 1 + self._lookahead * self.step
        if unknown:
            check_unknown_is_free(self.classes)
        self._answers = np.array([*self.classes.tolist(), UNKNOWN], object) if unknown else self.classes
        self._restart()

    def _restart(self) -> None:
        self._frames: np.ndarray = np.empty((0, self.n_features))
        # For each window that has no label yet: its probabilities, and then 1 if it is novel.
        self._rows: np.ndarray = np.empty((0, len(self.classes) + 1))
        self._n_unlabelled: int = 0
        # The class and the row of the last window that has a label.
        self._previous: int | None = None
        self._previous_row = self._rows

    def feed(self, frames: Any) -> Timeline:
        """Take the next frames. If they are invalid, the stream stays as it was.

        Parameters
        ----------
        frames : array-like or DataFrame of shape (n_frames, n_features), or one frame
            Any number of frames that follow those fed before.

        Returns
        -------
        Timeline
            The frames whose labels are now final. They follow those returned before, and may be none.
        """
        pending = np.concatenate([self._frames, self._checked(frames)])
        starts = range(0, len(pending) - self.window + 1, self.step)
        size = int(np.clip(MAX_BATCH_VALUES // (self.window * self.n_features), 1, MAX_BATCH_WINDOWS))
        rows = [self._rows]
        if starts:
            with progress(len(starts), "Classifying", "windows") as advance:
                for first in range(0, len(starts), size):
                    batch = starts[first : first + size]
                    rows.append(self._classified([pending[start : start + self.window] for start in batch]))
                    advance(len(batch))
        self._n_unlabelled += len(pending) - len(self._frames)
        self._frames, self._rows = pending[len(starts) * self.step :].copy(), np.concatenate(rows)
        return self._decided(is_end=False)

    def flush(self) -> Timeline:
        """End the recording, and start a new one. Call this at a gap in time too.

        Returns
        -------
        Timeline
            The frames that had no label yet. A recording shorter than a window is classified as a whole.
        """
        if self._previous is None and len(self._frames) and not len(self._rows):
            self._rows = self._classified([self._frames])
        timeline = self._decided(is_end=True)
        self._restart()
        return timeline

    def _checked(self, frames: Any) -> np.ndarray:
        if np.size(frames) == 0:
            return self._frames[:0]
        if np.ndim(frames) < 2 and np.size(frames) == self.n_features:
            is_named_row = hasattr(frames, "to_frame") and self.n_features > 1
            frames = frames.to_frame().T if is_named_row else np.reshape(frames, (1, -1))
        return check_sequences(
            [frames], n_features=self.n_features, feature_names=self.feature_names, allow_padding=False
        ).frames

    def _classified(self, windows: list[np.ndarray]) -> np.ndarray:
        return np.column_stack(self.classify(Sequences.pack(windows)))

    def _decided(self, is_end: bool) -> Timeline:
        """Choose a class for each window that has enough windows after it, and label its frames."""
        votes = self.vote(self._rows[:, :-1])
        if self.unknown:
            votes = np.column_stack([votes * (1 - self._rows[:, -1:]), self._rows[:, -1]])
        if is_end:
            votes = np.pad(votes, ((0, self._lookahead), (0, 0)))
        # An interruption takes two changes, so it must be certain for half the lookahead to be worth them.
        codes = choose_classes(votes, self._previous, self._lookahead, penalty=self._lookahead / 4)
        rows, self._rows = self._rows[: len(codes)], self._rows[len(codes) :].copy()

        # The first window also labels the frames before its centre, and the last those after it.
        lengths = np.full(len(codes), self.step)
        if self._previous is None:
            lengths[:1] += (self.window - self.step) // 2
        else:
            codes, lengths = np.append(self._previous, codes), np.append(0, lengths)
            rows = np.concatenate([self._previous_row, rows])
        if is_end:
            lengths[-1:] += self._n_unlabelled - lengths.sum()
        if len(codes):
            self._previous, self._previous_row = int(codes[-1]), rows[-1:].copy()
        self._n_unlabelled -= int(lengths.sum())

        probabilities = np.where(codes < len(self.classes), rows[np.arange(len(rows)), codes], np.nan)
        columns = self._answers[codes], probabilities, rows[:, -1] > 0, rows[:, :-1]
        labels, probabilities, is_novel, table = (np.repeat(column, lengths, axis=0) for column in columns)
        return Timeline(labels, probabilities, is_novel, class_probabilities=table)


def choose_classes(votes: np.ndarray, previous: int | None, lookahead: int, penalty: float) -> np.ndarray:
    """Return a class for each row of `votes` except the last `lookahead`.

    A path through the classes gains the votes of the classes that it visits, and loses `penalty` for each
    change. Each row gets the first class of the best path that continues from the previous choice over that
    row and the next `lookahead`. This is Viterbi decoding with a fixed lag, so no choice depends on how the
    rows are divided between calls.
    """
    n_rows = len(votes) - lookahead
    if n_rows <= 0:
        return np.empty(0, int)
    gains = votes[lookahead:]
    for offset in reversed(range(lookahead)):
        gains = votes[offset : offset + n_rows] + np.maximum(gains, gains.max(1, keepdims=True) - penalty)
    chosen = gains.argmax(axis=1)
    for row, best in enumerate(chosen):
        if previous is not None and gains[row, previous] > gains[row, best] - penalty:
            chosen[row] = previous
        previous = chosen[row]
    return chosen
