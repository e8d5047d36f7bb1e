"""A table as CSV, Markdown or LaTeX, and the report as a page. Users' text stays text in each."""

__all__: list[str] = []
