from tests.cli.conftest import bench, empty_store, own_registry, real_figures  # noqa: F401
