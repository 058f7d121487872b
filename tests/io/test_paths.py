"""A path is taken as typed, and an address is refused."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import gainwood
from gainwood.cli import main
from gainwood.errors import GainwoodError

PENGUINS = "penguins.csv -t species -a c50"


@pytest.mark.parametrize("folder", ["s3://bucket", "https://files.invalid"])
def test_an_address_is_refused(run, folder):
    run(f"fit {PENGUINS} -o m.json")
    for command in [
        "fit {}/t.csv -t y",
        f"fit {PENGUINS} -o {{}}/m.json",
        "predict {}/m.json penguins.csv",
        "predict m.json {}/t.parquet",
        "predict m.json penguins.csv -o {}/out.parquet",
        f"evaluate {PENGUINS} --test {{}}/t.csv",
        f"report {PENGUINS} -o {{}}/r.html",
        "show {}/m.json",
    ]:
        error = run(command.format(folder), 1).err
        assert error.startswith(f"error: {folder}/")
        assert "is not read or written" in error
    for function in (gainwood.read_table, gainwood.load, gainwood.load("m.json").save):
        with pytest.raises(GainwoodError, match=f"^{folder}/t: an address"):
            function(f"{folder}/t")


def test_wildcards_are_not_expanded_on_windows(run, monkeypatch):
    Path("t.csv").write_text("x,y\n1,a\n*,b\n")
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["gainwood", "fit", "t.csv", "-t", "y", "--na", "*", "-o", "m.json"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert gainwood.load("m.json").schema.columns[0].na == ("*",)
