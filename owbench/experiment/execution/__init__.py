"""Running one job: fitting its pipeline on each fold, and scoring it."""

__all__: list[str] = []
