"""A model as one SELECT that gives the model's own answers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from gainwood.exporters.flow import Side, choices_at, whole_row_tree
from gainwood.exporters.sql_dialect import dialect_named
from gainwood.exporters.sql_query import Query, case, lookup, select
from gainwood.exporters.sql_walk import walking_query
from gainwood.model.model import Model, single_tree
from gainwood.model.predictor import TreePredictor
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import STOP, Tree

SMALL = 64  # nodes; such a tree spells out every path, and the engine may fold its stages together
MOST_TESTS = 200  # in a CASE; PostgreSQL has dropped its connection on one of 800


def to_sql(
    model: Model,
    *,
    dialect: str = "sqlite",
    table: str = "data",
    keys: Sequence[str] = (),
    reason: bool = False,
) -> str:
    """One row for each of the table's: its `keys`, `prediction`, each `p_CLASS` and perhaps `reason`."""
    if reason and not isinstance(model.predictor, RuleSet):
        single_tree(model, "a reason in SQL")
    query = Query(model, dialect_named(dialect), table, [keys] if isinstance(keys, str) else list(keys))
    predictor = whole_row_tree(model)
    if predictor is None or len(predictor.tree.tests) > MOST_TESTS:
        return walking_query(query, reason)
    return _case_query(query, predictor, reason)


def _case_query(query: Query, predictor: TreePredictor, reason: bool) -> str:
    """One flat CASE finds the node where a row ends, and others look up its answers."""
    tree = predictor.tree
    large = len(tree.nodes) > SMALL
    cells = query.add_cells(numbered=False, once=large)
    *arms, (_, last) = _arms(query, tree)
    routed = query.add("ends", select(["*", f"{case(arms, last)} AS node"], cells), once=large)
    ends = sorted({last, *(node for _, node in arms)})
    if query.classes:
        labels = query.dialect.levels(query.model.target)
        columns = [[labels[label] for label in predictor.node_decisions[ends]]]
        columns += [list(map(query.dialect.rate, rates)) for rates in predictor.node_estimates[ends].T]
    else:
        columns = [[query.leaf_number(tree, node) for node in ends]]
    answers = [lookup("node", zip(ends, column, strict=True)) for column in columns]
    if reason:
        answers.append(query.with_gaps(lookup("node", query.path_reasons(tree, ends).items())))
    return query.finish(answers, routed)


def _arms(query: Query, tree: Tree) -> Iterator[tuple[str, int]]:
    """Each place where a row can end, with what it must meet given that it met no earlier arm.

    A node's last branch needs no condition. With the largest last, no arm has more than log2(nodes).
    """
    sizes = [1] * len(tree.nodes)
    for node, parent in reversed(list(enumerate(tree.parents.tolist()))[1:]):
        sizes[parent] += sizes[node]
    waiting: list[tuple[int, bool, tuple[str, ...]]] = [(0, False, ())]
    while waiting:
        node, stops, path = waiting.pop()
        children = tree.children(node)
        if stops or not children:
            yield " AND ".join(path), node
            continue
        choices, missing = choices_at(tree, node, query.model.schema), int(tree.nodes["missing"][node])
        order = sorted({missing, *(side.goes for side in choices)}, key=lambda goes: (goes == STOP, goes))
        if len(sizes) > SMALL:
            order.sort(key=lambda goes: 0 if goes == STOP else sizes[children[goes]])
        for goes in reversed(order):
            implied = goes == order[-1] and len(sizes) > SMALL
            met = path if implied else (*path, _takes(query, choices, missing, goes))
            waiting.append((node if goes == STOP else children[goes], goes == STOP, met))


def _takes(query: Query, choices: list[Side], missing: int, goes: int) -> str:
    """The condition for a row at a node to go one way."""
    if len({side.feature for side in choices}) == 1:
        feature = choices[0].feature
        listed = sum(len(side.levels) for side in choices)
        if listed == len(query.columns[feature].levels) and (listed or len(choices) <= 2):
            ways = [_meets(query, side) for side in choices if side.goes == goes]
            ways += [f"{query.cell(feature)} IS NULL"] if goes == missing else []
            return f"({' OR '.join(ways)})" if ways[1:] else ways[0]
    arms = "".join(f" WHEN {_meets(query, side)} THEN {side.goes}" for side in choices)
    return f"CASE{arms} ELSE {missing} END = {goes}" if arms else "TRUE"


def _meets(query: Query, side: Side) -> str:
    cell = query.cell(side.feature)
    if side.levels:
        levels = [query.levels(side.feature)[level] for level in side.levels]
        return f"{cell} IN ({', '.join(levels)})" if levels[1:] else f"{cell} = {levels[0]}"
    if side.threshold == math.inf:
        return f"{cell} IS NOT NULL"
    return f"{cell} {'>' if side.above else '<='} {query.dialect.double(side.threshold)}"
