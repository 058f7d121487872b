"""The editor's training rows, and the calls to the engine that count or score those of one node."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data import Schema
from gainwood.editing.editable_tree import EditableTree, Part, parts_of, tree_of
from gainwood.engine.columns.presort import Presort
from gainwood.engine.growth.probe import Probe
from gainwood.engine.growth.reopening import OpenTree, recompute_gains, recounted
from gainwood.engine.growth.task import GrowthTask, Rows
from gainwood.engine.params import UNLIMITED
from gainwood.engine.pool import WorkerPool
from gainwood.learners import Learner
from gainwood.learners.training.columns import described
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.tree import Tree

READY_SHARE = 1 / 32  # of the rows; larger nodes get theirs when the editor opens, so that no step is long


class Entries(NamedTuple):
    rows: Rows
    weights: Floats  # as growth weighs them; a shared row has a part of its own


@dataclass(frozen=True, eq=False)
class Revision:
    """The tree after some steps."""

    editable: EditableTree
    entries: dict[int, Entries] = field(default_factory=dict)  # of the nodes whose rows have been asked for


class EditContext:
    def __init__(self, learner: Learner, given: TrainingSet, n_threads: int) -> None:
        self.learner = learner
        self.given = given
        self.n_threads = n_threads
        self.schema = given.schema
        self.target = given.target
        self.rows, self.task, self.factors = learner.growth_setup(given)
        self._distinct: dict[int, Floats] = {}

    @cached_property
    def described(self) -> Schema:
        """With each column's precision, for the wording of a test."""
        return described(self.given, range(len(self.schema.columns)))

    @cached_property
    def _positions(self) -> dict[int, Floats]:
        """Those of each ordered column's levels, which a node's own rows could not tell."""
        ordered = [feature for feature, column in enumerate(self.schema.columns) if column.kind == "ordered"]
        return {feature: self.task.level_positions(feature) for feature in ordered}

    def opened(self, tree: Tree) -> Revision:
        """Return the tree as a revision, with the figures of these rows."""
        editable = EditableTree(
            parts_of(tree, list(range(len(tree.nodes)))), len(self.factors), len(tree.nodes)
        )
        everything = Entries(*self.task.entries)
        revision = self.recounted(Revision(editable, {0: everything}), 0, {})
        for node, part in revision.editable.parts.items():
            if part.weight >= READY_SHARE * revision.editable[0].weight:
                self.entries(revision, node)
        return revision

    def entries(self, revision: Revision, node: int) -> Entries:
        """Return the rows that reach a node. Those of each node on the way are cached in the revision."""
        for parent, child in pairwise(revision.editable.path(node)):
            if child not in revision.entries:
                part = revision.editable[parent]
                stump = tree_of([part, *[Part()] * len(part.children)], len(self.factors))
                opened = OpenTree(stump, self.task, self.factors, revision.entries[parent])
                child_rows = opened.rows_at(stump.children(0))
                for place, own in enumerate(part.children, 1):
                    revision.entries[own] = Entries(*child_rows[place])
        return revision.entries[node]

    def recounted(self, revision: Revision, node: int, parts: dict[int, Part]) -> Revision:
        """Replace nodes of a subtree by these parts, and recount the subtree from its rows."""
        entries = self.entries(revision, node)
        editable = revision.editable.changed(parts)
        numbers = editable.below(node)
        before = editable.tree(node)
        tree = recounted(before, self.task, self.factors, entries)
        recompute_gains(tree)
        stale = set(numbers[1:])
        kept = {
            own: rows for own, rows in revision.entries.items() if own in editable.parts and own not in stale
        }
        return replace(
            revision,
            editable=editable.changed(parts_of(replace(tree, overruled=before.overruled), numbers)),
            entries=kept,
        )

    def cells(self, entries: Entries, feature: int) -> Floats:
        return np.asarray(self.task.presort.values[entries.rows, feature])

    def next_value(self, feature: int, value: float) -> float:
        """The column's least value above this one, in any row; infinity if there is none."""
        if feature not in self._distinct:
            cells = self.task.presort.values[self.task.rows, feature]
            self._distinct[feature] = np.append(np.unique(cells[~np.isnan(cells)]), np.inf)
        distinct = self._distinct[feature]
        return float(distinct[distinct[:-1].searchsorted(value, "right")])

    def local_task(self, entries: Entries, features: list[int], pool: WorkerPool) -> GrowthTask:
        """Return the learner's task on some rows and columns, with only its limits on a branch's size."""
        free = replace(
            self.task.params, max_depth=UNLIMITED, max_features=UNLIMITED, first_split=-1, min_risk=-1.0
        )
        return replace(
            self.task,
            presort=self._presort(entries.rows, features, pool),
            targets=self.task.targets[entries.rows],
            weights=entries.weights,
            features=self.task.features[features],
            positions={
                place: self._positions[own] for place, own in enumerate(features) if own in self._positions
            },
            params=replace(free, min_gain=0.0, max_surrogates=min(free.max_surrogates, len(features) - 1)),
        )

    def local_set(self, entries: Entries, pool: WorkerPool) -> TrainingSet:
        """Return a node's rows as a training set of their own."""
        rows = entries.rows
        features = list(range(len(self.schema.columns)))
        weights = self.rows.row_weights[rows] * (entries.weights / self.task.weights[rows])
        return replace(
            self.rows,
            presort=self._presort(rows, features, pool),
            targets=self.rows.targets[rows],
            row_weights=weights,
            groups=None if self.rows.groups is None else self.rows.groups[rows],
            times=None if self.rows.times is None else self.rows.times[rows],
        )

    def impurity(self, entries: Entries, *masks: np.ndarray) -> list[float]:
        """Return the impurity of the rows in each mask, times their weight."""
        probe = Probe(self.local_task(entries, [0], WorkerPool()))
        return [
            probe.describe(np.flatnonzero(mask), entries.weights[mask])[1] if mask.any() else 0.0
            for mask in masks
        ]

    def _presort(self, rows: Rows, features: list[int], pool: WorkerPool) -> Presort:
        whole = self.task.presort
        values = np.array([whole.values[rows, feature] for feature in features]).T
        return Presort(values, whole.coded[features], pool)
