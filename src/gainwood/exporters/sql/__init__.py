"""A model as one SELECT that gives the model's own answers."""

from __future__ import annotations

from collections.abc import Sequence

from gainwood.data.schema import Column, Level
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import shares_rows, trees_of, whole_row_tree
from gainwood.exporters.sql.answers import AnswerWriter
from gainwood.exporters.sql.engines import dialect_named
from gainwood.exporters.sql.inputs import Inputs
from gainwood.exporters.sql.members import add_members
from gainwood.exporters.sql.plain import HEADER, is_one_case, nested_case
from gainwood.exporters.sql.query import PastLimitError, Query, lookup, packed
from gainwood.exporters.sql.reasons import reason_of
from gainwood.exporters.sql.trees import TreeWriter
from gainwood.exporters.sql.walk import add_walk
from gainwood.model.model import Model, require_single_tree
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.tree import Tree

PLAIN_DECIMALS = 10  # of a probability


def to_sql(
    model: Model,
    *,
    dialect: str = "sqlite",
    table: str = "data",
    schema: str | None = None,
    keys: Sequence[str] = (),
    node: bool = False,
    reason: bool = False,
    plain: bool = False,
) -> str:
    """One row for each of the table's: its `keys`, `prediction`, each `p_CLASS`, then `node` and `reason`."""
    if node or (reason and (model.answers.trees or model.answers.is_boosted)):
        require_single_tree(model, "a node number" if node else "a reason in SQL")
    engine = dialect_named(dialect)
    keys = [keys] if isinstance(keys, str) else list(keys)
    n_nodes = sum(len(tree.nodes) for tree in trees_of(model))
    n_sharing = sum(len(tree.nodes) for tree in trees_of(model) if shares_rows(tree))

    def written(walks: bool) -> str:
        return _written(Inputs(model, Query(engine, table, schema), plain), keys, node, reason, walks)

    try:
        if engine.max_nodes is None or n_nodes == len(trees_of(model)) > 0:  # leaves alone take no step
            return written(walks=False)
        try:
            return written(walks=n_nodes > engine.max_nodes or n_sharing > engine.max_sharing_nodes)
        except PastLimitError:
            return written(walks=True)
    except PastLimitError as error:
        raise GainwoodError(
            f"this model is too large, since {error}; fit a smaller one, or export it as Python"
        ) from None


def _written(inputs: Inputs, keys: list[str], node: bool, reason: bool, walks: bool) -> str:
    model = inputs.model
    query = inputs.query
    dialect = inputs.dialect
    kept = [f"key{index}" for index in range(len(keys))]
    labels = list(map(dialect.label, stored_levels(model.target)))
    is_tree = len(trees_of(model)) == 1
    if not walks and (predictor := whole_row_tree(model)):
        answers = _looked_up(inputs, predictor, labels, _add_ends(inputs, predictor.tree, keys, reason))
    else:
        inputs.add(keys)
        if walks:
            cells = map(inputs.cell, inputs.features if reason else ())
            add_walk(inputs, [*kept, *cells], is_tree and (node or reason))
        else:
            add_members(inputs, is_tree and (node or reason))
        choice, answers = AnswerWriter(model, query).add()
        answers = [choice.among(labels), *answers] if choice else answers
    names = ["prediction", *(f"p_{level}" for level in model.target.levels)]
    if node:
        names.append("node")
        answers.append("node")
    if reason:
        names.append("reason")
        answers.append(reason_of(inputs, any(map(shares_rows, trees_of(model)))))
    for name in names:
        dialect.check_distinct([*keys, name])
    items = [
        f"{value} AS {dialect.name(name)}"
        for value, name in zip([*kept, *answers], [*keys, *names], strict=True)
    ]
    source = f"{query.last} ORDER BY row_id" if walks else query.last
    return query.finish(
        "SELECT\n  " + ",\n  ".join(packed(items)) + f"\nFROM {source}",
        walks,
        HEADER if inputs.is_plain else "",
    )


def _add_ends(inputs: Inputs, tree: Tree, keys: list[str], needs_cells: bool) -> list[int]:
    """Add the column `node`, and return the nodes that it can hold."""
    schema = inputs.model.schema
    remark = "the node where a row ends"
    if inputs.is_plain and not needs_cells and is_one_case(tree, schema, inputs.dialect.max_case_depth):
        ends: list[int] = []
        route = nested_case(tree, schema, inputs.plain_cells, 0, ends, "\n  ")
        inputs.query.add("ends", remark, [inputs.key_columns(keys), {"node": route}], inputs.query.table)
        return ends
    inputs.add(keys)
    route, ends = TreeWriter(inputs, tree, "").end_node()
    inputs.query.add("ends", remark, [{"node": route}])
    return ends


def _looked_up(inputs: Inputs, predictor: TreePredictor, labels: list[str], ends: list[int]) -> list[str]:
    """A tree that shares no row has its answers ready at each node."""
    if not labels:
        return [lookup("node", {end: inputs.leaf_number(predictor.tree, end) for end in ends})]
    estimates = predictor.node_estimates[ends]
    if inputs.is_plain:
        estimates = estimates.round(PLAIN_DECIMALS)
    columns = [[labels[label] for label in predictor.node_decisions[ends]]]
    columns += [list(map(inputs.dialect.rate, rates)) for rates in estimates.T]
    return [lookup("node", dict(zip(ends, column, strict=True))) for column in columns]


def stored_levels(column: Column) -> tuple[Level, ...]:
    """The classes as `prediction` holds them. A column has one type, so those of mixed types are text."""
    types = set(map(type, column.levels))
    return column.levels if len(types) == 1 or types == {int, float} else tuple(map(str, column.levels))
