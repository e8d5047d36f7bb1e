"""Tables, statistics and a page from stored runs. Its interface is the command `owbench report`."""

# Nothing is imported here: every sweep's closing table reads `published`, and must not load Matplotlib.
__all__: list[str] = []
