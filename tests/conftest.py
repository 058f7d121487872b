"""Settings shared by all the tests."""

import shlex
import shutil
import warnings
from pathlib import Path

import pytest
from tables import data_of

from gainwood._compiled import COMPILED
from gainwood.cli import main
from gainwood.engine.columns.presort import Presort
from gainwood.learners import ID3

pytest.register_assert_rewrite("naive")

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with the example tables, and gives what it printed."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


def pytest_report_header():
    return f"gainwood's engine: {'compiled' if COMPILED else 'not compiled'}"


@pytest.fixture(scope="session", autouse=True)
def _first_fit():
    """Uncompiled, the first fit of a process warns. Make it here, so that no test depends on its place."""
    with warnings.catch_warnings(action="ignore"):
        data_of([[0, 1]], [0], [0, 1]).fit(ID3())


@pytest.fixture
def sorts(monkeypatch):
    """Gains an item each time a table's columns are sorted."""
    made, original = [], Presort.__init__
    monkeypatch.setattr(Presort, "__init__", lambda *given: made.append(original(*given)))
    return made
