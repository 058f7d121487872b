"""Record what R's rpart and survival answer on the tests' rate and survival tables.

It needs Rscript on the path, with rpart, survival and jsonlite, and writes tests/reference/events.json.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from reference.event_runs import RUNS, TIMES, rows_of  # noqa: E402

PROGRAM = """
library(rpart); library(survival)
given <- commandArgs(TRUE)
rows <- read.csv(given[1], stringsAsFactors = TRUE); new <- read.csv(given[2], stringsAsFactors = TRUE)
rows$died <- rows$died == "True"
is_rate <- given[3] == "poisson"
rows$y <- if (is_rate) cbind(rows$years, rows$claims) else Surv(rows$months, rows$died)
tree <- rpart(y ~ age + load + zone, rows, weight, method = given[3],
              parms = list(shrink = as.numeric(given[4])), cp = 0.005, xval = rows$fold + 1)
answers <- list(predict = unname(predict(tree, new)), nsplit = unname(tree$cptable[, "nsplit"]),
                rel_error = unname(tree$cptable[, "rel error"]), xerror = unname(tree$cptable[, "xerror"]),
                xstd = unname(tree$cptable[, "xstd"]))
if (!is_rate) {
  hazards <- predict(tree, rows)
  answers$concordance <- concordance(rows$y ~ hazards, reverse = TRUE)$concordance
  curve <- survfit(rows$y[hazards == hazards[1]] ~ 1)
  answers$survival <- summary(curve, times = as.numeric(given[-(1:4)]), extend = TRUE)$surv
}
cat(jsonlite::toJSON(answers, digits = 10, auto_unbox = TRUE))
"""


def answers(run: str, folder: Path) -> object:
    method, _, _, shrink = RUNS[run]
    X, outcomes, new_rows = rows_of(run)
    X.join(outcomes).to_csv(folder / "rows.csv", index=False)
    new_rows.to_csv(folder / "new.csv", index=False)
    (folder / "fit.R").write_text(PROGRAM)
    command = ["Rscript", "fit.R", "rows.csv", "new.csv", method, *map(str, (shrink, *TIMES))]
    return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"{json.dumps(run)}: {json.dumps(answers(run, Path(folder)))}" for run in RUNS]
    (TESTS / "reference" / "events.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
