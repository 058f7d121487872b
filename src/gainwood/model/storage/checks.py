"""Checks on a model that comes from outside. The kernels check no bounds, so these come first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Indices, Records
from gainwood.data.schema import Column, Formula, Schema
from gainwood.errors import GainwoodError
from gainwood.model.compact import CompactTree, in_full
from gainwood.model.ensemble import Ensemble, Voting
from gainwood.model.formulas import CONSTANT, NUMBER, TERM, Formulas
from gainwood.model.predict._walk import Walker
from gainwood.model.roles import Roles
from gainwood.model.rule_set import RULE, RuleSet
from gainwood.model.storage._checks import FaultAt, check_branches, check_numbers, check_tests
from gainwood.model.targets import kind_of
from gainwood.model.text.conditions import quote
from gainwood.model.tree import LEVEL, NODE, SHARE, TEST, HoldsTests, Tree

Positions = NDArray[np.int64]


@contextmanager
def within(place: str, kind: type[GainwoodError] = GainwoodError) -> Iterator[None]:
    """Start the message of any error with where it was found."""
    try:
        yield
    except kind as error:
        raise GainwoodError(f"{place}{error}") from None


def check_model(
    schema: Schema, target: Column, predictor: object, costs: Floats | None, class_weights: Floats | None
) -> None:
    """Raise a GainwoodError unless the parts fit together and are safe to predict with."""
    check_columns(schema, target)
    n_classes = len(target.levels)
    if costs is not None:
        _require(
            n_classes > 0 and _is_array(costs, np.float64, (n_classes, n_classes)),
            "costs must have a row and a column for each class",
        )
        _require(np.isfinite(costs).all() and (costs >= 0).all(), "costs must be finite and not negative")
    if class_weights is not None:
        _require(
            _is_array(class_weights, np.float64, (n_classes,)) and n_classes > 0,
            "there must be a class weight for each class",
        )
        usable = np.isnan(class_weights).all() or (np.isfinite(class_weights) & (class_weights > 0)).all()
        _require(usable, "class weights must be finite and above 0")
    n_levels = np.array([len(column.levels) for column in schema.columns], np.int64)
    with np.errstate(over="ignore", invalid="ignore"):  # a sum that overflows fails its check
        if isinstance(predictor, Ensemble):
            _check_ensemble(predictor, schema, target, n_levels)
        else:
            _check_member(predictor, schema, target, n_levels)


def check_roles(roles: Roles, target: Column) -> None:
    _require("" not in roles.columns, "a special column needs a name")
    _require(roles.weight != target.name, "the target cannot be the weight")
    _require(roles.exposure is None or roles.event is None, "it has both an exposure and an event")
    _require(not (target.has_levels and (roles.exposure or roles.event)), "classes have no exposure or event")
    if roles.event is None:
        _require(
            roles.positive is None or roles.positive in target.positions, "the positive class is no class"
        )


def check_columns(schema: Schema, target: Column) -> None:
    _require(len(schema.columns) > 0, "there are no columns")
    _require(len(set(schema.names)) == len(schema.columns), "two columns have the same name")
    _require(bool(target.levels) == target.has_levels, "the target's classes do not fit its kind")
    for column in (*schema.columns, target):
        name = quote(column.name)
        _require(column.has_levels or not column.levels, f"column {name} is a {column.kind} but has levels")
        _require(len(set(column.levels)) == len(column.levels), f"column {name} has a level twice")
    inputs = schema.inputs
    _require(not inputs.formulas, "columns with a formula must come last")
    _require(target.formula is None, "the target cannot have a formula")
    numbers = {feature for feature, column in enumerate(inputs.columns) if column.kind == "number"}
    for column in schema.columns:
        if column.formula is not None:
            with within(f"the formula of column {quote(column.name)} "):
                _require(column.kind == "number", f"cannot give a {column.kind}")
                _check_component(column.formula, numbers)


def _check_component(formula: Formula, number_columns: set[int]) -> None:
    features = {term.feature for term in formula.terms}
    _require(0 < len(features) == len(formula.terms), "needs terms, each of a different column")
    _require(features <= number_columns, "may read only number columns that have no formula")
    amounts = [formula.intercept, *(term.coefficient for term in formula.terms)]
    _require(np.isfinite(amounts).all(), "needs finite coefficients and a finite intercept")
    _require(all(0 < abs(term.loading) <= 1 for term in formula.terms), "needs loadings from -1 to 1, not 0")


def _check_ensemble(ensemble: Ensemble, schema: Schema, target: Column, n_levels: Positions) -> None:
    _require(ensemble.voting in get_args(Voting), "the ensemble votes in an unknown way")
    kinds = {Tree if isinstance(member, CompactTree) else type(member) for member in ensemble.members}
    if ensemble.voting != "mean":
        _require(kind_of(target).has_classes, "boosted members need classes to vote for")
    else:
        _require(kinds <= {Tree}, "only trees can be averaged")
    _require(len(kinds) == 1, "an ensemble needs members, all of one kind")
    for index, member in enumerate(map(in_full, ensemble.members)):
        with within(f"member {index}: "):
            _check_member(member, schema, target, n_levels)
            _require(getattr(member, "formulas", None) is None, "only a single tree can have formulas")
            _require(getattr(member, "overruled", None) is None, "only a single tree can be overruled")
            _require(getattr(member, "p_values", None) is None, "only a single tree can have p-values")


def _check_member(member: object, schema: Schema, target: Column, n_levels: Positions) -> None:
    if isinstance(member, Tree):
        with within("node ", FaultAt):
            _check_tree(member, schema, target, n_levels)
    elif isinstance(member, RuleSet):
        with within("rule ", FaultAt):
            _check_rule_set(member, n_levels, len(target.levels))
    else:
        raise GainwoodError("expected a tree or a rule set")


def _check_tree(tree: Tree, schema: Schema, target: Column, n_levels: Positions) -> None:
    """The order matters: each check indexes only by what the earlier ones have passed."""
    has_classes = kind_of(target).has_classes
    check_arrays(tree, max(len(target.levels), 1))
    walker = _walker(tree.nodes, tree)
    check_branches(walker, np.zeros(len(tree.nodes), np.int32))
    check_numbers(walker, tree.weights, tree.counts, tree.values, has_classes)
    _require(has_classes or not tree.smoothed, "only class rates can be smoothed")
    owners = _check_tests(walker, tree.nodes, tree.nodes["n_children"], len(tree.tests), n_levels)
    if tree.overruled is not None:
        _require(
            _is_array(tree.overruled, np.int32, (len(tree.nodes),)),
            "the overruled leaves have an unknown layout",
        )
        is_usable = _is_index(tree.overruled, len(target.levels)) & (tree.nodes["n_children"] == 0)
        _require_each(is_usable | (tree.overruled == -1), "only a leaf can be overruled, and by a class")
    if tree.p_values is not None:
        is_usable = (tree.p_values >= 0) & (tree.p_values <= 1) & (tree.nodes["n_children"] > 0)
        _require_each(is_usable | np.isnan(tree.p_values), "only a split can have a p-value, from 0 to 1")
    if tree.formulas is not None:
        _require(not has_classes, "only a tree of numbers can have formulas")
        shares = (tree.nodes["missing"] == SHARE) & (tree.nodes["n_children"] > 0)
        shares[owners[tree.tests["soft_low"] < tree.tests["soft_high"]]] = True
        _require_each(~shares, "a tree with formulas cannot share a row among branches")
        _check_formulas(tree.formulas, schema, len(tree.nodes), n_levels)


def _check_formulas(formulas: Formulas, schema: Schema, n_nodes: int, n_levels: Positions) -> None:
    _require(
        isinstance(formulas, Formulas)
        and _is_array(formulas.terms, TERM, (np.size(formulas.terms),))
        and _is_array(formulas.stand_ins, np.float64, (len(schema.columns),)),
        "the formulas have an unknown layout",
    )
    _require(np.isfinite(formulas.stand_ins).all(), "the formulas' stand-ins must be finite")
    terms = formulas.terms
    nodes = formulas.terms["node"].astype(np.int64)
    steps = np.diff(nodes, prepend=-1)
    constant = terms["feature"] == CONSTANT
    _require((_is_index(nodes, n_nodes) & (steps >= 0)).all(), "the formulas must follow the nodes' order")
    _require_each(constant == (steps > 0), "its formula needs one constant, which comes first", nodes)
    finite = np.isfinite(terms["coefficient"]) & np.isfinite(terms["origin"]) & np.isfinite(terms["gain"])
    _require_each(finite, "the numbers in its formula must be finite", nodes)
    terms = terms[~constant]
    nodes = nodes[~constant]
    _require_each(
        _is_index(terms["feature"], len(schema.columns)), "its formula has an unknown column", nodes
    )
    has_levels = np.array([column.has_levels for column in schema.columns])[terms["feature"]]
    is_declared = _is_index(terms["level"], n_levels[terms["feature"]])
    fits = np.where(has_levels, is_declared, terms["level"] == NUMBER)
    _require_each(fits, "a term of its formula does not suit its column", nodes)


def _check_rule_set(rule_set: RuleSet, n_levels: Positions, n_classes: int) -> None:
    _check_layouts(rule_set, rules=RULE, tests=TEST, levels=LEVEL)
    rules = rule_set.rules
    tests = rule_set.tests
    default = rule_set.default
    rates = rule_set.default_rates
    _require(isinstance(default, int | np.integer) and 0 <= default < n_classes, "the default is not a class")
    _require(
        _is_array(rates, np.float64, (n_classes,)) and _are_rates(rates[None]).all(),
        "the default rates must be class rates that add up to 1",
    )
    _require_each(_is_index(rules["label"], n_classes), "its label is not a class")
    _require_each(_is_index(rules["vote"], 1001), "its vote must be from 0 to 1000")
    for name in ("cover", "correct", "lift", "rows", "correct_rows"):
        _require_each(
            np.isfinite(rules[name]) & (rules[name] >= 0), f"{name} must be finite and not negative"
        )
    if (weights := rule_set.weights) is not None:
        _require(
            _is_array(weights, np.float64, (len(rules), n_classes)), f"every rule needs {n_classes} weights"
        )
        usable = np.isfinite(weights.sum(axis=1)) & (weights >= 0).all(axis=1)
        _require_each(usable, "its weights must be finite and not negative")
    possible = rules["correct_rows"] * (1 - 1e-6) <= rules["rows"]
    _require_each(possible, "it is correct for more rows than it covers")
    _require_each(rules["n_tests"] > 0, "it has no tests")
    met_or_not = np.full(len(rules), 2, np.int32)
    owners = _check_tests(_walker(np.empty(0, NODE), rule_set), rules, met_or_not, len(tests), n_levels)
    _require_each(~(tests["soft_low"] < tests["soft_high"]), "its thresholds cannot be soft", owners)


def _walker(nodes: Records, holder: HoldsTests) -> Walker:
    arrays = (nodes, holder.tests, holder.levels)
    return Walker(*(np.require(array, requirements=["C", "W", "A"]) for array in arrays))


def _check_tests(
    walker: Walker, parts: Records, n_branches: Indices, n_tests: int, n_levels: Positions
) -> Indices:
    """Return the node or rule that each test belongs to."""
    owners = np.full(n_tests, -1, np.int32)
    check_tests(walker, parts["first_test"], parts["n_tests"], n_branches, n_levels, owners)
    _require((owners >= 0).all(), "every test must belong to exactly one node or rule")
    return owners


def _check_layouts(holder: HoldsTests, **layouts: np.dtype[Any]) -> None:
    for name, dtype in layouts.items():
        array = getattr(holder, name)
        _require(_is_array(array, dtype, (np.size(array),)), f"the {name} have an unknown layout")


def check_arrays(tree: Tree, n_outputs: int) -> None:
    _check_layouts(tree, nodes=NODE, tests=TEST, levels=LEVEL)
    _require(len(tree.nodes) > 0, "the tree has no nodes")
    for name in ("weights", "counts", "values"):
        _require(
            _is_array(getattr(tree, name), np.float64, (len(tree.nodes), n_outputs)),
            f"every node needs {n_outputs} {name}",
        )


def _are_rates(values: Floats) -> NDArray[np.bool_]:
    valid: NDArray[np.bool_] = (values >= 0).all(axis=1) & (np.abs(values.sum(axis=1) - 1) < 1e-6)
    return valid


def _is_index(index: NDArray[Any], limit: Any) -> NDArray[np.bool_]:
    valid: NDArray[np.bool_] = (index >= 0) & (index < limit)
    return valid


def _is_array(array: object, dtype: Any, shape: tuple[int, ...]) -> bool:
    return isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == shape


def _require(holds: bool | np.bool_, problem: str) -> None:
    if not holds:
        raise GainwoodError(problem)


def _require_each(holds: NDArray[np.bool_], problem: str, nodes: NDArray[Any] | None = None) -> None:
    """Name the first node or rule at fault. `nodes` gives that of each entry, if the entries are others."""
    if not holds.all():
        first = int(np.argmin(holds))
        raise FaultAt(f"{first if nodes is None else nodes[first]}: {problem}")
