"""What a run leaves on disk: its result, artifacts, saved model and cached stages."""

__all__: list[str] = []
