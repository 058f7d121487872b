"""The working of a searched tree: what each column would gain at each node, beside the test it has."""

from dataclasses import replace

import numpy as np

from gainwood.engine import params as engine
from gainwood.engine.growth.probe import Probe
from gainwood.engine.growth.reopening import OpenTree, impurity_removed
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.tolerances import ROUNDING
from gainwood.engine.trace import CandidateSplit, Scoring, TreeTrace
from gainwood.measures import entropy
from gainwood.model.tree import Tree


def trace_of(tree: Tree, task: GrowthTask, pool: WorkerPool) -> TreeTrace:
    """The gains are plain ones, which can be checked by hand: no level is shrunk."""
    task = replace(task, params=replace(task.params, level_noise=0.0))
    opened = OpenTree(tree, task, np.ones(len(task.inverse_class_weight)))
    probe = Probe(task)
    scorings = {}
    tree = opened.close(recount=True)[0]
    tree.tests["gain"] = impurity_removed(tree)
    for node, (rows, weights) in opened.rows_at(range(len(tree.nodes))).items():
        pool.check()
        if tree.depths[node] < task.params.max_depth and (scoring := probe.scoring(rows, weights)):
            scorings[node] = _with_own_test(scoring, tree, node) if tree.children(node) else scoring
    return TreeTrace(task, tree, scorings, is_searched=True)


def _with_own_test(scoring: Scoring, tree: Tree, node: int) -> Scoring:
    split = CandidateSplit.at(node, tree.nodes, tree.tests, tree.levels)
    candidates = scoring.candidates
    feature = int(split.test["feature"][0])
    gain = float(split.test["gain"][0])
    own = candidates[feature]
    weights = tree.nodes["weight"][tree.children(node)]
    is_bettered = own["gain"] > gain + ROUNDING * tree.nodes["impurity"][node]
    bettered_by = scoring.splits.get(feature) if is_bettered else None
    candidates["verdict"][np.isin(candidates["verdict"], (engine.CHOSEN, engine.TIED))] = engine.OUTSCORED
    own["verdict"] = engine.CHOSEN
    own["n_children"] = 2
    own["gain"] = gain
    own["split_info"] = entropy(weights / weights.sum()) * weights.sum()
    return replace(scoring, splits=scoring.splits | {feature: split}, bettered_by=bettered_by)
