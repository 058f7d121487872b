"""The members' columns of a model past an engine's limits, by a recursive walk over a table of steps.

The query grows in line with the model, while its depth and its number of columns stay the same.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from gainwood.exporters.flow import Flow, Step, flow_of, trees_of
from gainwood.exporters.sql.inputs import Inputs
from gainwood.exporters.sql.members import blended_names, is_plain_mean, prefixes
from gainwood.exporters.sql.query import case, lookup, one_each


def add_walk(inputs: Inputs, kept: Sequence[str], wants_node: bool) -> None:
    """`kept` are the columns that each row must still have afterwards, beside its `row_id`."""
    model = inputs.model
    flow = flow_of(inputs.model)
    formulas = any(tree.formulas for tree in trees_of(model))
    carried = list(dict.fromkeys([*kept, *map(inputs.cell, inputs.features if formulas else ())]))
    trail = _add_trail(inputs, flow, carried)
    ends, sums = _rule_tallies(inputs, flow) if model.answers.rule_sets else _tree_blends(inputs, flow)
    source = f"{trail} AS w JOIN {ends} AS e ON e.end_state = w.state"
    if wants_node:
        rank = "ROW_NUMBER() OVER (PARTITION BY row_id ORDER BY share DESC, place)"
        source = f"(SELECT w.*, e.*, {rank} AS standing FROM {source}) AS ranked"
        sums |= {"node": "MIN(CASE standing WHEN 1 THEN place END)", "top_share": "MAX(share)"}
    groups = ["row_id", *kept]
    lines = one_each({name: name for name in groups} | sums)
    inputs.query.add(
        "blends", "the sums over the places where a row ends", lines, f"{source} GROUP BY {', '.join(groups)}"
    )


def _add_values(
    inputs: Inputs, stage: str, remark: str, columns: list[str], rows: Iterable[Iterable[object]]
) -> str:
    lines = [", ".join(map(str, row)) for row in rows]
    around, operator = inputs.dialect.values
    return inputs.query.add_written(stage, remark, columns, around.format(operator.join(lines)))


def _add_trail(inputs: Inputs, flow: Flow, kept: list[str]) -> str:
    """Every state that each row reaches, with its share there."""
    query = inputs.query
    double = inputs.dialect.double
    tested = sorted({step.feature for step in flow.steps})
    codes = {f"c{feature}": _code(inputs, feature) for feature in tested}
    rows = query.add("codes", "a level is its position", one_each({"row_id": "ROW_NUMBER() OVER ()"} | codes))
    starts = _add_values(inputs, "starts", "", ["state"], ([state] for state in flow.starts))
    soft = any(step.slope for step in flow.steps)
    columns = ["state", "feature", "gap", "low", "high", "target", "part", "smallest"]
    if soft:
        columns += ["slope", "origin", "width", "flat_to"]
    remark = "a row in a state whose cell is from low to high, or a gap, goes on to the target"
    steps = _add_values(
        inputs, "steps", remark, columns, (_step_row(inputs, step, soft) for step in flow.steps)
    )
    value = case(((feature, f"w.c{feature}") for feature in tested), subject="s.feature")
    ramp = case([(f"{value} > s.flat_to", f"s.slope * ({value} - s.origin) / s.width")], 0)
    share = f"w.share * (s.part + {ramp})" if soft else "w.share * s.part"
    carried = "".join(f", {name}" for name in (*codes, *kept))
    body = (
        f"SELECT row_id, state, {double(1)}{carried} FROM {rows} CROSS JOIN {starts}\nUNION ALL\n"
        f"SELECT row_id, s.target, {share}{carried}\n"
        f"FROM {query.name('walk')} AS w JOIN {steps} AS s ON s.state = w.state\n"
        f"WHERE COALESCE({value} BETWEEN s.low AND s.high, s.gap = 1) AND {share} >= s.smallest"
    )
    return query.add_written("walk", "", ["row_id", "state", "share", *codes, *kept], body)


def _code(inputs: Inputs, feature: int) -> str:
    cell = inputs.cell(feature)
    double = inputs.dialect.double
    if not inputs.columns[feature].has_levels:
        return cell
    return case(
        ((level, double(position)) for position, level in enumerate(inputs.levels(feature))), subject=cell
    )


def _step_row(inputs: Inputs, step: Step, soft: bool) -> list[object]:
    double = inputs.dialect.double
    rate = inputs.dialect.rate
    low, high = (1, 0) if step.is_missing else (step.low, step.high)  # no known cell is in an empty range
    row: list[object] = [
        step.state,
        step.feature,
        int(step.is_missing),
        double(low),
        double(high),
        step.target,
    ]
    row += [rate(step.part), rate(step.min_share)]
    if soft:
        # The very foot of a ramp counts as flat, since PostgreSQL refuses a product that underflows.
        flat_to = step.origin + step.width * 1e-30 if step.slope else math.inf
        row += map(double, (step.slope, step.origin, step.width, flat_to))
    return row


def _tree_blends(inputs: Inputs, flow: Flow) -> tuple[str, dict[str, str]]:
    model = inputs.model
    trees = trees_of(inputs.model)
    names = max(map(blended_names, trees), key=len)
    payloads = [member.payload for member in model.answers.trees]
    rows = []
    for end in flow.ends:
        amounts = payloads[end.member][end.place].tolist()
        if len(amounts) < len(names):  # another tree is smoothed, and this one is not
            amounts.append(0)
        rows.append([*end, *map(inputs.dialect.rate, amounts)])
    ends = _add_values(
        inputs, "ends", "", ["end_state", "voter", "place", *(f"own_{name}" for name in names)], rows
    )
    if trees[0].formulas:
        formula = lookup("place", {end.place: inputs.leaf_number(trees[0], end.place) for end in flow.ends})
        return ends, {"r0": f"SUM({formula})"}
    if is_plain_mean(model):
        return ends, {name: f"SUM(share * own_{name}) / {len(trees)}" for name in names}
    return ends, {
        prefix + name: f"SUM(CASE voter WHEN {member} THEN share * own_{name} ELSE 0 END)"
        for member, prefix in enumerate(prefixes(model))
        for name in names
    }


def _rule_tallies(inputs: Inputs, flow: Flow) -> tuple[str, dict[str, str]]:
    """The rules' states are in the order of their cover, so a class's least is its narrowest rule's."""
    rule_sets = inputs.model.answers.rule_sets
    span = 1 + max(len(each.rules) for each in rule_sets)
    rows = []
    for state, member, rule in flow.ends:
        rules = rule_sets[member].rules
        label, vote = (rules["label"][rule], rules["vote"][rule]) if rule >= 0 else (-1, 0)
        rows.append([state, member, label, vote, state * span + rule])
    ends = _add_values(inputs, "ends", "", ["end_state", "voter", "class", "vote", "code"], rows)
    sums = {}
    for member, prefix in enumerate(prefixes(inputs.model)):
        sums[f"{prefix}matches"] = f"SUM(CASE voter WHEN {member} THEN 1 ELSE 0 END) - 1"
        for k in range(len(inputs.model.target.levels)):
            is_own = f"voter = {member} AND class = {k}"
            sums[f"{prefix}v{k}"] = f"SUM(CASE WHEN {is_own} THEN vote ELSE 0 END)"
            sums[f"{prefix}n{k}"] = f"COALESCE(MIN(CASE WHEN {is_own} THEN code END) % {span}, -1)"
    return ends, sums
