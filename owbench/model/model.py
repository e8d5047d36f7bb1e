"""A run's fitted pipeline, as it is saved and used on new data."""

import warnings
from collections.abc import Iterable
from dataclasses import KW_ONLY, asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from owbench.classifiers.calibration import calibrated_classification, calibrates_itself
from owbench.datasets import Dataset, Recording, from_dataframe
from owbench.datasets.loading import DATAFRAME_OPTIONS, ModelInput
from owbench.features.filters import MAX_RATIO_DENOMINATOR, MAX_UPSAMPLING, resample
from owbench.io.recording import is_same_rate
from owbench.model.archive.file import FORMAT_VERSION, intact_header, read_archive, write_archive
from owbench.model.novelty import NoveltyDetector
from owbench.model.steps import Steps, apply_step, input_for
from owbench.model.stream import MAX_LOOKAHEAD, Stream
from owbench.model.threshold import HeldOut, Refit, Threshold
from owbench.model.timeline import UNKNOWN, Timeline, check_unknown_is_free
from owbench.model.training import TrainingRecord, describe_training
from owbench.model_selection.grouping import training_units
from owbench.parameters import check_count, check_flag, check_number
from owbench.sequences import Sequences, SequencesLike, check_sequences
from owbench.words import count, listed

if TYPE_CHECKING:
    import pandas as pd

Config = dict[str, Any]
OF_THE_RUN_ONLY = ("name", "path", "test_path", "split", "labels", "groups")
IN_HEADER = ("config", "n_features", "feature_names", "calibration", "rate", "trained_on")
RETRAIN = "Train it again with save_model=true."


class Assessment(NamedTuple):
    """All that a model says about some sequences.

    Parameters
    ----------
    labels : ndarray of shape (n_sequences,)
        What `Model.predict` returns.
    probabilities : ndarray of shape (n_sequences, n_classes)
        What `Model.predict_proba` returns.
    is_novel : ndarray of bool, of shape (n_sequences,)
        What `Model.is_novel` returns, or False throughout if the model cannot tell.

    Examples
    --------
    >>> labels, probabilities, is_novel = model.assess(X)  # doctest: +SKIP
    """

    labels: np.ndarray
    probabilities: np.ndarray
    is_novel: np.ndarray


@dataclass(frozen=True)
class Model:
    """A run's fitted pipeline, from raw frames to labels. `load_model` opens one.

    Parameters
    ----------
    pipeline : Pipeline
        The fitted feature steps, reducer, encoder and classifier, as far as the run has them.
    config : dict
        The run's settings.
    n_features : int
        The number of values in a raw frame.
    feature_names : list of str or None
        Their names. DataFrames and recordings are matched to these.
    calibration : list of float, optional
        The weights that calibrate the classifier's probabilities.
    novelty : NoveltyDetector, optional
        Judges the output of the feature steps. Models of format 1 have none.
    training : TrainingRecord, optional
        Recognises the training data. Models of format 1 have none.
    rate : float, optional
        The frames per second of the training data. Input at another rate is resampled to it.
    trained_on : str, optional
        The training data, in words.
    held_out : HeldOut, optional
        Probabilities of held-out training sequences, on which `with_threshold` chooses.
    threshold : Threshold, optional
        What `with_threshold` chose: its `probability`, and the held-out `recall` and `false_alarms`.

    Examples
    --------
    >>> from owbench.classifiers import KNN
    >>> knn = KNN().fit([[0, 1], [5, 6]], ["low", "high"])
    >>> model = Model(Pipeline([("classifier", knn)]), {}, n_features=1, feature_names=["x"])
    >>> model.predict([[4, 6, 6]]).tolist(), model.is_calibrated
    (['high'], False)
    """

    pipeline: Pipeline
    config: Config
    n_features: int
    feature_names: list[str] | None
    calibration: list[float] | None = None
    _: KW_ONLY
    novelty: NoveltyDetector | None = None
    training: TrainingRecord | None = None
    rate: float | None = None
    trained_on: str | None = None
    held_out: HeldOut | None = None
    threshold: Threshold | None = None

    @classmethod
    def of_run(
        cls,
        steps: Steps,
        config: Config,
        data: Dataset,
        calibration: list[float] | None = None,
        train: ArrayLike | None = None,
        *,
        refit: Refit | None = None,
    ) -> "Model":
        """Make the model that a run saves.

        Parameters
        ----------
        steps : tuple of (name, estimator)
            The fitted steps.
        config : dict
            The settings that they were built from.
        data : Dataset
            The run's data.
        calibration : list of float, optional
            The weights of the calibration.
        train : array of int, optional
            The sequences that the steps were fitted on. Without them, the model recognises neither its
            training data nor novel input.
        refit : callable, optional
            Takes two arrays of indices. It fits the steps afresh on the first, and returns the
            `Classification` of the second. Without it, the model cannot be set to a threshold.

        Returns
        -------
        Model
            The model.
        """
        names = None if data.feature_names is None else list(data.feature_names)
        model = cls(Pipeline(list(steps)), config, data.n_features, names, calibration, rate=data.rate)
        if train is None:
            return model
        own, rows = data.take(train), np.asarray(train)
        return replace(
            model,
            novelty=NoveltyDetector(allows_changes=True).fit(
                model._apply(check_sequences(own.X), "features"),
                np.asarray(own.y),
                training_units(data, rows),
            ),
            training=TrainingRecord.of(own),
            trained_on=describe_training(data, own),
            held_out=refit and HeldOut.of(steps, data, rows, refit, calibration, config.get("seed", 0)),
        )

    @property
    def classes_(self) -> np.ndarray:
        """The labels seen in training, in the order of the columns of `predict_proba`."""
        return np.asarray(self.pipeline[-1].classes_)

    @property
    def is_calibrated(self) -> bool:
        """Whether the probabilities match how often the model was right on held-out training data."""
        return self.calibration is not None or calibrates_itself(step for _, step in self.pipeline.steps)

    @property
    def window(self) -> int | None:
        """The number of frames in the windows that the run cut, or None if it took whole sequences."""
        if self.training and self.training.is_cut:
            return self.training.length
        return self.config.get("dataset", {}).get("window")

    def reading_options(self, *, uncut: bool = False) -> dict[str, Any]:
        """Give the options with which `load` reads new files as the run read its own.

        Parameters
        ----------
        uncut : bool, default=False
            Whether to leave out the windows and the resampling, as for `timeline`.

        Returns
        -------
        dict
            The run's options. They also select the model's features and rate, and need no labels.
        """
        like = ModelInput(self.feature_names, self.n_features, None if uncut else self.rate)
        options = reading_options(self.config) | {"like": like}
        return options | {"window": None, "step": None} if uncut else options

    def describe(self) -> str:
        """Say what the model was trained on, and which threshold it is set to.

        Returns
        -------
        str
            A phrase that starts with "trained on".
        """
        text = f"trained on {self.trained_on or 'data that it does not describe'}"
        if (chosen := self.threshold) is None:
            return text
        others = f"{chosen.false_alarms:.1%} of the other {'windows' if self.window else 'sequences'}"
        if self.window and self.rate:
            others += f", or {chosen.false_alarms * 3600 * self.rate / self.window:,.1f} windows an hour"
        return (
            f"{text}, and set to answer {self.classes_[chosen.column]} from a probability of "
            f"{chosen.probability:.3g}. On held-out training data, that gave a recall of "
            f"{chosen.recall:.1%}, and false alarms in {others}"
        )

    def with_threshold(
        self, label: Any, *, recall: float | None = None, false_alarms: float | None = None
    ) -> "Model":
        """Set the model to a recall, or to a rate of false alarms, for one class.

        The class becomes the answer exactly where its probability reaches a threshold. Elsewhere the most
        probable other class is. The threshold is chosen on a cross-validation inside the training data, which
        held out whole groups. It acts on predictions, timelines and streams, and changes no probability.
        Where the classes lie well apart, the target is exceeded if that costs nothing.

        Parameters
        ----------
        label : object
            The class.
        recall : float, optional
            The least share of its sequences or windows to find, above 0 and at most 1.
        false_alarms : float, optional
            In place of `recall`: the largest share of the other sequences or windows that may get the class.
            It is not a number an hour, but `describe` converts it into one.

        Returns
        -------
        Model
            A new model. Its `threshold` has the figures that were reached.
        """
        if (recall is None) == (false_alarms is None):
            raise ValueError("A threshold needs either recall or false_alarms, as a share from 0 to 1.")
        check_number("recall", 1 if recall is None else recall, high=1, above=True)
        if check_number("false_alarms", false_alarms or 0) > 1:
            raise ValueError(
                f"false_alarms must be at most 1; got {false_alarms}. It is the share of the other sequences "
                "or windows that may get the class, such as 0.01, and not a number an hour."
            )
        names = self.classes_.astype(str).tolist()
        is_named = [
            str(label) == name or label == own for name, own in zip(names, self.classes_, strict=True)
        ]
        if not any(is_named):
            raise ValueError(f"A threshold needs the label of a class: {listed(names)}; got {label!r}.")
        if self.held_out is None:
            raise ValueError(
                "This model has no held-out probabilities to choose a threshold on. It comes from an earlier "
                f"release, or had too little data. {RETRAIN}"
            )
        return replace(self, threshold=self.held_out.threshold(is_named.index(True), recall, false_alarms))

    def predict(self, X: SequencesLike, *, rate: float | None = None) -> np.ndarray:
        """Predict a class for each sequence.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames. DataFrames must have exactly the columns in `feature_names`, in any order.
        rate : float, optional
            The frames per second of `X`, if that is not the model's `rate`.

        Returns
        -------
        ndarray of shape (n_sequences,)
            A label from `classes_` for each sequence.
        """
        X = self._at_own_rate(X, rate)
        if self.threshold:
            return self._assess(X).labels
        return np.asarray(self.pipeline[-1].predict(self._classifier_input(self._apply(X, "features"))))

    def predict_proba(self, X: SequencesLike, *, rate: float | None = None) -> np.ndarray:
        """Give the probability of each class. This warns unless `is_calibrated` is true.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.
        rate : float, optional
            The frames per second of `X`, if that is not the model's `rate`.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of `classes_`.
        """
        self._warn_if_uncalibrated()
        return self._assess(self._at_own_rate(X, rate)).probabilities

    def is_novel(self, X: SequencesLike, *, rate: float | None = None) -> np.ndarray:
        """Tell which sequences are unlike anything in training, such as those of a dead sensor.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.
        rate : float, optional
            The frames per second of `X`, if that is not the model's `rate`.

        Returns
        -------
        ndarray of bool, of shape (n_sequences,)
            True where the prediction should not be trusted, whatever its probability.
        """
        return self._detector().is_novel(self._apply(self._at_own_rate(X, rate), "features"))

    def assess(self, X: SequencesLike, unknown: bool = False, *, rate: float | None = None) -> Assessment:
        """Do the work of `predict`, `predict_proba` and `is_novel` in one pass.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.
        unknown : bool, default=False
            Whether novel sequences get the label "unknown", and NaN for their probabilities.
        rate : float, optional
            The frames per second of `X`, if that is not the model's `rate`.

        Returns
        -------
        Assessment
            The labels, the probabilities, and which sequences are novel.
        """
        self._check_answers(unknown)
        labels, probabilities, is_novel = self._assess(self._at_own_rate(X, rate))
        if unknown:
            labels = np.where(is_novel, UNKNOWN, labels.astype(object))
            probabilities = np.where(is_novel[:, None], np.nan, probabilities)
        return Assessment(labels, probabilities, is_novel)

    def transform(self, X: SequencesLike, *, rate: float | None = None) -> list[np.ndarray]:
        """Apply the feature steps and the reducer.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.
        rate : float, optional
            The frames per second of `X`, if that is not the model's `rate`.

        Returns
        -------
        list of ndarray
            The projected sequences.
        """
        return list(self._apply(self._at_own_rate(X, rate), "features", "reducer"))

    def stream(
        self,
        window: int | None = None,
        step: int | None = None,
        smoothing: int | None = None,
        unknown: bool = False,
        *,
        rate: float | None = None,
    ) -> Stream:
        """Start to label frames as they arrive. They get the labels that `timeline` gives.

        Parameters
        ----------
        window : int, optional
            The number of frames that are classified together. The default is the run's window, or else the
            median length of the training sequences.
        step : int, optional
            The number of frames from one window to the next. The default is a quarter of the window.
        smoothing : int, optional
            How many frames to look ahead before a label is chosen; 0 for none. The default is half of the
            time that the shortest class usually lasted in training, and at most eight windows. Only the
            default spares rare events: it never replaces a window's class by one that was three times as
            common in training, and never replaces the class of a threshold.
        unknown : bool, default=False
            Whether to answer "unknown" where the windows are unlike anything in training.
        rate : float, optional
            The frames per second of the input, if that is not the model's `rate`. Each window is then
            resampled. All sizes, and the labels, are in frames of the input.

        Returns
        -------
        Stream
            Call its `feed` with new frames, and its `flush` at the end. Its `delay` is in frames.
        """
        ratio, length = self._ratio(rate), self.training.length if self.training else self.window
        if window is not None:
            length = max(1, round(check_count("window", window) * ratio))
        elif length is not None:
            window = max(1, round(length / ratio))
        if length is None or window is None:
            raise ValueError(
                "This model does not record the length of its training sequences. Give the number of frames "
                "to classify together: dataset.window=N on the command line, or window=N in Python."
            )
        may_replace = np.ones((len(self.classes_),) * 2, bool)
        if smoothing is None:
            smoothing = round(self.training.smoothing(length) / ratio) if self.training else window
            may_replace = self.training.may_replace(len(self.classes_)) if self.training else may_replace
            if self.threshold:
                may_replace[self.threshold.column] = np.arange(len(self.classes_)) == self.threshold.column

        def vote(probabilities: np.ndarray) -> np.ndarray:
            votes = self.threshold.votes(probabilities) if self.threshold else probabilities
            return np.where(may_replace[votes.argmax(axis=1)], votes, -MAX_LOOKAHEAD)

        self._check_answers(unknown)
        return Stream(
            lambda windows: self._assess(_resampled(windows, Fraction(length, window)))[1:],
            self.classes_,
            self.n_features,
            window,
            step,
            smoothing,
            unknown=unknown,
            feature_names=self.feature_names,
            vote=vote,
        )

    def timeline(self, recording: Recording | ArrayLike, **options: Any) -> Timeline:
        """Label every frame of an uncut recording.

        Parameters
        ----------
        recording : Recording, or array-like of shape (n_frames, n_features)
            No window bridges a gap in a `Recording`. One with another rate is resampled.
        **options
            The `window`, `step`, `smoothing`, `unknown` and `rate` of `stream`.

        Returns
        -------
        Timeline
            A label and a probability for each frame. Its `segments` merges them.
        """
        if isinstance(recording, Recording) and self.rate and options.get("rate") is None:
            options["rate"] = recording.rate
        stream = self.stream(**options)
        if not isinstance(recording, Recording):
            return Timeline.join([stream.feed(recording), stream.flush()])
        frames, parts = recording.frames[:, self.columns_in(recording)], []
        for stretch in recording.stretches():
            parts += [stream.feed(frames[stretch]), stream.flush()]
        return Timeline.join(parts, recording.gaps)

    def read_table(self, frame: "pd.DataFrame", *, rate: float | None = None) -> list[np.ndarray]:
        """Cut a table into sequences as the run cut its own, by the same columns and windows.

        Parameters
        ----------
        frame : pandas.DataFrame
            A row for each frame, unless the run read a row for each sequence. It needs no labels.
        rate : float, optional
            The table's frames per second, if it has no times and differs from the model's `rate`.

        Returns
        -------
        list of ndarray of shape (n_frames, n_features)
            The sequences, with the model's features and rate, as `predict` takes them.
        """
        return self.sequences_of(table_as_dataset(self, frame, rate))

    def sequences_of(self, data: Dataset) -> list[np.ndarray]:
        """Give a data set's sequences as `predict` takes them.

        Parameters
        ----------
        data : Dataset
            It may have further named features, and another rate.

        Returns
        -------
        list of ndarray of shape (n_frames, n_features)
            The sequences, with the model's features and rate.
        """
        columns = self.columns_in(data)
        return list(self._at_own_rate([x[:, columns] for x in data.X], self.rate and data.rate))

    def columns_in(self, data: Dataset | Recording) -> list[int] | slice:
        """Find the model's features in other data: by name where both have names, or else by position.

        Parameters
        ----------
        data : Dataset or Recording
            It may have further named features.

        Returns
        -------
        list of int, or slice
            An index into the data's features that selects the model's, in the model's order.
        """
        wanted, found = self.feature_names, data.feature_names
        if wanted and found and list(found) != wanted:
            if missing := [name for name in wanted if name not in found]:
                raise ValueError(
                    f"{data.name} lacks the features {listed(missing)}. The model takes {len(wanted)} "
                    f"({listed(wanted)}); the data has {len(found)} ({listed(found)})."
                )
            return [found.index(name) for name in wanted]
        n_features = data.frames.shape[1] if isinstance(data, Recording) else data.n_features
        if n_features != self.n_features:
            raise ValueError(
                f"The model takes {count(self.n_features, 'feature')}; {data.name} has {n_features}."
            )
        return slice(None)

    def to_bytes(self) -> bytes:
        """Write the model.

        Returns
        -------
        bytes
            The content of a model.skops file.

        Raises
        ------
        ValueError
            If a step cannot be saved.
        """
        header = {key: getattr(self, key) for key in IN_HEADER}
        header["threshold"] = self.threshold and asdict(self.threshold)
        records = {"training": self.training, "held_out": self.held_out}
        contents = {name: record and asdict(record) for name, record in records.items()}
        return write_archive(header, {"pipeline": self.pipeline, "novelty": self.novelty, **contents})

    def _ratio(self, rate: float | None) -> Fraction:
        """Return the model's frames for each frame of input at this rate."""
        if rate is None:
            return Fraction(1)
        if self.rate is None:
            raise ValueError("This model does not know the rate of its training data, so it cannot resample.")
        ratio = self.rate / check_number("rate", rate, above=True)
        if not 1 / MAX_RATIO_DENOMINATOR <= ratio <= MAX_UPSAMPLING:
            raise ValueError(
                f"The input has {rate:g} frames per second, which is too far from the model's {self.rate:g}. "
                "Check the unit of its times, or give its rate."
            )
        exact = Fraction(1 if is_same_rate(rate, self.rate) else ratio)
        return exact.limit_denominator(MAX_RATIO_DENOMINATOR)

    def _at_own_rate(self, X: SequencesLike, rate: float | None) -> Sequences:
        checked = check_sequences(X, n_features=self.n_features, feature_names=self.feature_names)
        return _resampled(checked, self._ratio(rate))

    def _apply(self, X: Any, *kinds: str) -> Any:
        for name, estimator in self.pipeline.steps:
            if name.startswith(kinds):
                X = apply_step(name, estimator, X)
        return X

    def _classifier_input(self, featured: Any) -> Any:
        return input_for(self.pipeline[-1], self._apply(featured, "reducer", "encoder"))

    def _assess(self, X: Sequences) -> Assessment:
        featured = self._apply(X, "features")
        is_novel = np.zeros(len(featured), bool) if self.novelty is None else self.novelty.is_novel(featured)
        record = calibrated_classification(
            self.pipeline[-1], self._classifier_input(featured), self.calibration
        )
        labels, probabilities = record.labels, np.asarray(record.probabilities)
        if self.threshold:
            labels = self.classes_[self.threshold.votes(probabilities).argmax(axis=1)]
        return Assessment(labels, probabilities, is_novel)

    def _detector(self) -> NoveltyDetector:
        if self.novelty is None:
            raise ValueError(
                "This model comes from an earlier release, and cannot tell what is unlike its training data. "
                + RETRAIN
            )
        return self.novelty

    def _check_answers(self, unknown: bool) -> None:
        check_flag("unknown", unknown)
        if unknown:
            self._detector()
            check_unknown_is_free(self.classes_)
        self._warn_if_uncalibrated(stacklevel=4)

    def _warn_if_uncalibrated(self, stacklevel: int = 3) -> None:
        if not self.is_calibrated:
            reason = (
                "It had too little training data for that."
                if self.training
                else "It comes from an earlier release; train it again with save_model=true."
            )
            warnings.warn(
                f"This model is uncalibrated: its probabilities are not the chances of being right. {reason}",
                stacklevel=stacklevel,
            )


def load_model(path: str | Path, trusted: Iterable[str] = ()) -> Model:
    """Open a saved model, without running any code from it.

    Parameters
    ----------
    path : str or path
        A model.skops file. It may hold the estimators of owbench, scikit-learn and aeon, the types that skops
        trusts, a few parts of fitted estimators, and registered plugins (see `owbench.discovery.discover`).
    trusted : iterable of str, default=()
        The full names of further types that may be loaded.

    Returns
    -------
    Model
        The model.
    """
    header, contents = read_archive(path, trusted)
    training, held_out = contents.get("training"), contents.get("held_out")
    fields: dict[str, Any] = {key: header.get(key) for key in IN_HEADER}
    return Model(
        contents["pipeline"],
        **fields,
        novelty=contents.get("novelty"),
        training=training and TrainingRecord(**training),
        held_out=held_out and HeldOut(**held_out),
        threshold=Threshold(**header["threshold"]) if header.get("threshold") else None,
    )


def _resampled(X: Sequences, ratio: Fraction) -> Sequences:
    return X if ratio == 1 else Sequences.pack([resample(x, ratio) for x in X])


def table_as_dataset(model: Model, frame: "pd.DataFrame", rate: float | None, uncut: bool = False) -> Dataset:
    """Read a DataFrame with those of the run's options that mean something for a table in memory."""
    model._ratio(rate)  # refuses a rate that the model cannot act on
    options = model.reading_options(uncut=uncut)
    own = {key: value for key, value in options.items() if key in DATAFRAME_OPTIONS}
    return from_dataframe(frame, name="The table", **own | ({"rate": rate} if rate else {}))


def reading_options(config: Config) -> dict[str, Any]:
    """Return the run's options for reading files that also apply to new data, such as its window."""
    node = config["dataset"] if config["dataset"]["name"] == "file" else {}
    return {key: value for key, value in node.items() if key not in OF_THE_RUN_ONLY}


def reads_as(path: Path, config: Config, data: Dataset) -> bool:
    """Tell whether a saved model reads new files as this run's would. A run's identity ignores that."""
    if (header := intact_header(path)) is None or header["format_version"] < FORMAT_VERSION:
        return False
    has_same_names = (header["feature_names"] or []) == list(data.feature_names or ())
    return has_same_names and reading_options(header["config"]) == reading_options(config)
