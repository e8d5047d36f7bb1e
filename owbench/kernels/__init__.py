"""Compiled loops on plain arrays. They know nothing of estimators, and none of them is public."""

__all__: list[str] = []
