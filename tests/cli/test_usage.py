"""Help, one-line errors and a quick start."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from command_inputs import FIT

from gainwood.cli import COMMANDS
from gainwood.cli.command import COMMON_FLAGS


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fit absent.csv -t y", ["absent.csv", "No such file"]),
        ("fit penguins.csv -t speces", ["penguins.csv", "'speces'", "'species'"]),
        ("fit penguins.csv -t bill_depth_mm -a c45", ["c45", "'bill_depth_mm'", "--task classification"]),
        ("fit penguins.csv -t bill_depth_mm --balanced", ["--balanced", "--task classification"]),
        ("fit penguins.csv -t year -a cart --criterion poisson", ["'year'", "--task regression"]),
        (f"{FIT} --task regression", ["weather.csv", "'play'"]),
        (f"{FIT} --task ranking", ["ranking", "regression"]),
        (f"{FIT} -a c50 --cp 0.1", ["--cp", "cart"]),
        (f"{FIT} --preset weka", ["weka", "rpart"]),
        (f"{FIT} -a cart --no-prune --cp 0.1", ["--no-prune", "--cp"]),
        (f"{FIT} -a cart --increasing windy --decreasing windy", ["'windy'", "both"]),
        ("show m.json --cp-table", ["m.json", "no table of sizes"]),
        (f"{FIT} --ignore wind", ["weather.csv", "'windy'"]),
        (f"{FIT} --ignore play", ["'play'", "ignored"]),
        (f"{FIT} --weight windy --categorical nothing", ["'nothing'"]),
        (f"{FIT} --weight outlook", ["'outlook'", "numbers"]),
        (f"{FIT} --first-split nothing", ["nothing"]),
        (f"{FIT} --confidence 7", ["confidence"]),
        (f"{FIT} -a id4", ["id4", "c45"]),
        (f"{FIT} -a id3 --no-prune", ["id3", "--no-prune"]),
        (f"{FIT} --cost maybe=5", ["'maybe'", "'yes'"]),
        (f"{FIT} -a c50 --no-prune", ["c50", "--no-prune", "c45, cart"]),
        (f"{FIT} -a c45 --rules", ["--rules", "c50"]),
        (f"{FIT} --trials 0", ["trials"]),
        ("fit penguins.csv -t bill_depth_mm --trials 5", ["--trials", "--task classification"]),
        (f"{FIT} --cost yes", ["CLASS=COST"]),
        (f"{FIT} -o weather.csv", ["replace an input"]),
        (f"{FIT} -o absent/m.json", ["no folder"]),
        ("predict m.json weather.csv", ["weather.csv", "'size'"]),
        ("predict m.json text.csv", ["text.csv", "'size'", "line 3", "'big'"]),
        ("predict m.json text.csv -o m.json", ["replace an input"]),
        ("show weather.csv", ["weather.csv"]),
        ("show absent.json", ["absent.json"]),
    ],
)
def test_a_mistake_gives_one_line(run, command, words):
    Path("sizes.csv").write_text("size,y\n1,p\n2,q\n")
    Path("text.csv").write_text("size\n1\nbig\n")
    run("fit sizes.csv -t y -a id3 -o m.json")
    printed = run(command, status=1)
    (line,) = printed.err.splitlines()
    assert printed.out == ""
    assert [word for word in words if word not in line] == []


@pytest.mark.parametrize(
    ("command", "word"), [("fit --bogus", "--bogus"), ("fit x.csv", "--target"), ("fitt", "fitt")]
)
def test_bad_usage_gives_one_line(run, command, word):
    (line,) = run(command, status=2).err.splitlines()
    assert word in line


def test_help_lists_the_commands_and_gives_an_example(run):
    assert "predict" in run("", status=2).out
    assert "Example" in run("fit --help").out


@pytest.mark.parametrize("command", COMMANDS)
def test_the_short_help_fits_on_a_screen(run, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    brief = run(f"{command} -h").out
    assert len(brief.splitlines()) <= 50
    assert "Example: " in brief
    assert brief.endswith(f"gainwood {command} --help\n")
    assert run(command, status=2).out == brief


def test_the_short_help_has_the_usual_options_and_the_long_one_all(run):
    def flags(command):
        return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(command).out, re.M))

    assert {"--target", "--output", "--max-leaves", "--algorithm"} < flags("fit -h") < flags("fit --help")
    assert len(flags("fit --help")) > 70
    assert set().union(*(flags(f"{command} -h") for command in COMMANDS)) >= COMMON_FLAGS


@pytest.mark.parametrize(("command", "title"), [("", "Exit status"), ("fit", "The default algorithm")])
def test_the_sections_of_a_docstring_follow_the_options(run, command, title):
    top, rest = run(f"{command} --help").out.split("\nOptions:\n")
    assert title not in top
    assert f"\n{title}:\n" in rest
    assert "---" not in rest


@pytest.mark.parametrize(
    "command", [FIT, f"{FIT} -a cart", f"{FIT} --rules --trials 3", "predict m.json weather.parquet --proba"]
)
def test_commands_load_no_heavy_library(run, command):
    run(f"{FIT} -o m.json")
    pd.read_csv("weather.csv").to_parquet("weather.parquet")
    arguments = [sys.executable, "-X", "importtime", "-m", "gainwood", *command.split()]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "pyarrow" in loaded
    assert not loaded & {"sklearn", "scipy", "pandas", "matplotlib"}
