"""Fills in what a file or a pickle of an older format did not record."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.schema import Column
from gainwood.model.roles import Roles
from gainwood.model.targets import kind_of


def migrate_pickle(state: dict[str, Any]) -> dict[str, Any]:
    """Turn the state of a Model that gainwood 0.1.0 pickled into the plain data of `pickling.to_state`.

    That state holds objects, of which only the pickled attributes are read here. Their classes may change,
    but unpickling must still find each under its old name:

        gainwood.data.schema: Schema, Column, Formula, Term (a named tuple)
        gainwood.model: model.Model, tree.Tree, formulas.Formulas, rule_set.RuleSet, ensemble.Ensemble
        gainwood.estimators: the estimators in auto, c50, cart, classifiers, forest and optimal
        gainwood.distributed.estimators: DaskCARTClassifier, DaskCARTRegressor
    """
    schema = vars(state["schema"])
    return {name: state[name] for name in ("learner", "settings", "findings", "costs")} | {
        "version": 1,
        "target": _plain_column(vars(state["target"])),
        "named": schema["named"],
        "columns": [_plain_column(vars(column)) for column in schema["columns"]],
        "predictor": _plain_predictor(vars(state["predictor"])),
    }


def _plain_column(old: dict[str, Any]) -> dict[str, Any]:
    column = {name: old[name] for name in ("name", "kind", "levels")}
    return column | {"formula": vars(old["formula"])} if old["formula"] else column


def _plain_predictor(old: dict[str, Any]) -> dict[str, Any]:
    if "members" in old:
        return old | {
            "type": "ensemble",
            "members": [_plain_predictor(vars(each)) for each in old["members"]],
        }
    if "rules" in old:
        return old | {"type": "rules", "weights": None}
    return old | {"type": "tree", "formulas": old["formulas"] and vars(old["formulas"])}


def migrate_roles(
    settings: Mapping[str, Any], findings: dict[str, Any], target: Column
) -> tuple[Roles, dict[str, Any]]:
    """Return the roles of a model of format 1 or 2, and its findings without them. It names no column."""
    stated = settings.get("weights_are")
    roles = Roles(weights_are=stated) if stated in ("counts", "relative") else Roles()
    training = findings.get("training")
    if not isinstance(training, dict) or "positive" not in training:
        return roles, findings
    training = dict(training)
    position = training.pop("positive")
    if type(position) is int and 0 <= position < len(target.levels):
        roles = replace(roles, positive=target.levels[position])
    return roles, findings | {"training": training}


def class_weights_of(settings: Mapping[str, Any], target: Column) -> Floats | None:
    """The class weights that the settings imply. NaN where they do not say, as with "balanced"."""
    given = settings.get("class_weight")
    if (
        not given or not kind_of(target).has_classes or settings.get("bootstrap")
    ):  # a bag draws by them instead
        return None
    names = [str(level) for level in target.levels]
    if isinstance(given, Mapping) and set(given) <= set(names):
        factors = [given.get(name) or 1 for name in names]
        if all(isinstance(factor, int | float) and 0 < factor < 1e300 for factor in factors):
            return np.array(factors, np.float64)
    return np.full(len(names), np.nan)
