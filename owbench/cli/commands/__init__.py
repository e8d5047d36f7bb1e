"""One module for each command. Each has `main(argv)`, which returns the exit status."""

__all__: list[str] = []
