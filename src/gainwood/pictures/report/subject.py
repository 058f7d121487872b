"""What a report is about: the model, the member that it shows, and the measures of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.evaluation.results import Evaluation, grids_of, notes_of
from gainwood.analysis.evaluation.scoring import ROOT_CHANGES
from gainwood.analysis.leaves.recognising import was_trained_on
from gainwood.analysis.leaves.table import Leaves
from gainwood.analysis.leaves.tabulating import tabulate
from gainwood.analysis.new_rows import HeldOut, positive_if_any
from gainwood.caching import cached_property
from gainwood.data.target import weights_of
from gainwood.model.compact import in_full
from gainwood.model.model import Model
from gainwood.model.text.labels import member_of
from gainwood.model.text.numbers import counted
from gainwood.model.text.tables import Grid
from gainwood.model.usage import members_of


class Measured(NamedTuple):
    title: str
    evaluation: Evaluation
    flatters: bool  # since the rows are those that the model was fitted on
    notes: list[str]

    @property
    def grids(self) -> list[Grid]:
        """Without the size, which the summary gives: the folds' trees have others."""
        measures, *others = grids_of(self.evaluation)
        measures = [row for row in measures if row[0] not in ("leaves", "depth")]
        for row in measures:
            if row[0] == "AUC" and len(self.evaluation.classes) > 2:
                row[0] = "AUC, mean over the classes"
        return [measures, *others]


class Subject:
    def __init__(self, model: Model, member: int, positive: Any, rows: HeldOut, test: HeldOut | None) -> None:
        self.model = model
        self.member = member
        self.rows = rows
        self.test = test
        self.shown = member_of(model, member)[0]
        self.positive = positive_if_any(model, positive)
        self.is_ensemble = len(model.answers.members) > 1
        self.measured: list[Measured] = []

    def add(self, evaluation: Evaluation, rows: HeldOut | None) -> None:
        """Without `rows`, it is a cross-validation. The last that is added speaks for the model."""
        flatters = rows is not None and self._trained_on(rows)
        size = counted(evaluation.n_rows)
        if rows is None:
            title = f"Cross-validated on {size} in {counted(evaluation.n_folds, 'fold', 'folds')}"
        elif flatters:
            title = f"On its {counted(evaluation.n_rows, 'training row', 'training rows')}"
        elif rows is self.test:
            title = f"On a test table of {size}"
        else:
            title = f"On a table of {size}"
        self.measured.append(Measured(title, evaluation, flatters, list(self._notes(evaluation, flatters))))

    def _notes(self, evaluation: Evaluation, flatters: bool) -> Iterator[str]:
        """Training rows cannot have shifted, so of them only the warnings are worth reading."""
        for note in notes_of(evaluation):
            if note.startswith(f"Warning: {ROOT_CHANGES}") and (alone := self.shown.only_tree):
                root = alone.figures.summary(0).test
                yield f"{note} The tree on this page {f'starts with {root}' if root else 'has no test'}."
            elif not flatters or note.startswith("Warning"):
                yield note

    @property
    def member_title(self) -> str | None:
        count = len(self.model.answers.members)
        return f"{self.shown.noun} {self.member} of {count:,}" if self.is_ensemble else None

    @cached_property
    def n_training_rows(self) -> float | None:
        trees = self.model.answers.trees
        return self.model.training_record.get("rows") or (
            None if self.is_ensemble or not trees else trees[0].figures.rows(0)
        )

    @cached_property
    def leaves(self) -> Leaves | None:
        """On new rows, if there are any."""
        model = self.model
        rows = self.test or self.rows
        if not self.shown.n_leaves:
            return None
        alone = (
            replace(model, predictor=in_full(members_of(model.predictor)[self.member - 1]))
            if self.is_ensemble
            else model
        )
        label = None if self.positive is None else model.target.levels[self.positive]
        if self._trained_on(rows):
            return tabulate(alone, positive=label)
        return tabulate(alone, rows.table, rows.target, rows.weights, label)

    def _trained_on(self, rows: HeldOut) -> bool:
        if self.is_ensemble and rows is self.rows and rows.weights is not None:
            # The fit may have weighted them otherwise, so their baseline says nothing.
            return bool(np.count_nonzero(weights_of(rows.target, rows.weights)) == self.n_training_rows)
        return was_trained_on(self.model, rows)
