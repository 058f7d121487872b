"""Pictures of rows other than the training rows, and in other surroundings."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Rectangle

import gainwood
from gainwood import CARTClassifier, CARTRegressor, plot
from gainwood.pictures import histograms
from gainwood.pictures.fonts import families

pytestmark = pytest.mark.slow
PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
X = pd.DataFrame({"x": np.arange(100.0)})
Y = np.where(X["x"] < 50, "p", "q")


def words(figure):
    return " | ".join(text.get_text() for text in figure.axes[0].texts)


def test_every_count_is_of_the_rows_given(monkeypatch):
    monkeypatch.setattr(histograms, "MAX_ROWS", 7)
    shown = words(plot(CARTClassifier().fit(X, Y), data=(X[40:70], ["p"] * 8 + ["q"] * 22)))
    assert sorted(re.findall(r"(\d+) rows", shown)) == ["10", "20", "30", "30"]
    assert "80% of 10 rows" in shown
    assert "of the 30 rows given" in shown


def test_the_training_table_keeps_its_weights():
    rows, y = X[:20] // 10, ["p"] * 2 + ["q"] * 18
    model = CARTClassifier().fit(rows, y, sample_weight=[16] * 2 + [1] * 18)
    assert "10 rows, 80% by weight" in words(plot(model, data=(rows, y)))


@pytest.mark.parametrize(("outlier", "tick"), [(1e9, "≥ 98"), (-1e9, "≤ 0")])
def test_an_outlier_does_not_flatten_a_histogram(outlier, tick):
    far = X.replace(99, outlier)
    y = np.where(far["x"] < 50, "p", "q")
    figure = plot(CARTClassifier().fit(far, y), data=(far, y))
    assert len({patch.get_x() for patch in figure.axes[0].patches if isinstance(patch, Rectangle)}) > 20
    assert tick in words(figure)


def test_an_outlying_target_does_not_flatten_the_dots():
    y = X["x"].replace(99, 1e9)
    figure = plot(CARTRegressor(max_depth=1).fit(X, np.arange(100.0)), data=(X, y))
    assert np.subtract(*np.percentile(figure.axes[0].collections[0].get_offsets().data[:, 1], [75, 25])) > 15


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_chinese_and_japanese_names_are_drawn(suffix, tmp_path, recwarn, caplog):
    if len(families()) == 1:
        pytest.skip("no Chinese or Japanese font is installed")
    model = CARTClassifier().fit(X.rename(columns={"x": "年龄"}), np.where(Y == "p", "良い", "ダメ"))
    plot(model, tmp_path / f"tree.{suffix}")
    gainwood.plot_curve("importances", tmp_path / f"bars.{suffix}", model=model)
    assert [str(each.message) for each in recwarn] == []  # matplotlib warns of each glyph that it lacks
    assert caplog.messages == []


@pytest.mark.parametrize(
    "command",
    [
        ["plot", "--curve", "entropy", "-o"],
        ["working", PENGUINS, "--target", "species", "--node", "0", "--column", "body_mass_g", "--plot"],
    ],
)
def test_commands_draw_in_a_notebooks_shell(command, tmp_path):
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    arguments = [sys.executable, "-m", "gainwood", *command, tmp_path / "out.png"]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning")
@pytest.mark.parametrize("kind", [gainwood.C45Classifier, gainwood.C50Classifier, CARTClassifier])
def test_no_level_of_an_unused_column_is_shown(kind, tmp_path):
    rng = np.random.default_rng(0)
    table = X[20:80].assign(z=rng.random(60), email=[f"user{row % 6}@example.org" for row in range(60)])
    y = np.where(table.index % 18 == 3, "q", Y[20:80])  # a hint of the address, which pruning drops
    estimator = kind(cp=0.2) if kind is CARTClassifier else kind()
    steps = gainwood.working(estimator, table, y)
    assert "@" in str(steps)
    assert "email" not in str(steps.model)
    assert "@example" not in gainwood.report(estimator, table, y, cv=None)
    plot(steps.model, tmp_path / "tree.svg", data=(table, y), row=0)
    gainwood.plot_curve("regions", tmp_path / "regions.svg", model=steps.model, data=(table, y))
    assert not any("@example" in path.read_text() for path in tmp_path.iterdir())
