"""Statistics on plain arrays. They know nothing of runs or of how they will be shown."""

__all__: list[str] = []
