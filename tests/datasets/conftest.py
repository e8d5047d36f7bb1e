from tests.io.conftest import write  # noqa: F401
