"""A model's pickle: the data of its file, as builtins and NumPy arrays, so that it names none of our classes.

Nodes, tests and rules stay whole arrays, since a record for each would make a forest far slower to pickle.
Their fields are read back by name, so the arrays' layouts may change. A large model's trees are packed, as in
its file.
"""

from dataclasses import asdict, fields
from io import BytesIO
from typing import Any, cast

import numpy as np

from gainwood.arrays import Records
from gainwood.data.schema import Column, Formula, Schema, Term
from gainwood.errors import GainwoodError
from gainwood.model.contents import Contents
from gainwood.model.ensemble import Ensemble
from gainwood.model.findings import Findings
from gainwood.model.formulas import TERM, Formulas
from gainwood.model.predict.voting import Structure
from gainwood.model.rule_set import RULE, RuleSet
from gainwood.model.storage.checks import check_model, checked_roles
from gainwood.model.storage.older import class_weights_of, migrate_pickle, migrate_roles
from gainwood.model.storage.packing import pack, sizes_of, trees_to_pack, unpack
from gainwood.model.storage.records import VERSION
from gainwood.model.tree import LEVEL, NODE, TEST, Tree

State = dict[str, Any]

_AS_THEY_ARE = ("learner", "settings", "costs")
_LAYOUTS = {"nodes": NODE, "tests": TEST, "levels": LEVEL, "rules": RULE, "terms": TERM}
_TREE = ("nodes", "tests", "levels", "weights", "counts", "values", "smoothed")
_RULE_SET = ("rules", "tests", "levels", "default", "default_rates", "weights")
_FORMULAS = ("terms", "stand_ins")
_COLUMN_DEFAULTS = {item.name: item.default for item in fields(Column)}


def to_state(model: Contents) -> State:
    return _taken(model, (*_AS_THEY_ARE, "findings", "class_weights")) | {
        "version": VERSION,
        "roles": asdict(model.roles),
        "target": _column_state(model.target),
        "named": model.schema.named,
        "columns": [_column_state(column) for column in model.schema.columns],
        "predictor": _predictor_state(model.predictor, bool(trees_to_pack(model.predictor))),
    }


def from_state(state: State) -> Contents:
    """Rebuild what was pickled, and check it as a file is checked."""
    if "version" not in state:
        state = migrate_pickle(state)
    if state["version"] > VERSION:
        raise GainwoodError(
            f"the model was pickled by a newer gainwood, in version {state['version']}, and this one reads"
            f" up to version {VERSION}; upgrade gainwood"
        )
    schema, target = Schema(tuple(map(_column, state["columns"])), state["named"]), _column(state["target"])
    predictor = _predictor(state["predictor"], max(len(target.levels), 1), state["version"])
    factors = class_weights_of(state["settings"], target) if state["version"] == 1 else state["class_weights"]
    check_model(schema, target, predictor, state["costs"], factors)
    if "roles" in state:
        roles, findings = checked_roles(state["roles"], target), state["findings"]
    else:
        roles, findings = migrate_roles(state["settings"], state["findings"], target)
    return Contents(
        schema=schema,
        target=target,
        predictor=predictor,
        class_weights=factors,
        roles=roles,
        findings=cast(Findings, findings),
        **_read(state, _AS_THEY_ARE),
    )


def _column_state(column: Column) -> State:
    """As in the file, a field at its default is left out."""
    state = {
        name: value for name, usual in _COLUMN_DEFAULTS.items() if (value := getattr(column, name)) != usual
    }
    if formula := column.formula:
        state["formula"] = {"terms": list(map(tuple, formula.terms)), "intercept": formula.intercept}
    return state


def _column(state: State) -> Column:
    if formula := state.get("formula"):
        terms = tuple(Term(*term) for term in formula["terms"])
        state = state | {"formula": Formula(terms, formula["intercept"])}
    return Column(**state)


def _predictor_state(structure: Structure, packed: bool) -> State:
    if isinstance(structure, Ensemble):
        members = [_predictor_state(member, packed) for member in structure.members]
        return {"type": "ensemble", "voting": structure.voting, "members": members}
    if isinstance(structure, RuleSet):
        return {"type": "rules"} | _taken(structure, _RULE_SET)
    if packed:
        sizes, smoothed = sizes_of(structure), structure.smoothed
        return {"type": "packed_tree", "sizes": sizes, "smoothed": smoothed, "arrays": pack(structure)}
    formulas = structure.formulas and _taken(structure.formulas, _FORMULAS)
    return {"type": "tree", "formulas": formulas} | _taken(
        structure, _TREE + ("overruled",) * (structure.overruled is not None)
    )


def _predictor(state: State, n_outputs: int, version: int) -> Any:
    if state["type"] == "ensemble":
        return Ensemble(
            tuple(_predictor(member, n_outputs, version) for member in state["members"]), state["voting"]
        )
    if state["type"] == "rules":
        return RuleSet(**_read(state, _RULE_SET))
    if state["type"] == "packed_tree":
        return unpack(BytesIO(state["arrays"]), state["sizes"], n_outputs, state["smoothed"], version)
    formulas = state["formulas"] and Formulas(**_read(state["formulas"], _FORMULAS))
    return Tree(**_read(state, _TREE), formulas=formulas, overruled=state.get("overruled"))


def _taken(holder: object, names: tuple[str, ...]) -> State:
    return {name: getattr(holder, name) for name in names}


def _read(state: State, names: tuple[str, ...]) -> State:
    return {
        name: _in_layout(state[name], _LAYOUTS[name]) if name in _LAYOUTS else state[name] for name in names
    }


def _in_layout(records: Records, layout: np.dtype[Any]) -> Records:
    """An array that lacks a field is left for `check_model` to refuse."""
    names = list(layout.names or ())
    if records.dtype == layout or not set(names) <= set(records.dtype.names or ()):
        return records
    return records[names].astype(layout)
