"""What `mlflow.pyfunc.load_model` and `mlflow models serve` call to use a saved model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from owbench.discovery import discover
from owbench.model.model import Model, load_model


@dataclass(frozen=True)
class Predictor:
    """A saved model behind MLflow's interface."""

    model: Model

    def predict(self, model_input: Any) -> np.ndarray:
        """Return a label for each sequence of a 3-D array, a list of sequences or a long table."""
        try:
            if _is_table(model_input):
                model_input = self.model.read_table(pd.DataFrame(model_input))
            return self.model.predict(model_input)
        except ValueError as error:  # the server passes on the message of no other type of error
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def get_raw_model(self) -> Model:
        return self.model


def _is_table(data: Any) -> bool:
    """In JSON, a table is an object of columns or a list of rows."""
    is_rows = isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)
    return is_rows or isinstance(data, pd.DataFrame | Mapping)


def _load_pyfunc(path: str) -> Predictor:
    discover()
    return Predictor(load_model(path, os.environ.get("OWBENCH_TRUSTED", "").split(",")))
