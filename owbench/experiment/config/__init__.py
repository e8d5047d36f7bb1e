"""A run's config: its keys and defaults, and the components that it describes."""

__all__: list[str] = []
