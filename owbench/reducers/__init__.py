"""Reducers map each frame to fewer values, and keep a sequence's length and order."""

from owbench.reducers.base import DimensionError, LinearReducer, Reducer

__all__ = ["DimensionError", "LinearReducer", "Reducer"]
