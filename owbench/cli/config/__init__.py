"""From a command line and the user's YAML files to each job's config, through Hydra."""

__all__: list[str] = []
