"""Times conditional inference trees beside R's partykit, on `magic` and `adult`.

    python benchmarks/ctree.py FOLDER

The folder holds NAME.csv.gz and an index.json that gives each table's "target" and "categorical" columns.
It needs Rscript with partykit (conda-forge's r-partykit). Each figure is the least CPU time of some fits on
one thread, from a data frame in memory. partykit refuses a column of over 30 levels, so it is not given
`native_country`.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

from gainwood import CTreeClassifier

# The table, the columns left out, and whether partykit can fit it.
CASES = [("magic", [], True), ("adult", ["native_country"], True), ("adult", [], False)]
R_FITS = """
suppressMessages(library(partykit))
given <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(given[1], na.strings = "")
for (name in c("y", given[-(1:2)])) rows[[name]] <- factor(rows[[name]])
seconds <- Inf
for (turn in seq_len(as.integer(given[2]))) {
  used <- system.time(model <- ctree(y ~ ., rows, control = ctree_control(majority = TRUE)))
  seconds <- min(seconds, used[["user.self"]] + used[["sys.self"]])
}
cat(seconds, width(model))
"""


def read(folder: Path, name: str) -> pd.DataFrame:
    """Return the table, with its target called y."""
    about = json.loads((folder / "index.json").read_text())[name]
    rows = pd.read_csv(folder / f"{name}.csv.gz")
    rows = rows.astype(dict.fromkeys([*about["categorical"], about["target"]], "category"))
    return rows.rename(columns={about["target"]: "y"})


def time_ours(rows: pd.DataFrame, repeats: int) -> tuple[float, int]:
    """Return the seconds and the leaves."""
    X = rows.drop(columns="y")
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        tree = CTreeClassifier().fit(X, rows["y"])
        seconds.append(time.process_time() - start)
    return min(seconds), tree.get_n_leaves()


def time_partykit(rows: pd.DataFrame, repeats: int, rscript: str) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "fits.R")
        table = Path(folder, "rows.csv")
        script.write_text(R_FITS)
        rows.to_csv(table, index=False)
        command = [rscript, script, table, str(repeats), *rows.select_dtypes("category")]
        seconds, leaves = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), int(leaves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rscript", default="Rscript", help="default: %(default)s")
    parser.add_argument(
        "--repeats", type=int, default=3, help="of partykit's fits; ours get five times as many"
    )
    options = parser.parse_args()
    print("| Table | Gainwood, s | Leaves | partykit, s | Leaves | Times as fast |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, left_out, partykit_can_fit in CASES:
        rows = read(options.folder, name).drop(columns=left_out)
        seconds, leaves = time_ours(rows, 5 * options.repeats)
        theirs = "refused | |"
        if partykit_can_fit:
            their_seconds, their_leaves = time_partykit(rows, options.repeats, options.rscript)
            theirs = f"{their_seconds:.2f} | {their_leaves} | {their_seconds / seconds:.0f}"
        print(f"| {' without '.join([name, *left_out])} | {seconds:.3f} | {leaves} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
