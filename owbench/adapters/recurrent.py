"""Recurrent networks as classifiers of whole sequences. PyTorch is imported only when one is used."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from owbench.base import SequenceEstimator
from owbench.classifiers.base import Classifier
from owbench.model_selection.folds import deal_folds
from owbench.nn.recurrent import Network, Schedule, one_thread
from owbench.parameters import check_count, check_flag, check_number
from owbench.reducers.scatter import frame_mean
from owbench.registry import register, require_extras
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# Training keeps about a dozen float32 arrays of this size, which is 3 GiB.
MAX_BATCH_STATES = 2**26
MAX_HIDDEN_SIZE = 2048


class RecurrentClassifier(Classifier, SequenceEstimator):
    """A recurrent network, whose states are averaged over time and classified by a linear layer.

    Features are standardised on the training frames. Padding is masked, so sequences may differ in length.
    Adam minimises the cross-entropy. About a fifth of the training sequences, or of their groups, is held
    out, and the weights with the lowest loss on it are kept.

    Parameters
    ----------
    hidden_size : int, default=64
        The size of the recurrent state.
    n_layers : int, default=1
        The number of recurrent layers.
    bidirectional : bool, default=False
        Add a second network that reads each sequence backwards.
    dropout : float, default=0.2
        The dropout rate between the layers and before the output.
    learning_rate : float, default=0.01
        Adam's step size.
    batch_size : int, default=32
        The number of sequences in a training step.
    max_epochs : int, default=200
        The largest number of passes over the training sequences.
    patience : int or None, default=20
        Stop after this many epochs without a lower validation loss. None holds nothing out, and runs all
        the epochs.
    device : str, default="cpu"
        The PyTorch device for training, such as "cuda". No GPU has been tested. Prediction uses the CPU.
    random_state : int, default=0
        Seeds the weights, the validation part, the batches and the dropout.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    mean_, scale_ : ndarray of shape (n_features,)
        The mean and the standard deviation of the training frames.
    weights_ : dict of str to ndarray
        The network's weights, by their names in PyTorch.
    validation_indices_ : ndarray of int
        The training sequences that were held out. It is empty if no fold leaves every class in training.
    validation_losses_ : ndarray
        Their mean cross-entropy after each epoch.
    n_epochs_ : int
        The number of epochs behind `weights_`.
    n_features_in_ : int
        The number of features in a frame.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"hidden_size": [64, 128], "learning_rate": [0.01, 0.003]}
    _cell: ClassVar[str]

    def __init__(
        self,
        hidden_size: int = 64,
        n_layers: int = 1,
        bidirectional: bool = False,
        dropout: float = 0.2,
        learning_rate: float = 0.01,
        batch_size: int = 32,
        max_epochs: int = 200,
        patience: int | None = 20,
        device: str = "cpu",
        random_state: int = 0,
    ) -> None:
        self.hidden_size = hidden_size
        self.n_layers = n_layers
        self.bidirectional = bidirectional
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.device = device
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter, a device that is not available, or a missing PyTorch."""
        for name in ("hidden_size", "n_layers", "batch_size", "max_epochs"):
            check_count(name, getattr(self, name))
        check_number("hidden_size", self.hidden_size, low=1, high=MAX_HIDDEN_SIZE)
        check_flag("bidirectional", self.bidirectional)
        check_number("dropout", self.dropout, high=0.99)
        check_number("learning_rate", self.learning_rate, above=True)
        if self.patience is not None:
            check_count("patience", self.patience)
        check_count("random_state", self.random_state, low=0)
        require_extras(type(self).__name__, "torch")
        Network.check_device(self.device)

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            A group, such as a subject, is held out for early stopping either whole or not at all.

        Returns
        -------
        self
            The fitted classifier.
        """
        self.check_parameters()
        sequences = check_sequences(X)
        classes, codes = check_labels(y, len(sequences))
        self._check_memory(sequences)
        train, self.validation_indices_ = self._hold_out(codes, groups)
        self.mean_ = frame_mean(sequences.frames)
        spreads = (sequences.frames - self.mean_).std(axis=0)
        self.scale_ = np.where(spreads > 0, spreads, 1.0)
        self.classes_ = classes
        self._record_input(sequences)
        schedule = Schedule(self.learning_rate, self.batch_size, self.max_epochs, self.patience, self.device)
        with one_thread(self.random_state):
            self.weights_, self.n_epochs_, self.validation_losses_ = self._network().train(
                self._standardised(sequences), codes, train, self.validation_indices_, schedule
            )
        return self

    def predict_proba(self, X: SequencesLike) -> np.ndarray:
        """Give the softmax of the network's output.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of `classes_`.
        """
        sequences = self._standardised(self._check_new(X))
        require_extras(type(self).__name__, "torch")
        with one_thread(self.random_state):
            return softmax(self._network().predict(self.weights_, sequences), axis=1)

    def predict(self, X: SequencesLike) -> np.ndarray:
        """Predict a label for each sequence.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The most probable class of each.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _network(self) -> Network:
        sizes = (self.n_features_in_, int(self.hidden_size), len(self.classes_))
        return Network(self._cell, *sizes, int(self.n_layers), self.bidirectional, self.dropout)

    def _standardised(self, X: Sequences) -> Sequences:
        return X.with_frames((X.frames - self.mean_) / self.scale_)

    def _hold_out(self, codes: np.ndarray, groups: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        """The first fold that leaves every class in training, or else no validation part."""
        folds = deal_folds(codes, groups, len(codes), self.random_state) if self.patience else []
        complete = (fold for fold in folds if len(np.unique(codes[fold[0]])) == codes.max() + 1)
        return next(complete, (np.arange(len(codes)), np.arange(0)))

    def _check_memory(self, X: Sequences) -> None:
        batch, longest = min(self.batch_size, len(X)), int(X.lengths.max())
        states = batch * longest * self.hidden_size * self.n_layers * (1 + self.bidirectional)
        if states > MAX_BATCH_STATES:
            raise ValueError(
                f"A batch of {batch} sequences of up to {longest:,} frames has {states:,} hidden values, "
                f"over the limit of {MAX_BATCH_STATES:,}. Lower batch_size, or shorten the sequences with "
                "features=resample."
            )


def _with_shared_sections(cls: type) -> type:
    shared = str(RecurrentClassifier.__doc__).partition("\n\n")[2].strip()
    cls.__doc__ = str(cls.__doc__).replace("{shared}", shared)
    return cls


@register("classifier", "gru", takes="sequences", extra="torch")
@_with_shared_sections
class GRU(RecurrentClassifier):
    """A gated recurrent network through PyTorch, with early stopping.

    {shared}

    References
    ----------
    Cho et al., "Learning Phrase Representations using RNN Encoder-Decoder for Statistical Machine
    Translation", EMNLP 2014.

    Examples
    --------
    >>> model = GRU(max_epochs=20).fit([[0, 1, 2], [2, 1, 1, 0]], ["up", "down"])  # doctest: +SKIP
    >>> model.predict([[0, 1, 2, 2]]).tolist()  # doctest: +SKIP
    ['up']
    """

    _cell = "GRU"


@register("classifier", "lstm", takes="sequences", extra="torch")
@_with_shared_sections
class LSTM(RecurrentClassifier):
    """A long short-term memory network through PyTorch, with early stopping.

    {shared}

    References
    ----------
    Hochreiter and Schmidhuber, "Long Short-Term Memory", Neural Computation 9(8), 1997.

    Examples
    --------
    >>> model = LSTM(max_epochs=20).fit([[0, 1, 2], [2, 1, 1, 0]], ["up", "down"])  # doctest: +SKIP
    >>> model.predict([[0, 1, 2, 2]]).tolist()  # doctest: +SKIP
    ['up']
    """

    _cell = "LSTM"
