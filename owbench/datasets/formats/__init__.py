"""Readers by format. Each returns `Recordings`; `dispatch` chooses among them."""

__all__: list[str] = []
