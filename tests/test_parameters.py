from typing import Annotated, Literal

import numpy as np
import pytest

from owbench.base import SequenceTransformer
from owbench.parameters import Count, Number, Positive


class Step(SequenceTransformer):
    def __init__(
        self,
        *,
        width: Count | None = 3,
        scale: Positive | Literal["auto"] = "auto",
        share: Annotated[float, Number(0, 1, above=True)] = 1.0,
        centre: bool = True,
        free: float | Count = 0.0,
    ):
        self.width, self.scale, self.share, self.centre, self.free = width, scale, share, centre, free

    def transform_one(self, x):
        return x


@pytest.mark.parametrize(
    "parameters",
    [{"width": None}, {"width": np.int64(2)}, {"scale": 2}, {"centre": np.False_}, {"free": "x"}],
)
def test_allowed_values_pass(parameters):
    assert len(Step(**parameters).fit_transform([[1.0, 2.0]])) == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"width": 2.0}, "width must be a whole number of at least 1 or None; got 2.0."),
        ({"width": True}, "width must be a whole number of at least 1 or None; got True."),
        ({"scale": np.inf}, "scale must be a number above 0 or 'auto'; got inf."),
        ({"scale": "Auto"}, "scale must be a number above 0 or 'auto'; got 'Auto'."),
        ({"share": 0}, "share must be a number above 0 and at most 1; got 0."),
        ({"centre": "no"}, "centre must be true or false; got 'no'."),
    ],
)
def test_an_error_names_the_parameter_its_constraint_and_the_value(parameters, message):
    with pytest.raises(ValueError, match="must be") as caught:
        Step(**parameters).fit([[1.0, 2.0]])
    assert str(caught.value) == message


def test_a_subclass_inherits_constraints_unless_it_declares_its_own():
    class Child(Step):
        def __init__(self, width=3, scale: float = 1.0):
            super().__init__(width=width, scale=scale)

    assert Child(scale=-1).fit([[1.0]]).n_features_in_ == 1
    with pytest.raises(ValueError, match="width must be"):
        Child(width=0).fit([[1.0]])
