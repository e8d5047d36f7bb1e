"""Recurrent networks as classifiers of whole sequences. PyTorch is imported only when one is used."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from owbench.base import SequenceEstimator
from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.model_selection.folds import deal_folds
from owbench.model_selection.grouping import hold_out_units
from owbench.nn.recurrent import Network, Schedule
from owbench.nn.seeding import one_thread
from owbench.parameters import Count, Number, Positive, Seed, check_number
from owbench.reducers.scatter import frame_mean
from owbench.registry import register, require_extras
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# Training keeps about a dozen float32 arrays of this size, which is 3 GiB.
MAX_BATCH_STATES = 2**26
MAX_HIDDEN_SIZE = 2048


class RecurrentClassifier(ScoringClassifier, SequenceEstimator):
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
    class_weight : "balanced" or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.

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
        *,
        hidden_size: Count = 64,
        n_layers: Count = 1,
        bidirectional: bool = False,
        dropout: Annotated[float, Number(0, 0.99)] = 0.2,
        learning_rate: Positive = 0.01,
        batch_size: Count = 32,
        max_epochs: Count = 200,
        patience: Count | None = 20,
        device: str = "cpu",
        random_state: Seed = 0,
        class_weight: ClassWeight = None,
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
        self.class_weight = class_weight

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter, a device that is not available, or a missing PyTorch."""
        super().check_parameters()
        check_number("hidden_size", self.hidden_size, low=1, high=MAX_HIDDEN_SIZE)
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
        train, self.validation_indices_ = self._hold_out(codes, hold_out_units(sequences, y, groups))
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
        return self._weigh_classes(sequences, y, groups)

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Give the network's output, whose softmax is the probabilities.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The logits, in the order of `classes_`.
        """
        sequences = self._standardised(self._check_new(X))
        require_extras(type(self).__name__, "torch")
        with one_thread(self.random_state):
            return self._network().predict(self.weights_, sequences)

    def _network(self) -> Network:
        sizes = (self.n_features_in_, int(self.hidden_size), len(self.classes_))
        return Network(self._cell, *sizes, int(self.n_layers), self.bidirectional, self.dropout)

    def _standardised(self, X: Sequences) -> Sequences:
        return X.with_frames((X.frames - self.mean_) / self.scale_)

    def _hold_out(self, codes: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first fold that leaves every class in training, or else no validation part."""
        folds = deal_folds(codes, units, len(codes), self.random_state) if self.patience else []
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
