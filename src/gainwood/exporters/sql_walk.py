"""SQL for a model in which a row can end in many places: a recursive walk over a table of steps.

The query grows in line with the model, while its depth and its number of columns stay the same.
"""

from __future__ import annotations

import math

from gainwood.exporters.flow import Flow, Step, flow_of, is_boosted, rule_sets_of, trees_of
from gainwood.exporters.sql_dialect import joined
from gainwood.exporters.sql_query import Query, case, lookup, select
from gainwood.model.conditions import rule_conditions
from gainwood.model.predictor import TIE, TreePredictor
from gainwood.model.rule_set import VOTE_TIE
from gainwood.model.voting import TreeVoter

VOTES = 1024  # more than any vote, so that state * VOTES + vote sorts by state and still tells the vote

MOST_PASTED_CLASSES = 10  # stages that are pasted into each other grow with a power of the classes


def walking_query(query: Query, reason: bool) -> str:
    flow, rule_sets = flow_of(query.model), rule_sets_of(query.model)
    cells = query.add_cells(numbered=True)
    trail = _add_walk(query, flow, cells)
    # SQLite takes a stored stage for a few rows, and would scan the whole table to join each of them.
    query.stores = not (
        query.dialect.engine == "sqlite"
        and (query.keys or reason)
        and len(query.classes) <= MOST_PASTED_CLASSES
    )
    votes = _add_rule_votes(query, flow, trail) if rule_sets else _add_tree_answers(query, flow, trail)
    if is_boosted(query.model):
        final = _add_boosted_total(query, votes)
    elif rule_sets:
        final = _add_rule_answer(query, votes)
    else:
        final = _add_mean(query, votes)
    answers = ["p0"]
    if query.classes:
        labels = enumerate(query.dialect.levels(query.model.target))
        answers = [lookup("label", labels), *(f"p{k}" for k in query.classes)]
    source = f"{final} AS a"
    if query.keys or reason:
        source += f" LEFT JOIN {cells} AS c ON c.row_id = a.row_id"  # LEFT fixes the order of the joins
    if reason:
        reasons, join = _rule_reasons(query, flow) if rule_sets else _tree_reasons(query, flow, trail)
        answers.append(query.with_gaps(reasons))
        source += f"\n{join}"
    return query.finish(answers, f"{source}\nORDER BY a.row_id", recursive=True)


def _add_walk(query: Query, flow: Flow, cells: str) -> str:
    """Every state that each row reaches, with its share there."""
    double = query.dialect.double
    starts = query.add_values("starts", ["state"], ([state] for state in flow.starts))
    tested = sorted({step.feature for step in flow.steps})
    carried = [f"v{feature}" for feature in tested]
    coded = [f"{_code(query, feature)} AS v{feature}" for feature in tested]
    codes = query.add("codes", select(["row_id", *coded], cells))
    body = select([", ".join(["row_id", "state", double(1), *carried])], f"{codes} CROSS JOIN {starts}")
    if flow.steps:
        soft = any(step.slope for step in flow.steps)
        columns = ["state", "feature", "gap", "low", "high", "target", "part", "smallest"]
        columns += ["slope", "origin", "width", "flat_to"] if soft else []
        steps = query.add_values("steps", columns, (_step_row(query, step, soft) for step in flow.steps))
        value = lookup("s.feature", ((feature, f"w.v{feature}") for feature in tested))
        ramp = f"CASE WHEN {value} > s.flat_to THEN s.slope * ({value} - s.origin) / s.width ELSE 0 END"
        share = f"w.share * (s.part + {ramp})" if soft else "w.share * s.part"
        onward = select(
            [", ".join(["w.row_id", "s.target", share, *carried])],
            f"{query.name('walk')} AS w JOIN {steps} AS s ON s.state = w.state",
        )
        passes = f"COALESCE({value} BETWEEN s.low AND s.high, s.gap = 1)"
        body += f"\nUNION ALL\n{onward}\nWHERE {passes}\n  AND {share} >= s.smallest"
    return query.add("walk", body, ["row_id", "state", "share", *carried], once=False)


def _code(query: Query, feature: int) -> str:
    """A cell as a number; a level is its position."""
    if not query.columns[feature].has_levels:
        return query.cell(feature)
    arms = ((level, position) for position, level in enumerate(query.levels(feature)))
    return f"CAST({case(arms, 'NULL', query.cell(feature))} AS DOUBLE PRECISION)"


def _step_row(query: Query, step: Step, soft: bool) -> list[object]:
    double = query.dialect.double
    low, high = (1, 0) if step.gap else (step.low, step.high)  # no known cell is in an empty range
    row: list[object] = [step.state, step.feature, int(step.gap), double(low), double(high), step.target]
    row += [double(step.part), query.dialect.rate(step.least)]
    if soft:
        # The very foot of a ramp counts as flat, since PostgreSQL refuses a product that underflows.
        flat_to = step.origin + step.width * 1e-30 if step.slope else math.inf
        row += map(double, (step.slope, step.origin, step.width, flat_to))
    return row


def _add_tree_answers(query: Query, flow: Flow, trail: str) -> str:
    """For each row and tree: the blended rates r0..., the probabilities p0..., and if boosted its vote."""
    model, double, trees = query.model, query.dialect.double, trees_of(query.model)
    outputs = range(trees[0].values.shape[1])
    payloads = [TreePredictor(tree, model.schema, model.target, None).payload for tree in trees]
    smoothed = any(tree.smoothed for tree in trees)
    columns = [f"r{k}" for k in outputs] + ["support"] * smoothed
    rows = (
        [end.state, end.member, *map(double, [*payloads[end.member][end.place], 0][: len(columns)])]
        for end in flow.ends
    )
    ends = query.add_values("ends", ["state", "tree", *columns], rows)
    source, amounts = f"{trail} AS w JOIN {ends} AS e ON e.state = w.state", list(columns)
    if any(tree.formulas for tree in trees):
        source += f" JOIN {query.name('cells')} AS c ON c.row_id = w.row_id"
        amounts[0] = lookup(
            "e.state", ((e.state, query.leaf_number(trees[e.member], e.place)) for e in flow.ends)
        )
    sums = [f"SUM(share * {amount}) AS {name}" for amount, name in zip(amounts, columns, strict=True)]
    source = query.add("blends", select(["w.row_id", "tree", *sums], f"{source}\nGROUP BY w.row_id, tree"))
    finished = [f"r{k} AS p{k}" for k in outputs]
    if smoothed or is_boosted(model):
        source = f"{source} AS b JOIN {_add_roots(query)} AS r ON r.tree = b.tree"
    if smoothed:
        smooth = "CASE smoothed WHEN 1 THEN (support * r{0} + root{0}) / (support + 1) ELSE r{0} END AS p{0}"
        finished = [smooth.format(k) for k in outputs]
    if not is_boosted(model):
        return query.add("answers", select(["row_id", *finished], source))
    rates = [f"r{k}" for k in outputs]
    source = query.add("answers", select(["row_id", "favourite", *rates, *finished], source))
    if model.costs is None:
        source = _add_first_best(query, "choices", source, rates, "favourite")
    else:
        source = _add_cheapest(query, "choices", source, rates, only_positive=True)
    vote = lookup("label", ((k, f"p{k}") for k in outputs))
    return query.add("votes", select(["row_id", "label", f"{vote} AS vote"], source))


def _add_roots(query: Query) -> str:
    model = query.model
    rows = (
        [
            position,
            int(tree.smoothed),
            TreeVoter(tree, model.schema, model.target, model.costs).favourite,
            *map(query.dialect.double, tree.values[0]),
        ]
        for position, tree in enumerate(trees_of(model))
    )
    return query.add_values(
        "roots", ["tree", "smoothed", "favourite", *(f"root{k}" for k in query.classes)], rows
    )


def _add_rule_votes(query: Query, flow: Flow, trail: str) -> str:
    """For each row and rule set: its label, the scores s0..., and its vote."""
    rule_sets, dialect = rule_sets_of(query.model), query.dialect
    rows = []
    for state, member, rule in flow.ends:
        rules = rule_sets[member].rules
        label, vote = (rules["label"][rule], rules["vote"][rule]) if rule >= 0 else (-1, 0)
        rows.append([state, member, rule_sets[member].default, label, vote])
    ends = query.add_values("ends", ["state", "rule_set", "favourite", "class", "vote"], rows)
    items = ["row_id", "favourite", "COUNT(*) - 1 AS matches"]
    for k in query.classes:
        items.append(f"SUM(CASE class WHEN {k} THEN vote ELSE 0 END) * {dialect.double(1)} AS t{k}")
        items.append(f"MIN(CASE class WHEN {k} THEN CAST(e.state AS BIGINT) * {VOTES} + vote END) AS n{k}")
    source = f"{trail} AS w JOIN {ends} AS e ON e.state = w.state\nGROUP BY row_id, rule_set, favourite"
    source = query.add("tallies", select(items, source))
    source = _add_first_best(query, "choices", source, [f"t{k}" for k in query.classes], "favourite")
    scores = []
    for k in query.classes:
        pair = [f"t{k} / (1000 * matches)", f"n{k} % {VOTES} / {dialect.double(1000)}"]
        arms = [(f"t{k} = 0", dialect.double(0)), (f"label = {k}", dialect.extreme("GREATEST", pair))]
        scores.append(f"{case(arms, dialect.extreme('LEAST', pair))} AS s{k}")
    narrowest = lookup("label", ((k, f"n{k}") for k in query.classes))
    source = query.add("scores", select(["row_id", "label", f"{narrowest} AS narrowest", *scores], source))
    own = lookup("label", ((k, f"s{k}") for k in query.classes))
    return query.add(
        "votes", select(["*", f"COALESCE(NULLIF({own}, 0), {dialect.double(0.5)}) AS vote"], source)
    )


def _add_rule_answer(query: Query, votes: str) -> str:
    total = joined("+", [f"s{k}" for k in query.classes])
    source = query.add("totals", select(["*", f"{total} AS total"], votes))
    rates = map(query.dialect.rate, rule_sets_of(query.model)[0].default_rates)
    shares = [
        f"CASE WHEN total > 0 THEN s{k} / total ELSE {rate} END AS p{k}" for k, rate in enumerate(rates)
    ]
    return query.add("final", select(["row_id", "label", "narrowest", *shares], source))


def _add_boosted_total(query: Query, votes: str) -> str:
    model = query.model
    shares = [f"SUM(CASE label WHEN {k} THEN vote ELSE 0 END) / SUM(vote) AS p{k}" for k in query.classes]
    source = query.add("totals", select(["row_id", *shares], f"{votes}\nGROUP BY row_id"))
    if trees := trees_of(model):
        favourite = TreeVoter(trees[0], model.schema, model.target, model.costs).favourite
    else:
        favourite = rule_sets_of(model)[0].default
    return _add_first_best(query, "final", source, [f"p{k}" for k in query.classes], str(favourite))


def _add_mean(query: Query, source: str) -> str:
    outputs = [f"p{k}" for k in query.classes or [0]]
    if (n_trees := len(trees_of(query.model))) > 1:
        means = [f"SUM({output}) / {n_trees} AS {output}" for output in outputs]
        source = query.add("means", select(["row_id", *means], f"{source}\nGROUP BY row_id"))
    return _add_cheapest(query, "final", source, outputs) if query.classes else source


def _add_first_best(query: Query, stage: str, source: str, scores: list[str], favourite: str) -> str:
    """Add the `label` of the highest score. Ties go to the favourite, and then to the first."""
    bar = f"{query.dialect.extreme('GREATEST', scores)} * {query.dialect.double(1 - VOTE_TIE)}"
    source = query.add(f"{stage}_bar", select(["*", f"{bar} AS bar"], source))
    arms: list[tuple[str, object]] = [(f"{lookup(favourite, enumerate(scores))} >= bar", favourite)]
    arms += [(f"{score} >= bar", k) for k, score in enumerate(scores)]
    return query.add(stage, select(["*", f"{case(arms, 0)} AS label"], source))


def _add_cheapest(
    query: Query, stage: str, source: str, rates: list[str], only_positive: bool = False
) -> str:
    """Add the `label` of least expected cost. Ties go to the first."""
    costs, double = query.model.costs, query.dialect.double
    losses = []
    for k, rate in enumerate(rates):
        loss = f"-{rate}"
        if costs is not None:
            loss = joined(
                "+", [f"{each} * {double(cost)}" for each, cost in zip(rates, costs[:, k], strict=True)]
            )
        if only_positive:
            loss = f"CASE WHEN {rate} > 0 THEN {loss} ELSE {double(math.inf)} END"
        losses.append(f"{loss} AS loss{k}")
    source = query.add(f"{stage}_losses", select(["*", *losses], source))
    least = query.dialect.extreme("LEAST", [f"loss{k}" for k in query.classes])
    source = query.add(
        f"{stage}_bar", select(["*", f"{least} + {double(TIE)} * ABS({least}) AS bar"], source)
    )
    label = case(((f"loss{k} <= bar", k) for k in query.classes), 0)
    return query.add(stage, select(["*", f"{label} AS label"], source))


def _tree_reasons(query: Query, flow: Flow, trail: str) -> tuple[str, str]:
    """The path to where most of each row ends, and the join that brings it in."""
    paths = query.path_reasons(trees_of(query.model)[0], (end.place for end in flow.ends))
    rows = ([end.state, paths[end.place]] for end in flow.ends)
    reasons = query.add_values("reasons", ["state", "words"], rows)
    place = "ROW_NUMBER() OVER (PARTITION BY row_id ORDER BY share DESC, w.state) AS place"
    source = f"{trail} AS w JOIN {reasons} AS r ON r.state = w.state"
    ranked = query.add("ranked", select(["row_id", "share", "words", place], source))
    words = "CASE WHEN share < 1 THEN 'shared, most of all to ' ELSE '' END || words"
    return words, f"LEFT JOIN {ranked} AS r ON r.row_id = a.row_id AND r.place = 1"


def _rule_reasons(query: Query, flow: Flow) -> tuple[str, str]:
    """The narrowest rule that applies for each row's class, and the join that brings it in."""
    rule_set, schema = rule_sets_of(query.model)[0], query.model.schema
    rows = [[-1, "'no rule applies'"]] + [
        [
            state * VOTES + int(rule_set.rules["vote"][rule]),
            query.reason(rule_conditions(rule_set, schema, rule)),
        ]
        for state, _, rule in flow.ends
        if rule >= 0
    ]
    reasons = query.add_values("reasons", ["code", "words"], rows)
    return "words", f"JOIN {reasons} AS r ON r.code = COALESCE(a.narrowest, -1)"
