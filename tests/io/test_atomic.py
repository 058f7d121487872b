"""A file is written whole or not at all."""

import os

import pytest

from gainwood.errors import GainwoodError
from gainwood.io.atomic import write_atomically


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "full"), GainwoodError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    write_atomically(tmp_path / "out", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomically(tmp_path / "out", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o600, True)
