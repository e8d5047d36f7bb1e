from tests.cli.conftest import bench, empty_store, own_registry  # noqa: F401
