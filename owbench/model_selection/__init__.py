"""Every split and fold, and the rule for which sequences stay together in them."""

from owbench.model_selection.grouping import hold_out_units
from owbench.model_selection.resamples import Resample
from owbench.model_selection.splits import (
    Auto,
    ByGroup,
    FewShot,
    Given,
    GroupKFold,
    HoldOut,
    KFold,
    LeaveOneGroupOut,
    make_folds,
)

__all__ = [
    "Auto",
    "ByGroup",
    "FewShot",
    "Given",
    "GroupKFold",
    "HoldOut",
    "KFold",
    "LeaveOneGroupOut",
    "Resample",
    "hold_out_units",
    "make_folds",
]
