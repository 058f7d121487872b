"""Each tree's or rule set's answer for a row, in SQL that follows the model's own structure.

A tree gives its blended rates r0, r1 and so on, and for smoothing its `support`. A rule set gives each
class's total of votes v0, v1, the position of the narrowest rule for each class n0, n1, and its `matches`.
"""

from __future__ import annotations

from gainwood.exporters.flow import shares_rows, sides_of
from gainwood.exporters.sql.inputs import Inputs
from gainwood.exporters.sql.query import among, case, lookup, one_each, total
from gainwood.exporters.sql.trees import TreeWriter
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.predict.voting import MIN_SHARE
from gainwood.model.rule_set import RuleSet, narrowest_first
from gainwood.model.tree import Tree


def prefixes(model: Model) -> list[str]:
    """For each member, the prefix of its columns' names."""
    n_members = len(model.answers.members)
    return [f"m{number}_" if n_members > 1 else "" for number in range(1, n_members + 1)]


def blended_names(tree: Tree) -> list[str]:
    names = [f"r{k}" for k in range(tree.values.shape[1])]
    names += [f"overruled{k}" for k in tree.overruling_classes]
    if tree.smoothed:
        names.append("support")
    return names


def is_plain_mean(model: Model) -> bool:
    """Whether the answer is just the mean of the trees' rates, so that only that needs columns."""
    answers = model.answers
    return not answers.decides_by_vote and not any(each.tree.smoothed for each in answers.trees)


def add_members(inputs: Inputs, wants_node: bool) -> None:
    answers = inputs.model.answers
    names = prefixes(inputs.model)
    if answers.rule_sets:
        _add_rule_sets(inputs, dict(zip(names, answers.rule_sets, strict=True)))
    else:
        _add_trees(inputs, dict(zip(names, answers.trees, strict=True)), wants_node)


def _add_trees(inputs: Inputs, trees: dict[str, TreePredictor], wants_node: bool) -> None:
    model = inputs.model
    query = inputs.query
    rate = inputs.dialect.rate
    routes: list[dict[str, str]] = []
    shares: dict[str, str] = {}
    blends: dict[str, list[str]] = {}
    for prefix, member in trees.items():
        tree = member.tree
        payload = member.payload
        writer = TreeWriter(inputs, member.tree, prefix)
        if shares_rows(tree):
            edges, products = writer.shares(MIN_SHARE if model.answers.is_boosted else 0.0)
            routes += edges
            shares |= {f"{prefix}s{node}": product for node, product in products.items()}
        else:
            route, ends = writer.end_node()
            routes.append({f"{prefix}node": route})
        for k, name in enumerate(blended_names(tree)):
            if shares_rows(tree):
                terms = [f"{prefix}s{at} * {rate(payload[at, k])}" for at in products if payload[at, k]]
                blend = total(terms, rate(0))
            else:
                amounts = {
                    at: inputs.leaf_number(tree, at) if tree.formulas else rate(payload[at, k]) for at in ends
                }
                blend = lookup(f"{prefix}node", amounts)
            blends.setdefault(name if is_plain_mean(model) else prefix + name, []).append(blend)
    means = {
        name: f"({total(parts)}) / {len(parts)}" if parts[1:] else parts[0] for name, parts in blends.items()
    }
    if shares:
        query.add("edges", "eN: the part of a row at a test that goes on to node N", routes)
        query.add("shares", "sN: the part of a row that ends in node N", one_each(shares))
    else:
        query.add("ends", "the node where a row ends", routes)
    if wants_node:
        means["top_share"] = inputs.dialect.extreme([*shares]) if shares else "1"
    query.add("blends", "rK: the rate of class K there" if model.target.levels else "", one_each(means))
    if wants_node and shares:
        query.add("nodes", "", [{"node": case((f"{name} = top_share", name[1:]) for name in shares)}])


def _add_rule_sets(inputs: Inputs, rule_sets: dict[str, RuleSet]) -> None:
    applies = {}
    tallies = {}
    for prefix, rule_set in rule_sets.items():
        names = [f"{prefix}rule{rule + 1}" for rule in range(len(rule_set.rules))]
        for rule, name in enumerate(names):
            tests = (sides_of(rule_set, test, inputs.model.schema) for test in rule_set.tests_of(rule))
            ways = ([inputs.meets(side) for side in sides if side.goes == 0] or ["1 = 0"] for sides in tests)
            applies[name] = case(
                [(" AND ".join(f"({' OR '.join(own)})" if own[1:] else own[0] for own in ways), 1)], 0
            )
        tallies[f"{prefix}matches"] = total(names)
        for k in range(len(inputs.model.target.levels)):
            own = [rule for rule in narrowest_first(rule_set).tolist() if rule_set.rules["label"][rule] == k]
            tallies[f"{prefix}v{k}"] = total([f"{names[at]} * {rule_set.rules['vote'][at]}" for at in own])
            tallies[f"{prefix}n{k}"] = case(((among(names[at], ["1"]), at) for at in own), -1)
    inputs.query.add("rules", "1 where a rule applies", one_each(applies))
    inputs.query.add("votes", "vK: the votes for class K; nK: its narrowest rule, from 0", one_each(tallies))
