"""From the jobs' configs to the closing table: planning, launching and searching."""

__all__: list[str] = []
