"""Compares the test error of linear leaves with that of Weka's M5P.

    python benchmarks/linear_leaves.py FOLDER

The folder holds tables as NAME.csv and NAME.schema.json. A schema has "task", "target" and "columns", each
with a "name", a "type" and, if it is categorical, "levels". Every fourth row is held out, and the first 300
of those are the test. Weka needs Java.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from gainwood.data import Column, Schema, Table, Target
from gainwood.learners import CART

MAX_TEST_ROWS = 300
GAPS = ("", "?")


def read(path: Path, schema: dict) -> tuple[list[Column], np.ndarray]:
    """Return the columns and their values, with the target last."""
    described = sorted(schema["columns"], key=lambda column: column["name"] == schema["target"])
    columns = [
        Column(item["name"], "category" if "levels" in item else "number", tuple(item.get("levels", ())))
        for item in described
    ]

    def cell(text: str, column: Column) -> float:
        if text in column.positions:
            return column.positions[text]
        return np.nan if text in GAPS else float(text)

    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = [[cell(row[column.name], column) for column in columns] for row in csv.DictReader(file)]
    return columns, np.array(rows, np.float64)


def write_arff(path: Path, columns: list[Column], rows: np.ndarray) -> None:
    """Columns and levels go by their positions, so nothing needs quoting."""
    lines = ["@relation table"]
    for index, column in enumerate(columns):
        levels = ",".join(map(str, range(len(column.levels))))
        lines.append(f"@attribute c{index} " + (f"{{{levels}}}" if levels else "numeric"))
    lines.append("@data")
    lines += [",".join("?" if np.isnan(cell) else f"{cell:.17g}" for cell in row) for row in rows]
    path.write_text("\n".join(lines) + "\n")


def m5p_predictions(columns: list[Column], train: np.ndarray, test: np.ndarray, jar: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "train.arff"), Path(folder, "test.arff")
        write_arff(paths[0], columns, train)
        write_arff(paths[1], columns, test)
        command = ["java", "-cp", jar, "weka.classifiers.trees.M5P", "-t", paths[0], "-T", paths[1]]
        output = subprocess.run([*command, "-p", "0"], capture_output=True, text=True, check=True).stdout
    lines = [line.split() for line in output.splitlines()]  # number, actual, predicted, error
    return np.array([float(words[2]) for words in lines if words and words[0].isdigit()])


def compare(columns: list[Column], rows: np.ndarray, jar: str) -> tuple[int, float, float]:
    """Return our number of leaves, our RMSE and M5P's."""
    held_out = np.arange(len(rows)) % 4 == 3
    known = ~np.isnan(rows[:, -1])
    train, test = rows[~held_out & known], rows[held_out & known][:MAX_TEST_ROWS]
    schema = Schema(tuple(columns[:-1]))
    model = CART(leaf="linear").fit(Table(schema, train[:, :-1]), Target(columns[-1], train[:, -1]))
    predictions = model.predict(Table(schema, test[:, :-1])), m5p_predictions(columns, train, test, jar)
    ours, theirs = (float(np.sqrt(np.mean((each - test[:, -1]) ** 2))) for each in predictions)
    return model.n_leaves, ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--weka", default="/usr/share/java/weka.jar", help="the path of weka.jar")
    options = parser.parse_args()
    ratios = []
    print(f"{'table':<16}{'leaves':>7}{'gainwood':>11}{'M5P':>11}{'ratio':>8}")
    for path in sorted(options.folder.glob("*.schema.json")):
        name, schema = path.name.removesuffix(".schema.json"), json.loads(path.read_bytes())
        if schema["task"] == "regression":
            leaves, ours, theirs = compare(*read(path.with_name(f"{name}.csv"), schema), options.weka)
            ratios.append(ours / theirs)
            print(f"{name:<16}{leaves:>7}{ours:>11.4g}{theirs:>11.4g}{ratios[-1]:>8.3f}")
    if not ratios:
        parser.error(f"{options.folder} has no regression tables")
    print(f"{'mean ratio':<45}{np.mean(ratios):>8.3f}")


if __name__ == "__main__":
    main()
