"""The report's tables, as values. `owbench.report.formats` writes them out."""

__all__: list[str] = []
