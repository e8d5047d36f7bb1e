"""The report's figures, each sized for a paper's page."""

__all__: list[str] = []
