"""The steps that grow, cut or join branches, and those that tidy every test."""

from dataclasses import replace
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.editing.context import EditContext, Revision
from gainwood.editing.editable_tree import Part, parts_of
from gainwood.editing.splitting import as_held, best_side, chained, ranges_of, sides_of, without_surrogates
from gainwood.engine.growth.finishing import cut_off
from gainwood.engine.growth.from_rows import split_best_first
from gainwood.engine.growth.reopening import Split, recounted
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, warn
from gainwood.learners import CART, Auto, Learner
from gainwood.learners.cart.settings import rows_of
from gainwood.model.text.conditions import quote
from gainwood.model.tree import AS_MISSING, STOP, Tree

MAX_DIGITS = 17  # of a float


def prune(revision: Revision, node: int) -> Revision:
    return replace(
        revision,
        editable=revision.editable.changed({node: revision.editable[node].as_leaf()}),
        entries=dict(revision.entries),
    )


def grow(
    context: EditContext, revision: Revision, node: int, max_leaves: int | None, max_depth: int | None
) -> Revision:
    """Let the learner fit the node's rows, pruning and all."""
    learner = _grower(context, revision, node, max_leaves, max_depth)
    if learner is None:
        return prune(revision, node)
    with WorkerPool(context.n_threads) as pool:
        rows = context.local_set(context.entries(revision, node), pool) if node else context.rows
        learned = learner.learn(rows, pool)
    tree = learned.predictor if max_leaves is None else _with_max_leaves(learned.predictor, max_leaves)
    numbers = [node, *revision.editable.new_numbers(len(tree.nodes) - 1)]
    return context.recounted(revision, node, parts_of(tree, numbers))


def _grower(
    context: EditContext, revision: Revision, node: int, max_leaves: int | None, max_depth: int | None
) -> Learner | None:
    """The learner, with its limits still those of the whole tree. None if they leave no room."""
    learner = context.learner
    changes: dict[str, Any] = {}
    if node != 0:
        changes["first_split"] = None
    if max_depth is None and learner.max_depth is not None:
        max_depth = learner.max_depth - (0 if max_leaves else len(revision.editable.path(node)) - 1)
        if max_depth < 1:
            raise GainwoodError(
                f"the learner's depth limit of {learner.max_depth} leaves no room under node {node};"
                " give this step `max_depth` or `max_leaves`"
            )
    if max_leaves == 1 or len(context.entries(revision, node).rows) < 2:
        return None
    if hasattr(learner, "weights_are"):
        changes["weights_are"] = "counts"  # they have been scaled already
    if isinstance(learner, CART | Auto):
        changes["min_samples_leaf"] = context.task.params.min_leaf_rows
        if max_leaves:
            changes["max_leaves" if isinstance(learner, Auto) else "max_leaf_nodes"] = max_leaves
        if node != 0 and not isinstance(learner.cv, int):  # given folds are for all the rows
            changes["cv"] = type(learner).cv
    if isinstance(learner, CART):
        scale = revision.editable[0].weight / revision.editable[node].weight
        changes |= {name: scale * getattr(learner, name) for name in ("min_impurity_decrease", "ccp_alpha")}
        changes["min_weight_fraction_leaf"] = min(0.5, scale * learner.min_weight_fraction_leaf)
        changes["min_samples_split"] = max(2, rows_of(learner.min_samples_split, context.rows.n_rows))
        changes["random_state"] = learner.random_state or 0  # so that a recipe repeats
    return replace(learner, max_depth=max_depth, **changes)


def _with_max_leaves(tree: Tree, max_leaves: int) -> Tree:
    """Cut a tree back in the engine's best-first order, passing over any test whose branches do not fit."""
    is_leaf = np.ones(len(tree.nodes), bool)
    n_leaves = 1

    def gain_of(node: int) -> float:
        if not tree.children(node):
            return -1.0
        return max(0.0, float(tree.tests["gain"][tree.nodes["first_test"][node]]))

    def keep_if_it_fits(node: int) -> list[int]:
        nonlocal n_leaves
        children = list(tree.children(node))
        if n_leaves + len(children) - 1 > max_leaves:
            return []
        is_leaf[node] = False
        n_leaves += len(children) - 1
        return children

    for _ in split_best_first([0], gain_of, keep_if_it_fits):
        if n_leaves == max_leaves:
            break
    return cut_off(tree, is_leaf)


def merge(context: EditContext, revision: Revision, nodes: list[int]) -> tuple[Revision, int]:
    """Return the revision, and the leaf that these branches have become."""
    editable = revision.editable
    merged = set(nodes)
    if len(merged) < 2:
        raise GainwoodError("merging needs at least two different nodes")
    above_all = set.intersection(*(set(editable.path(node)[:-1]) for node in nodes))
    if not above_all:  # one of them is the root
        raise _not_neighbours(nodes)
    parent = [above for above in editable.path(nodes[0]) if above in above_all][-1]
    if merged == set(editable[parent].children):
        return prune(revision, parent), parent
    if merged < set(editable[parent].children):
        part, kept = _with_branches_merged(editable[parent], merged)
        return context.recounted(revision, parent, {parent: part, kept: Part()}), kept
    tests, branches = ranges_of(editable, parent)
    places = sorted(branches.index(node) for node in merged if node in branches[: len(tests) + 1])
    if len(places) < len(merged) or places[-1] - places[0] >= len(places):
        raise _not_neighbours(nodes)
    if len(places) == len(branches):
        return prune(revision, parent), parent
    kept = branches[places[0]]
    missing_end = parent
    while missing_end in tests and editable[missing_end].missing >= 0:
        missing_end = editable[missing_end].children[editable[missing_end].missing]
    left = branches[: places[0] + 1] + branches[places[-1] + 1 :]
    if missing_end in tests:
        missing = editable[missing_end].missing
    else:
        missing = left.index(kept if missing_end in merged else missing_end)
    splits = [
        Split(editable[test].tests[:1], editable[test].levels[:0], STOP)
        for test in tests[: places[0]] + tests[places[-1] :]
    ]
    splits = splits or [Split.between(editable[parent].feature, np.inf, np.inf, STOP)]
    parts = chained(editable, parent, splits, left, missing) | {kept: Part()}
    return context.recounted(revision, parent, parts), kept


def _not_neighbours(nodes: list[int]) -> GainwoodError:
    return GainwoodError(
        f"nodes {', '.join(map(str, nodes))} are not branches of one test,"
        " nor neighbouring ranges of one number"
    )


def _with_branches_merged(part: Part, merged: set[int]) -> tuple[Part, int]:
    kept = next(child for child in part.children if child in merged)
    children = tuple(child for child in part.children if child == kept or child not in merged)
    # The negative codes, such as STOP, index from the end and map to themselves.
    moved = np.array(
        [*(children.index(kept if child in merged else child) for child in part.children), -3, -2, -1]
    )
    tests = part.tests.copy()
    levels = part.levels.copy()
    tests["unlisted"] = moved[tests["unlisted"]]
    levels["branch"] = moved[levels["branch"]]
    if not len(levels) and moved[1] == 0:  # only the missing values are still apart
        tests = Split.between(part.feature, np.inf, np.inf, STOP).test
    return Part(children, tests, levels, int(moved[part.missing])), kept


def round_thresholds(context: EditContext, revision: Revision, digits: int) -> Revision:
    """Round each threshold, but keep more digits where so few would leave a node with no rows.

    The trials change one flat tree in place, since there can be many of them in a large tree.
    """
    exact = revision.editable.tree()
    tree = replace(exact, tests=exact.tests.copy())
    own_digits = np.full(len(tree.nodes), digits)
    waiting = np.flatnonzero(tree.nodes["n_children"]).tolist()
    while waiting:
        for node in waiting:
            _round(context, tree, exact, node, int(own_digits[node]))
        counted = recounted(tree, context.task, context.factors, revision.entries[0])
        waiting = _causes_of_empty_nodes(tree, exact, counted.nodes["weight"])
        own_digits[waiting] += 1
    if longer := set(tree.tests["feature"][tree.nodes["first_test"][own_digits > digits]].tolist()):
        names = ", ".join(sorted(quote(context.schema.names[feature]) for feature in longer))
        warn(f"some thresholds on {names} keep over {digits} digits, so that no branch is left empty")
    return context.recounted(revision, 0, parts_of(tree, revision.editable.below(0)))


def _round(context: EditContext, tree: Tree, exact: Tree, node: int, digits: int) -> None:
    """Give a node its exact tests, rounded. Dates, times and levels have no digits to round."""
    own = _tests_of(tree, node)
    tree.tests[own] = exact.tests[own]
    if digits >= MAX_DIGITS:
        return
    for test in tree.tests[own]:
        feature = int(test["feature"])
        column = context.described.columns[test["feature"]]
        if column.kind != "number" or column.form or column.is_flag or np.isinf(test["threshold"]):
            continue
        threshold = as_held(context, feature, float(f"{test['threshold']:.{digits}g}"))
        if test["soft_low"] < test["soft_high"]:
            test["soft_low"] = min(test["soft_low"], threshold)
            test["soft_high"] = max(test["soft_high"], threshold)
        else:
            test["soft_low"] = test["soft_high"] = threshold
        test["threshold"] = test["below"] = threshold
        test["above"] = context.next_value(feature, threshold)


def _causes_of_empty_nodes(tree: Tree, exact: Tree, weights: Floats) -> list[int]:
    """For each highest node that has lost its rows, the nearest moved test above: on its column, if any."""
    is_emptied = (exact.nodes["weight"] > 0) & (weights == 0)
    parents = exact.parents
    owners = np.repeat(np.arange(len(tree.nodes)), tree.nodes["n_tests"])
    moved = set(owners[tree.tests["threshold"] != exact.tests["threshold"]].tolist())
    causes = set()
    for node in np.flatnonzero(is_emptied & ~is_emptied[parents.clip(min=0)]):
        path = [int(parents[node])]
        while path[-1]:
            path.append(int(parents[path[-1]]))
        features = tree.tests["feature"][tree.nodes["first_test"][path]].tolist()
        suspects = [above for above in path if above in moved]
        alike = [
            above for above, own in zip(path, features, strict=True) if above in moved and own == features[0]
        ]
        causes.update((alike or suspects)[:1])
    return sorted(causes)


def _tests_of(tree: Tree, node: int) -> slice:
    first = int(tree.nodes["first_test"][node])
    return slice(first, first + int(tree.nodes["n_tests"][node]))


def settle_missing(context: EditContext, revision: Revision) -> Revision:
    """Send the missing values of each test down one branch, and make soft thresholds hard.

    It works from the root down, since each choice changes the rows below it.
    """
    parts = dict(revision.editable.parts)
    working = Revision(replace(revision.editable, parts=parts), {0: revision.entries[0]})
    for node, part in revision.editable.parts.items():
        if part.children:
            settled = without_surrogates(part)
            entries = context.entries(working, node)
            test = settled.tests.copy()
            test["soft_low"] = test["soft_high"] = test["threshold"]
            test["unlisted"][test["unlisted"] == STOP] = AS_MISSING
            levels = settled.levels[settled.levels["branch"] >= 0]
            test["n_levels"] = len(levels)
            missing = part.missing
            if missing < 0 or len(part.tests) > 1:
                sides = sides_of(test, levels, context.cells(entries, part.feature))
                missing = best_side(context, entries, sides, len(part.children))
            parts[node] = replace(part, tests=test, levels=levels, missing=missing)
    return context.recounted(revision, 0, parts)
