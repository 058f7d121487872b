"""Reads the pickles of formats 1 and 2, and fills in what their files and pickles did not record."""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any, cast

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.schema import Column, Formula, Schema, Term
from gainwood.model.contents import Contents
from gainwood.model.end_statistics import may_not_answer_means, path_totals
from gainwood.model.ensemble import Ensemble
from gainwood.model.findings import Findings
from gainwood.model.formulas import TERM, Formulas
from gainwood.model.roles import Roles
from gainwood.model.rule_set import RULE, RuleSet
from gainwood.model.storage.packing import in_layout, tree_from_arrays, unpack
from gainwood.model.targets import kind_of
from gainwood.model.tree import LEVEL, TEST, Tree

State = dict[str, Any]


def from_older_pickle(state: State) -> Contents:
    """The model in a pickle of format 1 or 2. It still needs `checked_contents`."""
    if "version" not in state:
        state = _as_format_2(state)
    target = _column(state["target"])
    return Contents(
        schema=Schema(tuple(map(_column, state["columns"])), state["named"]),
        target=target,
        predictor=_predictor(state["predictor"], max(len(target.levels), 1)),
        learner=state["learner"],
        settings=state["settings"],
        findings=state["findings"],
        costs=state["costs"],
        class_weights=state.get("class_weights"),
    )


def _column(state: State) -> Column:
    if formula := state.get("formula"):
        terms = tuple(Term(*term) for term in formula["terms"])
        state = state | {"formula": Formula(terms, formula["intercept"])}
    return Column(**state)


def _predictor(state: State, n_outputs: int) -> Any:
    if state["type"] == "ensemble":
        return Ensemble(tuple(_predictor(member, n_outputs) for member in state["members"]), state["voting"])
    if state["type"] == "rules":
        return RuleSet(
            rules=in_layout(state["rules"], RULE),
            tests=in_layout(state["tests"], TEST),
            levels=in_layout(state["levels"], LEVEL),
            default=state["default"],
            default_rates=state["default_rates"],
            weights=state["weights"],
        )
    if state["type"] == "packed_tree":
        return unpack(BytesIO(state["arrays"]), state["sizes"], n_outputs, state["smoothed"], version=2)
    formulas = None
    if stored := state["formulas"]:
        formulas = Formulas(in_layout(stored["terms"], TERM), stored["stand_ins"])
    tree = tree_from_arrays(state, state["smoothed"])
    return replace(tree, formulas=formulas, overruled=state.get("overruled"))


def _as_format_2(state: State) -> State:
    """Turn the state of a Model that gainwood 0.1.0 pickled into the plain data of format 2.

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
        "target": _column_state(state["target"].__dict__),
        "named": schema["named"],
        "columns": [_column_state(vars(column)) for column in schema["columns"]],
        "predictor": _predictor_state(state["predictor"].__dict__),
    }


def _column_state(old: State) -> State:
    column = {name: old[name] for name in ("name", "kind", "levels")}
    return column | {"formula": vars(old["formula"])} if old["formula"] else column


def _predictor_state(old: State) -> State:
    if "members" in old:
        return old | {
            "type": "ensemble",
            "members": [_predictor_state(vars(each)) for each in old["members"]],
        }
    if "rules" in old:
        return old | {"type": "rules", "weights": None}
    formulas = vars(old["formulas"]) if old["formulas"] else None
    return old | {"type": "tree", "formulas": formulas}


def migrate(model: Contents, version: int) -> Contents:
    """Bring a model of format 1 or 2 up to date. Its trees and findings must have passed their checks."""
    findings = dict(model.findings)
    training = dict(model.training_record)

    # These formats name no special column, and keep the position of the positive class in the findings.
    roles = Roles()
    if model.settings.get("weights_are") in ("counts", "relative"):
        roles = replace(roles, weights_are=model.settings["weights_are"])
    position = training.pop("positive", None)
    if type(position) is int and 0 <= position < len(model.target.levels):
        roles = replace(roles, positive=model.target.levels[position])

    if (means := _unshrunk_means(model, findings.get("shrinkage"))) is not None:
        training["means"] = means.tolist()
    if training or "training" in findings:
        findings["training"] = training

    class_weights = model.class_weights
    if version == 1 and class_weights is None:
        class_weights = _class_weights(model.settings, model.target)
    return replace(model, roles=roles, findings=cast(Findings, findings), class_weights=class_weights)


def _unshrunk_means(model: Contents, shrinkage: object) -> Floats | None:
    """The mean of each leaf's rows in a small regression tree, which held only shrunk means; NaN elsewhere.

    A split of n rows moved the mean by n / (n + shrinkage) of the true step.
    """
    tree = model.predictor
    if type(shrinkage) is not float or not isinstance(tree, Tree):
        return None
    if kind_of(model.target).has_classes or may_not_answer_means(model.settings):
        return None
    values = tree.values[:, 0]
    parents = tree.parents[1:]
    with np.errstate(all="ignore"):  # below a node without weight, the mean is not known
        steps = (values[1:] - values[parents]) * (1 + shrinkage / tree.nodes["weight"][parents])
    means = path_totals(tree, np.append(values[0], steps))
    return np.where(tree.nodes["n_children"] == 0, means, np.nan)


def _class_weights(settings: Mapping[str, Any], target: Column) -> Floats | None:
    """The class weights that the settings imply. NaN where they do not say, as with "balanced"."""
    given = settings.get("class_weight")
    if not given or not kind_of(target).has_classes:
        return None
    if settings.get("bootstrap"):  # the rows were drawn by the class weights instead
        return None
    names = [str(level) for level in target.levels]
    if isinstance(given, Mapping) and set(given) <= set(names):
        factors = [given.get(name) or 1 for name in names]
        if all(isinstance(factor, int | float) and 0 < factor < 1e300 for factor in factors):
            return np.array(factors, np.float64)
    return np.full(len(names), np.nan)
