"""Readers by format. Each returns a `Reading`; `dispatch` finds the files and `files` chooses the reader."""

__all__: list[str] = []
