"""Files to recordings. `reading` shows the whole path, one step to a module."""

__all__: list[str] = []
