import pytest

from steersum.documents.loading import load


@pytest.fixture
def load_bytes(tmp_path):
    """A function that writes `data` to a file called `name`, and loads it."""

    def write_and_load(name, data, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return load(tmp_path / name, **options)

    return write_and_load
