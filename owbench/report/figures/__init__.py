"""The report's figures, each narrow enough to read on a phone or in one column of a paper."""

__all__: list[str] = []
