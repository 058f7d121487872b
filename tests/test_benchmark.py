"""The benchmark runs on a folder of tables, and sets each copy of gainwood beside the right peer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import gainwood

ROOT = Path(__file__).parents[1]

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")]


@pytest.fixture
def folder(tmp_path):
    penguins = pd.read_csv(ROOT / "examples" / "penguins.csv").dropna()
    texts = set(penguins.select_dtypes(exclude="number"))
    tables = {"kinds": ("classification", "species"), "masses": ("regression", "body_mass_g")}
    index = {}
    for name, (task, target) in tables.items():
        penguins.to_csv(tmp_path / f"{name}.csv.gz", index=False)
        index[name] = {"task": task, "target": target, "categorical": sorted(texts - {target})}
    (tmp_path / "index.json").write_text(json.dumps(index))
    return tmp_path


def benchmark(*arguments):
    command = [sys.executable, ROOT / "benchmarks" / "run.py", *arguments, "--threads=1", "--repeats=1"]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8")
    lines = finished.stdout.splitlines()
    return finished, [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]


def test_each_table_has_a_ratio_and_the_group_has_their_geometric_mean(folder):
    finished, rows = benchmark("real-tree", "real-c45", "--tables", folder)
    assert finished.returncode == 0, finished.stderr
    ours = [float(row[3]) for row in rows if row[2] == "gainwood"][:2]
    theirs = [row for row in rows if row[2] == "scikit-learn"]
    ratios = [float(row[3]) / seconds for row, seconds in zip(theirs, ours, strict=True)]
    (summary,) = [row for row in rows if row[1] == "scikit-learn"]
    over, _, under = summary[4].removesuffix("×").partition("/")
    assert float(over) / float(under or 1) == pytest.approx((ratios[0] * ratios[1]) ** 0.5, rel=0.02)
    assert "older: skipped, as it needs --against" in finished.stdout


def test_the_default_tree_stands_beside_a_whole_forest(folder):
    finished, rows = benchmark("real-default", "--tables", folder, "--rows=300")
    assert finished.returncode == 0, finished.stderr
    leaves = [
        (row[2], int(row[5].split()[0].replace(",", ""))) for row in rows if "leaves" in "".join(row[5:6])
    ]
    assert [(name, count > 500) for name, count in leaves] == [
        ("gainwood", False),
        ("scikit-learn", True),
    ] * 2


def test_the_older_peer_is_the_other_checkout(folder):
    package = shutil.copytree(Path(gainwood.__file__).parent, folder / "src" / "gainwood")
    with (package / "__init__.py").open("a") as file:
        file.write("\n__getattr__('C45Classifier').get_n_leaves = lambda self: 777\n")
    finished, rows = benchmark("real-c45", "--tables", folder, "--against", package.parent)
    assert finished.returncode == 0, finished.stderr
    sizes = {row[2]: row[5] for row in rows}
    assert sizes["older"] == "777 leaves" != sizes["gainwood"]
