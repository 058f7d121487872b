"""The progress bar."""

import sys

from gainwood.cli.output import console


def test_long_work_shows_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(console, "SECONDS_BEFORE_BAR", 0)
    monkeypatch.setenv("TERM", "xterm")
    with console.progress_bar("Fitting") as progress:
        progress(0.5)
    assert "50%" in capsys.readouterr().err
