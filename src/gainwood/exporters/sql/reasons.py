"""Each row's reason, as a text that the query looks up."""

import math
from collections.abc import Iterable

from gainwood.exporters.sql.inputs import Inputs
from gainwood.exporters.sql.query import case, lookup
from gainwood.model.text.conditions import Condition, all_of, cell_condition, rule_conditions, walk
from gainwood.model.tree import STOP, Tree


def reason_of(inputs: Inputs, is_shared: bool) -> str:
    """The path to the row's node, or its class's narrowest rule, and then the row's missing values."""
    model = inputs.model
    text = inputs.dialect.text
    answers = model.answers
    schema = model.schema

    def as_text(conditions: Iterable[Condition]) -> str:
        return inputs.dialect.long_text(all_of([each.text() for each in conditions]) or "always")

    if answers.rule_sets:
        (rule_set,) = answers.rule_sets
        rules = {
            rule: as_text(rule_conditions(rule_set, schema, rule)) for rule in range(len(rule_set.rules))
        }
        narrowest = case(((k, f"n{k}") for k in range(len(model.target.levels))), subject="label")
        inputs.query.add("narrowest", "", [{"narrowest": narrowest}])
        parts = [lookup("narrowest", rules | {-1: text("no rule applies")})]
    else:
        tree = answers.trees[0].tree
        paths = {node: list(path.values()) for node, _, path in walk(tree, schema)}
        paths[0] = []
        reasons = {node: as_text(path) for node, path in paths.items() if _may_end(tree, node)}
        parts = []
        if is_shared:
            parts.append(case([("top_share < 1", text("shared, most of all to "))], "''"))
        parts.append(lookup("node", reasons))
    for feature in inputs.features:
        note = text(f"; {cell_condition(schema, feature, math.nan)}")
        parts.append(case([(f"{inputs.cell(feature)} IS NULL", note)], "''"))
    return inputs.dialect.concatenated(*parts)


def _may_end(tree: Tree, node: int) -> bool:
    first = tree.nodes["first_test"][node]
    n_tests = tree.nodes["n_tests"][node]
    tests = range(first, first + n_tests)
    routes = (
        route for test in tests for route in (tree.tests["unlisted"][test], *tree.level_map(test)["branch"])
    )
    return not n_tests or tree.nodes["missing"][node] == STOP or STOP in routes
