"""Turns a model into its record, and back. The file and the pickle both hold that record."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any, Literal, cast

import numpy as np
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from gainwood.arrays import Floats, Records
from gainwood.data.schema import Column, Formula, Level, Schema, Term
from gainwood.errors import GainwoodError
from gainwood.model.compact import CompactTree, at_rest, in_full
from gainwood.model.contents import Contents
from gainwood.model.ensemble import Ensemble
from gainwood.model.findings import Findings
from gainwood.model.formulas import CONSTANT, NUMBER, TERM, Formulas, number_features
from gainwood.model.predict.voting import Structure
from gainwood.model.roles import Roles
from gainwood.model.rule_set import RULE, RuleSet
from gainwood.model.storage.checks import check_arrays, check_columns, check_model, check_roles, within
from gainwood.model.storage.finding_checks import check_findings
from gainwood.model.storage.older import migrate
from gainwood.model.storage.packing import sizes_of
from gainwood.model.storage.records import (
    FORMAT,
    VERSION,
    ColumnRecord,
    ComponentRecord,
    ComponentTermRecord,
    EnsembleRecord,
    FormulaRecord,
    LevelsRecord,
    MemberRecord,
    ModelRecord,
    NodeRecord,
    PackedTreeRecord,
    PredictorRecord,
    Real,
    RolesRecord,
    Route,
    RuleRecord,
    RuleSetRecord,
    TermRecord,
    ThresholdRecord,
    TreeRecord,
)
from gainwood.model.targets import kind_of
from gainwood.model.text.conditions import quote
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, SHARE, STOP, TEST, HoldsTests, Tree

_ROUTE_CODES: dict[Route, int] = {"share": SHARE, "stop": STOP, "as_missing": AS_MISSING}
_ROUTE_NAMES = {code: name for name, code in _ROUTE_CODES.items()}


TreeSource = Callable[[PackedTreeRecord, int], Tree]  # gives the next tree, from its record and its outputs


def to_record(model: Contents, trees_follow: bool) -> ModelRecord:
    """With `trees_follow`, the record has only the sizes of the trees, and the caller stores their arrays."""
    class_weights: list[float | Literal["nan"]] | UnsetType = UNSET
    if model.class_weights is not None:
        class_weights = ["nan" if math.isnan(factor) else factor for factor in model.class_weights.tolist()]
    return ModelRecord(
        format=FORMAT,
        version=VERSION,
        learner=model.learner,
        settings=model.settings,
        findings=dict(model.findings),
        roles=RolesRecord(**_field_values(model.roles)),
        target=_column_to_record(model.target, model.schema),
        costs=None if model.costs is None else model.costs.tolist(),
        class_weights=class_weights,
        named=model.schema.named,
        columns=[_column_to_record(column, model.schema) for column in model.schema.columns],
        predictor=_predictor_to_record(model, trees_follow),
    )


def from_record(record: ModelRecord, next_tree: TreeSource) -> Contents:
    """The model that a record describes, checked and up to date."""
    features = {column.name: feature for feature, column in enumerate(record.columns)}
    schema = Schema(tuple(_column_from_record(column, features) for column in record.columns), record.named)
    target = _column_from_record(record.target, features)
    check_columns(schema, target)
    if len({len(row) for row in record.costs or ()}) > 1:
        raise GainwoodError("the rows of costs differ in length")
    class_weights = None
    if record.class_weights is not UNSET:
        class_weights = np.array([float(factor) for factor in record.class_weights])
    model = Contents(
        schema=schema,
        target=target,
        predictor=_predictor_from_record(record.predictor, schema, target, next_tree),
        learner=record.learner,
        settings=record.settings,
        findings=cast(Findings, record.findings),
        roles=Roles() if record.roles is UNSET else Roles(**asdict(record.roles)),
        costs=None if record.costs is None else np.array(record.costs, np.float64),
        class_weights=class_weights,
    )
    return checked_contents(model, record.version)


def checked_contents(model: Contents, version: int) -> Contents:
    """The last step of all loading: refuse a damaged model, and migrate one of an older format."""
    check_model(model.schema, model.target, model.predictor, model.costs, model.class_weights)
    check_roles(model.roles, model.target)
    check_findings(model.findings, kind_of(model.target, model.roles), model.predictor)
    return migrate(model, version) if version < 3 else model


def _field_values(instance: Any) -> dict[str, Any]:
    """Unlike `dataclasses.asdict`, this copies nothing."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _column_to_record(column: Column, schema: Schema) -> ColumnRecord:
    values = _field_values(column)
    if column.formula is not None:
        terms = (
            ComponentTermRecord(schema.columns[term.feature].name, term.coefficient, term.loading)
            for term in column.formula.terms
        )
        values["formula"] = ComponentRecord(tuple(terms), column.formula.intercept)
    return ColumnRecord(**values)


def _column_from_record(record: ColumnRecord, features: dict[str, int]) -> Column:
    values = asdict(record)
    if record.formula is not None:
        terms = (  # check_columns refuses the position -1
            Term(features.get(term.column, -1), term.coefficient, term.loading)
            for term in record.formula.terms
        )
        values["formula"] = Formula(tuple(terms), record.formula.intercept)
    return Column(**values)


def _predictor_to_record(model: Contents, trees_follow: bool) -> PredictorRecord:
    def member_record(member: Tree | CompactTree | RuleSet) -> MemberRecord:
        if isinstance(member, RuleSet):
            return _rule_set_to_record(member, model.schema, model.target)
        if trees_follow:
            return PackedTreeRecord(isinstance(member, Tree) and bool(member.smoothed), *sizes_of(member))
        return _tree_to_record(in_full(member), model.schema, model.target)

    predictor = model.predictor
    if isinstance(predictor, Ensemble):
        return EnsembleRecord(predictor.voting, [member_record(member) for member in predictor.members])
    return member_record(predictor)


def _predictor_from_record(
    record: PredictorRecord, schema: Schema, target: Column, next_tree: TreeSource
) -> Structure:
    features = {name: feature for feature, name in enumerate(schema.names)}

    def read_member(member: MemberRecord) -> Tree | RuleSet:
        if isinstance(member, PackedTreeRecord):
            return next_tree(member, max(len(target.levels), 1))
        if isinstance(member, TreeRecord):
            return _tree_from_record(member, _Reader(schema, features), target)
        return _rule_set_from_record(member, _Reader(schema, features), target)

    if not isinstance(record, EnsembleRecord):
        return read_member(record)
    members: list[Any] = []
    for index, member in enumerate(record.members):
        with within(f"member {index}: "):
            read = read_member(member)
            # Refused at once, since formulas take memory for every column.
            if getattr(read, "formulas", None):
                raise GainwoodError("only a single tree can have formulas")
            if record.voting == "mean" and isinstance(read, Tree):
                check_arrays(read, max(len(target.levels), 1))
                members.append(at_rest(read))
            else:
                members.append(read)
    return Ensemble(tuple(members), record.voting)


def _rule_set_to_record(rule_set: RuleSet, schema: Schema, target: Column) -> RuleSetRecord:
    tests = [_test_to_record(rule_set, schema, test) for test in _as_dicts(rule_set.tests)]
    rules = []
    for index, rule in enumerate(_as_dicts(rule_set.rules)):
        rule["weights"] = None if rule_set.weights is None else rule_set.weights[index].tolist()
        first = rule.pop("first_test")
        n_tests = rule.pop("n_tests")
        label = rule.pop("label")
        rules.append(
            RuleRecord(label=target.levels[label], tests=tuple(tests[first : first + n_tests]), **rule)
        )
    return RuleSetRecord(target.levels[rule_set.default], rule_set.default_rates.tolist(), rules)


def _class_position(label: Level, target: Column) -> int:
    if label not in target.positions:
        raise GainwoodError(f"there is no class {quote(label)}")
    return target.positions[label]


def _rule_set_from_record(record: RuleSetRecord, reader: _Reader, target: Column) -> RuleSet:
    rules = []
    for index, rule in enumerate(record.rules):
        with within(f"rule {index}: "):
            rules.append(
                asdict(rule) | reader.add_tests(rule.tests) | {"label": _class_position(rule.label, target)}
            )
    weights = [rule.weights for rule in record.rules if rule.weights is not None]
    if any(len(each) != len(target.levels) for each in weights):
        raise GainwoodError(f"every rule needs {len(target.levels)} weights")
    return RuleSet(
        rules=_as_array(rules, RULE),
        tests=_as_array(reader.tests, TEST),
        levels=np.array(reader.levels, LEVEL),
        default=_class_position(record.default, target),
        default_rates=np.array(record.default_rates, np.float64),
        weights=np.array(weights, np.float64) if weights else None,
    )


def _tree_to_record(tree: Tree, schema: Schema, target: Column) -> TreeRecord:
    tests = [_test_to_record(tree, schema, test) for test in _as_dicts(tree.tests)]
    amounts = zip(tree.counts.tolist(), tree.values.tolist(), tree.weights.tolist(), strict=True)
    nodes = [
        NodeRecord(
            id=index,
            children=tuple(tree.children(index)),
            tests=tuple(tests[node["first_test"] : node["first_test"] + node["n_tests"]]),
            missing=_route(node["missing"]) if node["n_children"] else None,
            saw_missing=bool(node["saw_missing"]),
            counts=counts,
            values=values,
            weights=weights,
            weight=node["weight"],
            impurity=node["impurity"],
            formula=_formula_to_record(tree.formulas.of(index), schema) if tree.formulas else None,
            overruled=None
            if tree.overruled is None or tree.overruled[index] < 0
            else target.levels[tree.overruled[index]],
            p_value=tree.p_value(index),
        )
        for index, (node, (counts, values, weights)) in enumerate(
            zip(_as_dicts(tree.nodes), amounts, strict=True)
        )
    ]
    stand_ins: dict[str, float] | UnsetType = UNSET
    if tree.formulas:
        names = schema.names
        values = tree.formulas.stand_ins.tolist()
        stand_ins = {names[feature]: values[feature] for feature in number_features(tree.formulas.terms)}
    return TreeRecord(bool(tree.smoothed), nodes, stand_ins)


def _formula_to_record(terms: Records, schema: Schema) -> FormulaRecord | None:
    if not len(terms):
        return None
    records = []
    for _, feature, position, coefficient, origin, gain in terms[1:].tolist():
        column = schema.columns[feature]
        level = None if position == NUMBER else column.levels[position]
        records.append(
            TermRecord(column=column.name, level=level, coefficient=coefficient, origin=origin, gain=gain)
        )
    return FormulaRecord(float(terms["coefficient"][0]), tuple(records))


def _tree_from_record(record: TreeRecord, reader: _Reader, target: Column) -> Tree:
    n_outputs = max(len(target.levels), 1)
    labels = [node.overruled for node in record.nodes]
    overruled = np.array(
        [-1 if label is None else _class_position(label, target) for label in labels], np.int32
    )
    p_values = np.array([np.nan if node.p_value is None else node.p_value for node in record.nodes])
    for index, node in enumerate(record.nodes):
        with within(f"node {index}: "):
            reader.add_node(node, n_outputs)

    def matrix(name: str) -> Floats:
        return np.array([getattr(node, name) for node in record.nodes], np.float64).reshape(-1, n_outputs)

    return Tree(
        nodes=_as_array(reader.nodes, NODE),
        tests=_as_array(reader.tests, TEST),
        levels=np.array(reader.levels, LEVEL),
        weights=matrix("weights"),
        counts=matrix("counts"),
        values=matrix("values"),
        smoothed=record.smoothed,
        formulas=reader.formulas(record.stand_ins or {}),
        overruled=overruled if (overruled >= 0).any() else None,
        p_values=None if np.isnan(p_values).all() else p_values,
    )


def _test_to_record(tree: HoldsTests, schema: Schema, test: dict[str, Any]) -> ThresholdRecord | LevelsRecord:
    column = schema.columns[test["feature"]]
    shared = {"column": column.name, "gain": test["gain"], "agreement": test["agreement"]}
    if test["n_levels"]:
        listed = tree.levels[test["first_level"] : test["first_level"] + test["n_levels"]].tolist()
        levels = [(column.levels[level], _route(branch)) for level, branch in listed]
        return LevelsRecord(levels=levels, unlisted=_route(test["unlisted"]), **shared)
    return ThresholdRecord(
        threshold=_real(test["threshold"]),
        below=_real(test["below"]),
        above=_real(test["above"]),
        low_branch=test["low_branch"],
        soft=(test["soft_low"], test["soft_high"]) if test["soft_low"] < test["soft_high"] else None,
        **shared,
    )


class _Reader:
    """Collects the rows of a tree's or a rule set's arrays, turning names back into positions."""

    def __init__(self, schema: Schema, features: dict[str, int]) -> None:
        self.columns = schema.columns
        self.features = features
        self.nodes: list[dict[str, float]] = []
        self.tests: list[dict[str, float]] = []
        self.levels: list[tuple[int, int]] = []
        self.terms: list[tuple[int, int, int, float, float, float]] = []

    def add_node(self, node: NodeRecord, n_outputs: int) -> None:
        first_child = node.children[0] if node.children else 0
        if node.id != len(self.nodes):
            raise GainwoodError(f"its id is {node.id}, but nodes must be numbered in order")
        if node.children != tuple(range(first_child, first_child + len(node.children))):
            raise GainwoodError("its children must be consecutive")
        if node.children and node.missing is None:
            raise GainwoodError("it does not say where missing values go")
        if not len(node.counts) == len(node.values) == len(node.weights) == n_outputs:
            raise GainwoodError(f"its counts, values and weights must each have {n_outputs} numbers")
        if node.formula is not None:
            self._add_formula(node.id, node.formula)
        self.nodes.append(
            {
                "first_child": first_child,
                "n_children": len(node.children),
                **self.add_tests(node.tests),
                "missing": STOP if node.missing is None else _code(node.missing),
                "saw_missing": node.saw_missing,
                "weight": node.weight,
                "impurity": node.impurity,
            }
        )

    def add_tests(self, tests: tuple[ThresholdRecord | LevelsRecord, ...]) -> dict[str, int]:
        """Return the fields by which their node or rule finds them."""
        place = {"first_test": len(self.tests), "n_tests": len(tests)}
        for test in tests:
            if test.column not in self.features:
                raise GainwoodError(f"it tests {quote(test.column)}, which is not among the columns")
            own = self._level_fields(test) if isinstance(test, LevelsRecord) else _threshold_fields(test)
            shared = {"feature": self.features[test.column], "gain": test.gain, "agreement": test.agreement}
            self.tests.append(own | shared)
        return place

    def formulas(self, stand_ins: dict[str, float]) -> Formulas | None:
        terms = np.array(self.terms, TERM)
        if set(stand_ins) != {self.columns[feature].name for feature in number_features(terms)}:
            raise GainwoodError("there must be a stand-in for each number column in a formula, and no other")
        if not self.terms:
            return None
        return Formulas(terms, np.array([stand_ins.get(name, 0) for name in self.features], np.float64))

    def _add_formula(self, node: int, formula: FormulaRecord) -> None:
        self.terms.append((node, CONSTANT, NUMBER, formula.constant, 0, 0))
        for term in formula.terms:
            if term.column not in self.features:
                raise GainwoodError(f"its formula uses {quote(term.column)}, which is not among the columns")
            level = NUMBER if term.level is None else self._position(term.column, term.level)
            self.terms.append(
                (node, self.features[term.column], level, term.coefficient, term.origin, term.gain)
            )

    def _position(self, column: str, level: Level) -> int:
        positions = self.columns[self.features[column]].positions
        if level not in positions:
            raise GainwoodError(f"column {quote(column)} has no level {quote(level)}")
        return positions[level]

    def _level_fields(self, test: LevelsRecord) -> dict[str, float]:
        first = len(self.levels)
        self.levels += sorted(
            (self._position(test.column, level), _code(route)) for level, route in test.levels
        )
        return {"first_level": first, "n_levels": len(test.levels), "unlisted": _code(test.unlisted)}


def _threshold_fields(test: ThresholdRecord) -> dict[str, float]:
    threshold = float(test.threshold)
    soft_low, soft_high = test.soft or (threshold, threshold)
    return {
        "low_branch": test.low_branch,
        "threshold": threshold,
        "below": float(test.below),
        "above": float(test.above),
        "soft_low": soft_low,
        "soft_high": soft_high,
    }


def _as_dicts(array: np.ndarray[Any, Any]) -> list[dict[str, Any]]:
    return [dict(zip(array.dtype.names or (), row, strict=True)) for row in array.tolist()]


def _as_array(rows: list[dict[str, float]], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """Fields that a row does not give are 0."""
    names = dtype.names or ()
    return np.array([tuple([row.get(name, 0) for name in names]) for row in rows], dtype)


def _real(number: float) -> Real:
    if math.isfinite(number):
        return number
    return "nan" if math.isnan(number) else "inf" if number > 0 else "-inf"


def _route(code: int) -> Route:
    return _ROUTE_NAMES.get(code, code)


def _code(route: Route) -> int:
    return _ROUTE_CODES[route] if isinstance(route, str) else route
