"""Each run, in gainwood's words and in the reference program's.

After a change here or to the tables, record the answers again with `scripts/record_references.py`.
"""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

SMALL = ("complete", "gaps", "binary")
N_FOLDS = 5  # a row's fold is its position modulo this


@dataclass(frozen=True)
class Setting:
    tables: tuple[str, ...]
    ours: dict = field(default_factory=dict)
    theirs: str = ""  # Weka's flags, or arguments of the program's function in record_references.R


SETTINGS = {
    "j48": {
        "default": Setting((*SMALL, "penguins", "large")),
        "unpruned": Setting((*SMALL, "many_levels"), {"prune": False}, "-U"),
        "no_raising": Setting(SMALL, {"subtree_raising": False}, "-S"),
        "cautious": Setting(SMALL, {"confidence": 0.1, "min_cases": 5}, "-C 0.1 -M 5"),
    },
    "c50": {
        "default": Setting((*SMALL, "penguins", "large")),
        "no_subsets": Setting((*SMALL, "many_levels"), {"group_levels": False}, "subset = FALSE"),
        "no_global_pruning": Setting(SMALL, {"global_pruning": False}, "noGlobalPruning = TRUE"),
        "cautious": Setting(SMALL, {"confidence": 0.1, "min_cases": 5}, "CF = 0.1, minCases = 5"),
        "soft_thresholds": Setting(SMALL, {"soft_thresholds": True}, "fuzzyThreshold = TRUE"),
        "winnowing": Setting((*SMALL, "penguins"), {"winnow": True}, "winnow = TRUE"),
        "rules": Setting((*SMALL, "penguins"), {"rules": True}, "rules = TRUE"),
        "boosting": Setting(SMALL, {"trials": 5}, "trials = 5"),
        "long_boosting": Setting(("binary", "large"), {"trials": 16}, "trials = 16"),  # trims a large table
        "boosted_rules": Setting(SMALL, {"trials": 3, "rules": True}, "trials = 3, rules = TRUE"),
    },
    "rpart": {
        "default": Setting((*SMALL, "number", "complete_number", "penguins")),
        "entropy": Setting(SMALL, {"criterion": "entropy"}, "parms = list(split = 'information')"),
        "high_cp": Setting(("complete", "number"), {"cp": 0.04}, "cp = 0.04"),
        # Not "number": in one of its folds rpart discards a surrogate that we keep (docs/coming-from.md).
        "least_error": Setting((*SMALL, "complete_number"), {"cp_rule": "min"}, "standard_errors = 0"),
        "one_standard_error": Setting((*SMALL, "complete_number"), {"cp_rule": "1se"}, "standard_errors = 1"),
    },
    "ctree": {
        "default": Setting((*SMALL, "number", "complete_number", "penguins", "large")),
        "loose": Setting(
            (*SMALL, "number"),
            {"alpha": 0.5, "min_samples_split": 10, "min_samples_leaf": 3},
            "alpha = 0.5, minsplit = 10, minbucket = 3",
        ),
        "wide_branches": Setting((*SMALL, "number"), {"min_weight_fraction_node": 0.35}, "minprob = 0.35"),
        "shallow": Setting((*SMALL, "number"), {"max_depth": 1}, "maxdepth = 1"),
        "weighted": Setting((*SMALL, "number"), {}, "weighted = TRUE"),
        "ordered": Setting((*SMALL, "number"), {}, "ordered = TRUE"),
    },
}


def runs(program):
    """Return the (setting, table) pairs of a program."""
    return [(name, table) for name, setting in SETTINGS[program].items() for table in setting.tables]


def answers_file(program):
    return Path(__file__).with_name(f"{program}.json")


@cache
def recorded(program):
    """Return the program's results by "setting table"."""
    return json.loads(answers_file(program).read_text(encoding="utf-8"))["runs"]
