"""C5.0's second pruning: weakest links go until the training errors have risen by one standard error."""

import math

from gainwood.engine._complexity import prune_within_budget
from gainwood.engine.crew import Crew
from gainwood.engine.job import Job
from gainwood.learners.c50.classifying import classify, node_errors
from gainwood.model._walk import records
from gainwood.model.tree import Tree


def prune_globally(tree: Tree, job: Job, crew: Crew) -> None:
    """Turn nodes into leaves in place; what was below them stays in the arrays."""
    errors = node_errors(tree, None)
    if job.presort.has_gaps[tree.tests["feature"]].any():  # shared rows make the leaves' errors too gloomy
        labels = classify(tree, job.presort.values, None, crew)[0]
        base = job.weights[labels != job.targets].sum()
    else:
        base = errors[tree.nodes["n_children"] == 0].sum()
    budget = math.sqrt(max(0.0, base * (1 - base / job.weights.sum())))
    prune_within_budget(records(tree.nodes), errors, budget, int(job.rules.first_split >= 0))
