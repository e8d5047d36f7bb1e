"""What `mlflow.pyfunc.load_model` and `mlflow models serve` call. Logged models hold this module's name."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from owbench.datasets import Dataset, Recording
from owbench.discovery import FOLDER_PACKAGE, discover
from owbench.model.applying import segment_rows
from owbench.model.model import Model, load_model, table_as_dataset
from owbench.parameters import check_choice
from owbench.sequences import check_sequences

# The type and the default of each of a request's `params`.
PARAMS: dict[str, tuple[str, Any]] = {
    "output": ("string", "labels"),
    "unknown": ("boolean", False),
    "rate": ("double", None),
    "smoothing": ("long", None),
}
# A model of windows refuses a sequence that is shorter or longer than its window by more than this factor.
LENGTH_FACTOR = 2


@dataclass(frozen=True)
class Predictor:
    """A saved model behind MLflow's interface."""

    model: Model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """Answer for each sequence of a 3-D array, a list of sequences or a long table."""
        given = {name: default for name, (_, default) in PARAMS.items()} | (params or {})
        try:
            output = given.pop("output")
            check_choice("output", output, ("labels", "probabilities", "timeline"))
            if output == "timeline":
                return self._timelines(model_input, **given)
            if given.pop("smoothing") is not None:
                raise ValueError("smoothing applies only to the output timeline.")
            return self._answers(model_input, output == "labels", **given)
        except ValueError as error:  # the server passes on the message of no other type of error
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def get_raw_model(self) -> Model:
        return self.model

    def _answers(self, X: Any, labels_only: bool, unknown: bool, rate: float | None) -> Any:
        model = self.model
        if _is_table(X):
            data = table_as_dataset(model, pd.DataFrame(X), rate)
            # A recording without a window would get no answer, and shift the others' answers.
            self._check_lengths(data.to_recordings(), model.rate, 1, math.inf)
            X, rate = model.sequences_of(data), None
        data = self._as_dataset(X)
        self._check_lengths(data.to_recordings(), rate, 1 / LENGTH_FACTOR, LENGTH_FACTOR)
        X = data.X
        if labels_only and not unknown:
            return model.predict(X, rate=rate)
        labels, probabilities, is_novel = model.assess(X, unknown, rate=rate)
        if labels_only:
            return labels
        columns = {
            f"probability_{label}": each for label, each in zip(model.classes_, probabilities.T, strict=True)
        }
        return _without_nan(pd.DataFrame({"label": labels, **columns, "is_novel": is_novel}))

    def _timelines(self, X: Any, **options: Any) -> pd.DataFrame:
        model = self.model
        if _is_table(X):
            data = table_as_dataset(model, pd.DataFrame(X), options["rate"], uncut=True)
        else:
            data = self._as_dataset(X)
        recordings = data.to_recordings()
        self._check_lengths(recordings, options["rate"], 1 / LENGTH_FACTOR, math.inf)
        header, *rows = segment_rows(recordings, [model.timeline(each, **options) for each in recordings])
        return _without_nan(pd.DataFrame(rows, columns=header))

    def _as_dataset(self, X: Any) -> Dataset:
        model = self.model
        return Dataset(
            list(check_sequences(X, n_features=model.n_features, feature_names=model.feature_names))
        )

    def _check_lengths(
        self, recordings: Sequence[Recording], rate: float | None, low: float, high: float
    ) -> None:
        """Refuse input that is shorter than `low` of the model's windows, or longer than `high`."""
        model = self.model
        for each in recordings if model.window else ():
            own_rate, length = rate or each.rate, len(each.frames)
            window = (model.window or 0) * (own_rate / model.rate if own_rate and model.rate else 1)
            if not low * window <= length <= high * window:
                hint = ' For a whole recording, ask for "params": {"output": "timeline"}.' * (length > window)
                raise ValueError(
                    f"This model classifies windows of {window:,.0f} frames, and sequence {each.name} has "
                    f"{length:,}.{hint}"
                )


def _is_table(data: Any) -> bool:
    """In JSON, a table is an object of columns or a list of rows."""
    is_rows = isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)
    return is_rows or isinstance(data, pd.DataFrame | Mapping)


def _without_nan(table: pd.DataFrame) -> pd.DataFrame:
    """JSON has no NaN."""
    return table.replace({np.nan: None})


def _load_pyfunc(path: str) -> Predictor:
    code = Path(path).with_name("code")
    is_carried = code.is_dir()  # the first releases logged no code
    discover(code / FOLDER_PACKAGE if is_carried else FOLDER_PACKAGE)
    # MLflow runs a model's own code in any case, so the classes in it need no further trust.
    own = [f"{each.stem}.*" for each in code.iterdir() if each.name != "owbench"] if is_carried else []
    return Predictor(load_model(path, [*own, *os.environ.get("OWBENCH_TRUSTED", "").split(",")]))
