"""What fit says that it found."""

from pathlib import Path


def test_fit_reports_winnowing_usage_and_early_stopping(run):
    Path("easy.csv").write_text("x,noise,y\n" + "".join(f"{x},{x % 3},{'pq'[x // 20]}\n" for x in range(40)))
    assert run("fit easy.csv -t y --winnow --trials 5").err.splitlines()[-4:] == [
        "note: winnowing dropped 1 of 2 columns: 'noise'",
        "note: boosting stopped early and kept 1 of 5 trials: the last trial made almost no errors",
        "Column usage (share of training rows whose prediction uses it):",
        "  100%  x",
    ]
