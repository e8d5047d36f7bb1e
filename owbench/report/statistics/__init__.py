"""Statistics on plain arrays, independent of runs and of how they are shown."""

__all__: list[str] = []
