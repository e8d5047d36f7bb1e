import pytest


@pytest.fixture
def write(tmp_path):
    """A function that writes text or bytes to a file under tmp_path, and returns its path."""

    def write_file(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
