import pytest

from gainwood.errors import command_wording
from gainwood.io.files import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with command_wording():
            return read_table(path, **options)

    return read


@pytest.fixture
def pair(tmp_path):
    def pair(names, data):
        (tmp_path / "t.names").write_text(names)
        (tmp_path / "t.data").write_text(data)
        return tmp_path / "t.data"

    return pair
