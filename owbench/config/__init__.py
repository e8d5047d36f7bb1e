"""From a command line, a dictionary and YAML files to each job's `Config`."""

__all__: list[str] = []
