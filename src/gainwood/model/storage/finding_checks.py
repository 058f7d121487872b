"""Checks the findings of a model that is being loaded, so that nothing which reads them need check."""

import math
from typing import Any

import msgspec
import numpy as np

from gainwood.errors import GainwoodError
from gainwood.model.ensemble import Ensemble
from gainwood.model.findings import Findings, SavedFindings, SizeFigures, TrainingRecord
from gainwood.model.rule_set import RuleSet
from gainwood.model.storage.records import as_builtin
from gainwood.model.survival import LifeTable, TimeScale
from gainwood.model.targets import TargetKind
from gainwood.model.tree import Tree


def with_nan_for_null(findings: dict[str, Any]) -> dict[str, Any]:
    """JSON has null for a number that is not finite. Keys that a user has added are left as they are."""
    return {
        key: _nan_for_null(value) if key in SavedFindings.__annotations__ else value
        for key, value in findings.items()
    }


def _nan_for_null(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _nan_for_null(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_nan_for_null(item) for item in value]
    return math.nan if value is None else value


def check_findings(findings: Findings, kind: TargetKind, predictor: Tree | RuleSet | Ensemble) -> None:
    """Raise a GainwoodError unless the findings have their declared types, and fit the model."""
    declared = {key: value for key, value in findings.items() if key in SavedFindings.__annotations__}
    try:
        typed = msgspec.convert(msgspec.to_builtins(declared, enc_hook=as_builtin), SavedFindings)
    except (msgspec.ValidationError, TypeError) as error:
        raise GainwoodError(f"its findings are not valid: {error}") from None
    _check_training(typed.get("training", {}), kind, predictor)
    if kind.roles.event is not None:
        _check_survival(typed.get("training", {}), predictor)
    for test, threshold in typed.get("round_thresholds", ()):
        if isinstance(predictor, Ensemble) or test >= len(predictor.tests) or not math.isfinite(threshold):
            raise GainwoodError("its round thresholds must be numbers, each for one of its tests")
    if "cp_table" in typed:
        _check_cp_table(typed["cp_table"], typed.get("cp_row"))
    if "baseline" in typed:  # format 1 has none, and fewer figures in `tried`
        _check_sizes(typed, kind)


def _check_training(training: TrainingRecord, kind: TargetKind, predictor: Tree | RuleSet | Ensemble) -> None:
    if "answer" in training:
        answer = training["answer"]
        if kind.has_classes:
            if len(answer) != len(kind.column.levels) or not all(0 <= rate < math.inf for rate in answer):
                raise GainwoodError("its training answer must be a rate for each class")
        elif len(answer) != 1:
            raise GainwoodError("its training answer must be one mean")
    n_ends = 0
    if isinstance(predictor, Tree):
        n_ends = len(predictor.nodes)
    elif isinstance(predictor, RuleSet):
        n_ends = len(predictor.rules)
    for name in ("design_effects", "means", "variances", "effective_exposures"):
        if name in training and len(training[name]) != n_ends:
            raise GainwoodError(f"its training {name} must have a number for each node or rule")


def _check_survival(training: TrainingRecord, predictor: Tree | RuleSet | Ensemble) -> None:
    if "time_scale" not in training or "life_table" not in training:
        raise GainwoodError("a survival model needs its time scale and its life table")
    scale = TimeScale.from_record(training["time_scale"])
    if not (
        len(scale.times) == len(scale.hazards) >= 2
        and np.isfinite([*scale.times, *scale.hazards, scale.shortest]).all()
        and scale.times[0] == scale.hazards[0] == 0
        and min(scale.hazards[1], scale.shortest, np.diff(scale.times).min()) > 0
        and np.diff(scale.hazards).min() >= 0
    ):
        raise GainwoodError("its time scale must rise from 0")
    table = LifeTable.from_record(training["life_table"])
    n_nodes = len(predictor.nodes) if isinstance(predictor, Tree) else 1
    if not (
        len(table.nodes) == len(table.times) == len(table.events) == len(table.exits) > 0
        and np.isfinite([table.times, table.exits]).all()
        and (np.diff(table.nodes) >= 0).all()
        and table.nodes[-1] < n_nodes
        and (
            (table.times >= 0) & (table.exits > 0) & (table.events >= 0) & (table.events <= table.exits)
        ).all()
    ):
        raise GainwoodError("its life table must give times, events and exits for its nodes, in order")


def _check_cp_table(table: dict[str, list[float]], kept_row: int | None) -> None:
    needed = ["cp", "nsplit", "rel_error"]
    if "xerror" in table:
        needed.append("xstd")
    for name in needed:
        if name not in table:
            raise GainwoodError(f"its cp table has no column {name}")
    if len({len(column) for column in table.values()}) > 1:
        raise GainwoodError("the columns of its cp table differ in length")
    if not all(0 <= n_splits < 2**31 for n_splits in table["nsplit"]):
        raise GainwoodError("its cp table has an impossible number of splits")
    if kept_row is None or kept_row >= len(table["cp"]):
        raise GainwoodError("its cp table has no row for the tree that was kept")


def _check_sizes(findings: SavedFindings, kind: TargetKind) -> None:
    tried = findings.get("tried", [])
    if "chosen" not in findings or findings["chosen"] >= len(tried):
        raise GainwoodError("its table of sizes has no row for the chosen size")
    measures = kind.size_measures(has_costs=True)
    for figures in [*tried, findings["baseline"]]:
        _require_numbers(figures, ["max_leaves", *measures])
    if "larger" in findings:
        _require_numbers(findings["larger"], ["max_leaves", *measures])
    if "forest" in findings:
        _require_numbers(findings["forest"], ["leaves", *measures])


def _require_numbers(figures: SizeFigures, names: list[str]) -> None:
    errors = [name for name in ("standard_error", "skill_error") if name in figures]
    for name in names + errors:
        if not isinstance(figures.get(name), float):
            raise GainwoodError(f"a row of its table of sizes has no number for {name}")
