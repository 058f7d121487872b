"""Runs Weka's J48 and R's C50, rpart and partykit on the tests' tables, for tests/reference.

It needs pandas, Java with Weka (Debian's weka), and Rscript with C50, rpart, partykit and jsonlite
(conda-forge's r-c50, r-rpart, r-partykit and r-jsonlite). It does not use gainwood.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from reference.problems import problem
from reference.runs import N_FOLDS, SETTINGS, answers_file, runs

R_PACKAGES = {"c50": "C50", "rpart": "rpart", "ctree": "partykit"}


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def all_rows(table):
    """Return the training rows and then the new ones, whose y is missing."""
    rows = problem(table)
    return pd.concat([rows.X, rows.new_rows]).assign(y=rows.y)


def write_arff(rows, path):
    lines = ["@relation rows"]
    for name, column in rows.items():
        kind = "{" + ",".join(column.cat.categories) + "}" if column.dtype == "category" else "numeric"
        lines.append(f"@attribute {name} {kind}")
    cells = rows.to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*lines, "@data", cells]), encoding="utf-8")


def run_weka(jar, folder):
    """Return Weka's version and its result for each run."""
    java, train, new = ("java", "-cp", jar), folder / "train.arff", folder / "new.arff"
    results = []
    for setting, table in runs("j48"):
        rows = all_rows(table)
        write_arff(rows[rows["y"].notna()], train)
        write_arff(rows[rows["y"].isna()], new)
        flags = SETTINGS["j48"][setting].theirs.split()
        fit = (*java, "weka.classifiers.trees.J48", *flags, "-t", train, "-T", new)
        weights = re.findall(r": \w+ \(([\d.]+)", output(*fit))
        answers = re.findall(r"\S+,\S+", output(*fit, "-p", "0", "-distribution"))
        answers = [[float(share) for share in row.replace("*", "").split(",")] for row in answers]
        results.append({"size": sum(float(weight) > 0 for weight in weights), "answers": answers})
    return f"Weka {output(*java, 'weka.core.Version').split()[0]}", results


def run_r(program, rscript, folder):
    """Return the R package's version and its result for each run."""
    package = R_PACKAGES[program]
    lines = [Path(__file__).with_suffix(".R").read_text(encoding="utf-8"), f"n_folds <- {N_FOLDS}"]
    lines.append(f"suppressMessages(library({package}))")
    lines.append(f"say(paste('{package}', packageVersion('{package}')))")
    for setting, table in runs(program):
        path = folder / f"{table}.csv"
        all_rows(table).to_csv(path, index=False)
        arguments = filter(None, [json.dumps(str(path)), SETTINGS[program][setting].theirs])
        lines.append(f"fit_{program}({', '.join(arguments)})")
    (folder / "fits.R").write_text("\n".join(lines), encoding="utf-8")
    version, *results = map(json.loads, output(rscript, folder / "fits.R").splitlines())
    return version, results


def write_answers(program, version, results):
    """One line a run, so that a diff shows which changed."""
    lines = ",\n".join(
        f'"{setting} {table}": {json.dumps(result, separators=(",", ":"))}'
        for (setting, table), result in zip(runs(program), results, strict=True)
    )
    answers_file(program).write_text(f'{{"program": "{version}", "runs": {{\n{lines}\n}}}}\n', "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SETTINGS, help="record one program")
    parser.add_argument("--weka", default="/usr/share/java/weka.jar", help="default: %(default)s")
    parser.add_argument("--rscript", default="Rscript", help="default: %(default)s")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for program in [options.only] if options.only else SETTINGS:
            if program in R_PACKAGES:
                write_answers(program, *run_r(program, options.rscript, Path(folder)))
            else:
                write_answers(program, *run_weka(options.weka, Path(folder)))


if __name__ == "__main__":
    main()
