"""A non-linear map of the frames, learned through order-preserving transport."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d

from owbench.nn.frame_map import Training, train_frame_map
from owbench.parameters import Count, NonNegative, Positive, Seed, check_number
from owbench.reducers.base import Reducer, no_direction
from owbench.reducers.scatter import RANK_TOLERANCE, check_scatter_size, unit_directions
from owbench.registry import register, require_extras
from owbench.sequences import Sequences, check_labels

# Wider frames are first projected on this many principal axes.
MAX_CHANNELS = 32
MAX_HIDDEN_SIZE, MAX_SUPPORTS = 4096, 64


@register("reducer", "deep_owda", extra="torch")
class DeepOWDA(Reducer):
    """A small network that maps frames so that OPW separates the classes.

    The network has one hidden layer. It sees a frame with its slope, its change towards the past and the
    future, the amount of motion around it, and its relative time. So it needs whole sequences. The features
    are first scaled by their median deviation, and large values are compressed by arsinh.

    Each class has `n_supports` ordered points in the output space, which are learned with the network. With
    d_c the OPW distance from class c's points to a mapped sequence of class y, AdamW minimises

        cross-entropy(softmax(-d), y) + 0.1 d_y

    The plans are found again in every step, by three sweeps on 16 random frames of each sequence.

    The authors' DeepOWDA differs. It sees single frames, fixes the plans in the input's space, and maximises
    eigenvalues of OWDA's two scatters. Fitting needs the `torch` extra, and transforming does not.

    Parameters
    ----------
    n_components : int or None, default=5
        The output size, at most `hidden_size`. None is the number of features, up to that limit.
    n_supports : int, default=8
        The number of points for each class.
    hidden_size : int, default=128
        The number of hidden units.
    noise : float, default=0.4
        The size of the random offsets that are added to the network's inputs in training. More of it suits
        few training sequences, or few people.
    learning_rate : float, default=0.01
        The peak of AdamW's step size.
    n_steps : int, default=600
        The number of training steps, each on up to 64 sequences.
    random_state : int, default=0
        Seeds the weights, the batches and the noise.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    centre_, axes_ : ndarray of shapes (n_features,) and (n_features, n_channels)
        They turn a frame into scaled channels.
    input_mean_, input_scale_ : ndarray
        They standardise the network's inputs.
    weights_ : list of ndarray
        The weights and the bias of the hidden layer, and those of the output layer.
    supports_ : ndarray of shape (n_classes, n_supports, n_components)
        Each class's points in the output space.
    loss_curve_ : ndarray of shape (n_steps,)
        The loss in each step.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> reducer = DeepOWDA(2, n_steps=20).fit([[0, 1, 2], [2, 1, 1, 0]], ["up", "down"])  # doctest: +SKIP
    >>> reducer.transform([[0, 1, 2, 2, 3]])[0].shape  # doctest: +SKIP
    (5, 2)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"noise": [0.4, 0.15, 0.8]}

    def __init__(
        self,
        n_components: Count | None = 5,
        *,
        n_supports: Count = 8,
        hidden_size: Count = 128,
        noise: NonNegative = 0.4,
        learning_rate: Positive = 0.01,
        n_steps: Count = 600,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.n_supports = n_supports
        self.hidden_size = hidden_size
        self.noise = noise
        self.learning_rate = learning_rate
        self.n_steps = n_steps
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Raise ValueError if a parameter is not valid."""
        super().check_parameters()
        check_number("hidden_size", self.hidden_size, low=1, high=MAX_HIDDEN_SIZE)
        check_number("n_supports", self.n_supports, low=1, high=MAX_SUPPORTS)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Scale the inputs, and train the network. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        require_extras(type(self).__name__, "torch")
        classes, codes = check_labels(y, len(X))
        check_scatter_size(X.n_features, type(self).__name__)
        size = self.output_size(self.hidden_size, "hidden_size")
        size = min(size, X.n_features) if self.n_components is None else size
        self.centre_ = np.median(X.frames, axis=0)
        self.axes_ = _channel_axes(X.frames - self.centre_)
        if not self.axes_.size:
            raise no_direction(type(self).__name__)
        inputs = np.concatenate([self._describe(x) for x in X])
        # One scale serves all channels of a kind, so that a channel that hardly moves is not amplified.
        variances, n_channels = inputs.var(axis=0), self.axes_.shape[1]
        scales = np.sqrt(
            np.append(variances[:-1].reshape(-1, n_channels).mean(axis=1).repeat(n_channels), variances[-1])
        )
        self.input_mean_, self.input_scale_ = inputs.mean(axis=0), np.where(scales > 1e-9, scales, 1)
        inputs -= self.input_mean_
        inputs /= self.input_scale_
        training = Training(
            size,
            int(self.n_supports),
            int(self.hidden_size),
            self.noise,
            self.learning_rate,
            int(self.n_steps),
            int(self.random_state),
        )
        learned, self.loss_curve_ = train_frame_map(X.with_frames(inputs), codes, training)
        self.weights_, self.supports_ = learned[:-1], learned[-1]
        self.classes_, self.n_components_ = classes, size

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Map the frames of one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_frames, n_components)
            The same frames in the reduced space.
        """
        hidden, hidden_bias, output, output_bias = self.weights_
        inputs = (self._describe(x) - self.input_mean_) / self.input_scale_
        return np.maximum(inputs @ hidden.T + hidden_bias, 0) @ output.T + output_bias

    def _describe(self, x: np.ndarray) -> np.ndarray:
        """Give the network's inputs for each frame."""
        x, n = np.arcsinh((x - self.centre_) @ self.axes_), len(x)
        slopes = np.gradient(x, axis=0) if n > 1 else np.zeros_like(x)
        smooth = uniform_filter1d(x, n // 10 * 2 + 1, axis=0, mode="nearest")
        motion = uniform_filter1d(np.abs(slopes), n // 8 * 2 + 1, axis=0, mode="nearest")
        time, reach = np.arange(n), max(1, n // 8)
        past, future = (smooth.take(time + step, axis=0, mode="clip") - smooth for step in (-reach, reach))
        return np.column_stack([x, slopes, past, future, motion, (time + 0.5) / n])


def _channel_axes(centred: np.ndarray) -> np.ndarray:
    """Give the matrix that scales the features that vary, and reduces them to at most `MAX_CHANNELS`."""
    deviations = np.abs(centred)
    typical, mean = np.median(deviations, axis=0), deviations.mean(axis=0)
    # A feature that mostly rests at one value has no median deviation.
    scales = 2 * np.where(typical > 1e-6 * mean, typical, mean)
    axes = np.eye(len(scales))[:, scales > 0] / scales[scales > 0]
    if axes.shape[1] <= MAX_CHANNELS:
        return axes
    scaled = centred[:, scales > 0] / scales[scales > 0]
    variances, vectors = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    kept = np.flatnonzero(variances > RANK_TOLERANCE * variances[-1])[-MAX_CHANNELS:]
    # Half-way to whitening: small axes are heard, and their noise does not drown the large ones.
    return axes @ unit_directions(vectors[:, kept].T).T / variances[kept] ** 0.25
