"""Choosing hyper-parameters by cross-validation on the training part."""

__all__: list[str] = []
