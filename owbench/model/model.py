"""A run's fitted pipeline, as it is saved and used on new data."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from owbench.classifiers.calibration import calibrated_classification
from owbench.classifiers.novelty import NoveltyDetector
from owbench.datasets import Dataset, Recording, from_dataframe
from owbench.model.archive.file import intact_header, read_archive, write_archive
from owbench.model.steps import Steps, apply_step, calibrates_itself, input_for
from owbench.model.training import TrainingRecord
from owbench.model_selection.splits import units_to_hold_out
from owbench.parameters import check_count, check_flag
from owbench.sequences import SequencesLike, check_sequences
from owbench.streaming import UNKNOWN, Stream, Timeline
from owbench.streaming.timeline import check_unknown_is_free
from owbench.words import count, listed

if TYPE_CHECKING:
    import pandas as pd

Config = dict[str, Any]
MODEL_FILE = "model.skops"
OF_THE_RUN_ONLY = ("name", "path", "test_path", "split")
# The reading options that also mean something for a table that is already in memory.
FOR_DATAFRAMES = (
    *("sequence", "label", "time", "group", "features", "ignore", "window", "step", "gap", "missing"),
    *("decimal", "time_format", "transpose", "drop_labels", "row", "n_features"),
)


class Assessment(NamedTuple):
    """All that a model says about some sequences.

    Attributes
    ----------
    labels : ndarray of shape (n_sequences,)
        What `Model.predict` returns.
    probabilities : ndarray of shape (n_sequences, n_classes)
        What `Model.predict_proba` returns.
    is_novel : ndarray of bool, of shape (n_sequences,)
        What `Model.is_novel` returns, or False throughout if the model cannot tell.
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
    novelty: NoveltyDetector | None = None
    training: TrainingRecord | None = None

    @classmethod
    def of_run(
        cls,
        steps: Steps,
        config: Config,
        data: Dataset,
        calibration: list[float] | None = None,
        train: ArrayLike | None = None,
        *,
        refit: Callable[[np.ndarray, np.ndarray], Any] | None = None,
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
            Fits the same steps on some of the data's sequences, and classifies others.

        Returns
        -------
        Model
            The model.
        """
        names = None if data.feature_names is None else list(data.feature_names)
        model = cls(Pipeline(list(steps)), config, data.n_features, names, calibration)
        if train is None:
            return model
        own = data.take(train)
        units = units_to_hold_out(data, np.asarray(train))
        novelty = NoveltyDetector().fit(model._featured(own.X), np.asarray(own.y), units)
        return replace(model, novelty=novelty, training=TrainingRecord.of(own))

    @property
    def classes_(self) -> np.ndarray:
        """The labels seen in training, in the order of the columns of `predict_proba`."""
        return np.asarray(self.pipeline[-1].classes_)

    @property
    def is_calibrated(self) -> bool:
        """Whether the probabilities match how often the model was right on held-out training data."""
        return self.calibration is not None or calibrates_itself(step for _, step in self.pipeline.steps)

    def predict(self, X: SequencesLike) -> np.ndarray:
        """Predict a class for each sequence.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames. DataFrames must have exactly the columns in `feature_names`, in any order.

        Returns
        -------
        ndarray of shape (n_sequences,)
            A label from `classes_` for each sequence.
        """
        return np.asarray(self.pipeline[-1].predict(self._classifier_input(self._featured(X))))

    def predict_proba(self, X: SequencesLike) -> np.ndarray:
        """Give the probability of each class. This warns unless `is_calibrated` is true.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of `classes_`.
        """
        self._warn_if_uncalibrated()
        return self._assess(X).probabilities

    def is_novel(self, X: SequencesLike) -> np.ndarray:
        """Tell which sequences are unlike anything in training, such as those of a dead sensor.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.

        Returns
        -------
        ndarray of bool, of shape (n_sequences,)
            True where the prediction should not be trusted, whatever its probability.
        """
        return self._detector().is_novel(self._featured(X))

    def assess(self, X: SequencesLike, unknown: bool = False) -> Assessment:
        """Do the work of `predict`, `predict_proba` and `is_novel` in one pass.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.
        unknown : bool, default=False
            Whether novel sequences get the label "unknown", and NaN for their probabilities.

        Returns
        -------
        Assessment
            The labels, the probabilities, and which sequences are novel.
        """
        self._check_answers(unknown)
        labels, probabilities, is_novel = self._assess(X)
        if unknown:
            labels = np.where(is_novel, UNKNOWN, labels.astype(object))
            probabilities = np.where(is_novel[:, None], np.nan, probabilities)
        return Assessment(labels, probabilities, is_novel)

    def transform(self, X: SequencesLike) -> list[np.ndarray]:
        """Apply the feature steps and the reducer.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Raw frames, as for `predict`.

        Returns
        -------
        list of ndarray
            The projected sequences.
        """
        return list(self._apply(self._featured(X), "reducer"))

    def stream(
        self,
        window: int | None = None,
        step: int | None = None,
        smoothing: int | None = None,
        unknown: bool = False,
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
            time that the shortest class usually lasted in training, and at most eight windows.
        unknown : bool, default=False
            Whether to answer "unknown" where the windows are unlike anything in training.

        Returns
        -------
        Stream
            Call its `feed` with new frames, and its `flush` at the end. Its `delay` is in frames.
        """
        if window is None:
            window = self.training.length if self.training else self.config.get("dataset", {}).get("window")
        if window is None:
            raise ValueError(
                "This model does not record the length of its training sequences. Give the number of frames "
                "to classify together: dataset.window=N on the command line, or window=N in Python."
            )
        if smoothing is None:
            smoothing = self.training.smoothing(check_count("window", window)) if self.training else window
        self._check_answers(unknown)
        return Stream(
            lambda windows: self._assess(windows)[1:],
            self.classes_,
            self.n_features,
            window,
            step,
            smoothing,
            unknown,
            self.feature_names,
        )

    def timeline(self, recording: Recording | ArrayLike, **options: Any) -> Timeline:
        """Label every frame of an uncut recording.

        Parameters
        ----------
        recording : Recording, or array-like of shape (n_frames, n_features)
            No window bridges a gap in a `Recording`.
        **options
            The `window`, `step`, `smoothing` and `unknown` of `stream`.

        Returns
        -------
        Timeline
            A label and a probability for each frame. Its `segments` merges them.
        """
        stream = self.stream(**options)
        if not isinstance(recording, Recording):
            return Timeline.join([stream.feed(recording), stream.flush()])
        frames, parts = recording.frames[:, self.columns_in(recording)], []
        for stretch in recording.stretches():
            parts += [stream.feed(frames[stretch]), stream.flush()]
        return Timeline.join(parts, recording.gaps)

    def read_table(self, frame: "pd.DataFrame") -> list[np.ndarray]:
        """Cut a table into sequences as the run cut its own, by the same columns and windows.

        Parameters
        ----------
        frame : pandas.DataFrame
            A row for each frame, unless the run read a row for each sequence. It needs no labels.

        Returns
        -------
        list of ndarray of shape (n_frames, n_features)
            The sequences, with the features in the model's order, as `predict` takes them.
        """
        options = {key: value for key, value in reading_options(self.config).items() if key in FOR_DATAFRAMES}
        data = from_dataframe(frame, name="The table", labelled=False, **options)
        columns = self.columns_in(data)
        return [x[:, columns] for x in data.X]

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
        header = {key: getattr(self, key) for key in ("config", "n_features", "feature_names", "calibration")}
        training = self.training and asdict(self.training)
        return write_archive(
            header, {"pipeline": self.pipeline, "novelty": self.novelty, "training": training}
        )

    def _featured(self, X: SequencesLike) -> Any:
        checked = check_sequences(X, n_features=self.n_features, feature_names=self.feature_names)
        return self._apply(checked, "features")

    def _apply(self, X: Any, *kinds: str) -> Any:
        for name, estimator in self.pipeline.steps:
            if name.startswith(kinds):
                X = apply_step(name, estimator, X)
        return X

    def _classifier_input(self, featured: Any) -> Any:
        return input_for(self.pipeline[-1], self._apply(featured, "reducer", "encoder"))

    def _assess(self, X: SequencesLike) -> Assessment:
        featured = self._featured(X)
        is_novel = np.zeros(len(featured), bool) if self.novelty is None else self.novelty.is_novel(featured)
        record = calibrated_classification(
            self.pipeline[-1], self._classifier_input(featured), self.calibration
        )
        return Assessment(record.labels, np.asarray(record.probabilities), is_novel)

    def _detector(self) -> NoveltyDetector:
        if self.novelty is None:
            raise ValueError(
                "This model comes from an earlier release, and cannot tell what is unlike its training data. "
                "Train it again with save_model=true."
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
        A model.skops file. It may hold owbench's and scikit-learn's classes, and registered plugins (see
        `owbench.discovery.discover`).
    trusted : iterable of str, default=()
        The full names of further types that may be loaded.

    Returns
    -------
    Model
        The model.
    """
    header, contents = read_archive(path, trusted)
    training = contents.get("training")
    return Model(
        contents["pipeline"],
        header["config"],
        header["n_features"],
        header["feature_names"],
        header.get("calibration"),
        contents.get("novelty"),
        training and TrainingRecord(**training),
    )


def is_intact(path: Path) -> bool:
    """Tell from its checksums whether a saved model is there and undamaged, without loading it."""
    return intact_header(path) is not None


def reading_options(config: Config) -> dict[str, Any]:
    """Return the run's options for reading files that also apply to new data, such as its window."""
    node = config["dataset"] if config["dataset"]["name"] == "file" else {}
    return {key: value for key, value in node.items() if key not in OF_THE_RUN_ONLY}


def reads_as(path: Path, config: Config, data: Dataset) -> bool:
    """Tell whether a saved model reads new data as this run would. A run's identity ignores that."""
    if (header := intact_header(path)) is None:
        return False
    same_names = (header["feature_names"] or []) == list(data.feature_names or ())
    return same_names and reading_options(header["config"]) == reading_options(config)
