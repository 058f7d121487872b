"""Measures a fitted model on new rows, and what has changed since its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gainwood.analysis.evaluation.by_label import (
    SMALL_GROUP,
    Line,
    keyed_by_text,
    label_grids,
    label_notes,
    label_text,
    labels_of,
    rows_by_label,
)
from gainwood.analysis.evaluation.results import Evaluation
from gainwood.analysis.evaluation.scoring import figures_of, round_of
from gainwood.analysis.new_rows import (
    HeldOut,
    held_out_for,
    positive_if_any,
    training_answer,
    weights_are_of,
)
from gainwood.arrays import Floats
from gainwood.data import Table, Target
from gainwood.data.cells import Cells
from gainwood.data.derived import with_derived
from gainwood.data.effective_rows import count_rows
from gainwood.data.events import with_exposure
from gainwood.data.schema import Level
from gainwood.data.table import quoted
from gainwood.data.target import weights_of
from gainwood.model.model import Model
from gainwood.model.targets.sampling import Sampling
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted, percent
from gainwood.model.text.tables import Grid
from gainwood.model.unwrapping import model_of

SHIFTED = {0.25: "a lot", 0.1: "somewhat"}  # the usual reading of a PSI
MIN_GROWTH = 0.01  # of a column's share of missing values
BEYOND_CHANCE = 3  # standard errors
N_SHUFFLES = 5
MAX_SHUFFLED_CELLS = 1 << 20
MAX_IMPORTANCES = 15  # that are printed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Evaluation):
    """The result of `validate`. It has every attribute of `Evaluation`, and these.

    Attributes
    ----------
    psi : float or None
        The population stability index, which compares the leaves' shares of the rows with training. Under 0.1
        is stable, and 0.25 or more is a large shift. None unless the model is a single tree.
    importances : dict
        Permutation importances, highest first: how much shuffling each column raises the Brier score or the
        squared error on the new rows.
    drift : list of dict
        Each column that the model uses and that has more missing values than in training, or unseen levels.
        The keys are `column` and three shares of the rows: `train_gaps` (missing in training), `gaps`
        (missing now) and `unseen`.
    rates : dict
        With a positive class: the shares of the rows that are of it (`actual`) and that are predicted to be
        (`flagged`), `false_positive_rate`, `false_negative_rate` and `precision`. One that would divide by
        zero is None. For a number: the means `actual` and `predicted`, and `error`, predicted less actual.
    is_small : bool
        Whether the rows are worth under 30 independent cases, given their weights and groups.
    by : dict
        With `by`, a `Validation` for each label, and one under None for any rows without a label.
    by_column : str or None
        The name of those labels.
    """

    psi: float | None  # of the leaves' shares; None unless the model is one tree
    importances: dict[str, float]  # by column, highest first: how much shuffling it raises the squared error
    drift: list[dict[str, Any]]  # each column with more missing values, or with unseen levels
    rates: dict[str, float | None]
    is_small: bool
    by: "dict[Level | None, Validation]" = field(default_factory=dict)
    by_column: str | None = None
    _remarks: list[str]  # for when these rows are one group among others

    def to_dict(self) -> dict[str, Any]:
        """Return every attribute in a form that strict JSON can hold. In `by`, None becomes "(missing)"."""
        by = keyed_by_text({label: own.to_dict() for label, own in self.by.items()})
        return super().to_dict() | {"by": by}

    def _lines(self) -> list[Line]:
        lines = []
        for label, own in self.by.items():
            remarks = own._remarks
            if own.is_small:
                remarks = [f"there are under {SMALL_GROUP} independent cases, so chance moves every figure"]
                remarks += own._remarks
            lines.append(
                Line(label_text(label), own, self._kind.rate_cells(own.rates), remarks, own.is_small)
            )
        return [*lines, Line("all rows", self, self._kind.rate_cells(self.rates), [], False)]

    def _grids(self) -> list[Grid]:
        used = [(name, rise) for name, rise in self.importances.items() if rise][:MAX_IMPORTANCES]
        importances = [
            ["shuffled column", f"rise in {self._kind.error_title}"],
            *([quote(name), f"{rise:.3g}"] for name, rise in used),
        ]
        drift = [["changed column", "missing in training", "missing now", "unseen levels"]]
        for each in self.drift:
            shares = (each[key] for key in ("train_gaps", "gaps", "unseen"))
            drift.append(
                [quote(each["column"]), *("unknown" if share is None else percent(share) for share in shares)]
            )
        grids = [*super()._grids(), *(grid for grid in (importances, drift) if grid[1:])]
        if self.by_column is not None:
            grids += label_grids(self.by_column, self._lines(), self._kind.group_measures())
        return grids

    def _notes(self) -> list[str]:
        notes: list[str] = []
        if self.by_column is not None:
            notes += label_notes(self.by_column, self._lines())
            if self.classes and self.positive is None:
                notes.append("Name a positive class to see each group's rates of flagging and of errors.")
        return [*notes, self._stability_note(), *super()._notes()]

    def _stability_note(self) -> str:
        if self.psi is None:
            return "Only a single tree has a stability index (PSI)."
        moved = next(
            (f"have shifted {how}" for limit, how in SHIFTED.items() if self.psi >= limit), "are stable"
        )
        return f"The leaves' shares of the rows {moved}: PSI {self.psi:.3f}."


def validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    positive: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    by: Any = None,
    exposure: Any = None,
) -> Validation:
    """Measure a fitted model on new rows, without refitting it.

    Parameters
    ----------
    model : Model or fitted estimator
        The model to measure. It is not changed.
    X : array-like or data frame of shape (n_samples, n_features)
        The new rows, as for `predict`.
    y : array-like of shape (n_samples,)
        Their targets. Rows without one are left out.
    positive : class label, default=None
        The class of interest. None picks the rarer of two classes in training.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights. None takes the column of `X` that the model was weighted by.
    groups : array-like of shape (n_samples,), default=None
        A label for each row, such as its customer. The intervals allow for the rows of a group erring
        together. None takes the column of `X` that the model was grouped by, if `X` has it.
    by : str or array-like of shape (n_samples,), default=None
        The name of a column of `X`, which need not be one of the model's, or a label for each row. The rows
        of each label are also measured alone, and shown side by side. There may be up to 100 labels.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events.

    Returns
    -------
    validation : Validation
        The measures that `evaluate` gives, with a stability index, column drift and permutation importances.
    """
    y = with_exposure(y, exposure)
    model = model_of(model)
    rows = held_out_for(model, X, y, sample_weight, groups)
    return validation_of(model, rows, positive, labels=None if by is None else labels_of(X, by))


def validation_of(
    model: Model, rows: HeldOut, positive: Any = None, n_threads: int = 1, labels: Cells | None = None
) -> Validation:
    position = positive_if_any(model, positive)
    weights = weights_of(rows.target, rows.weights)
    rows = rows._replace(table=model.reader.read(rows.table), weights=weights)
    are_counts = count_rows(weights[weights > 0], weights_are_of(model))
    parts = {} if labels is None else rows_by_label(labels, weights)
    whole = _validation(model, rows, position, are_counts, n_threads)
    if labels is None:
        return whole
    by = {
        label: _validation(model, rows.take(own), position, are_counts, n_threads)
        for label, own in parts.items()
    }
    return replace(whole, by=by, by_column=labels.column.name)


def _validation(
    model: Model, rows: HeldOut, positive: int | None, are_counts: bool, n_threads: int
) -> Validation:
    """The model has read the rows, and each has a weight."""
    table = rows.table
    weights = np.asarray(rows.weights)
    tested = np.flatnonzero(weights)
    sampling = Sampling.of(weights, are_counts, rows.groups).take(tested)
    own = round_of(model, training_answer(model), rows, positive, n_threads)
    figures = figures_of([own], sampling, are_counts=False, row_worth=1.0)
    if model.roles.group is not None and rows.groups is None:
        figures["warnings"].append(
            f"The model was fitted with groups, but these rows have no column {quote(model.roles.group)}, so"
            " the intervals take them as independent."
        )
    drift = list(_drift(model, table, weights))
    if n_unlabelled := np.isnan(rows.target.values).sum():
        figures["warnings"].append(
            f"Left out {counted(n_unlabelled)} without a value of {quote(model.target.name)}."
        )
    if drift:
        figures["warnings"].append(
            f"Gaps or unseen levels have grown in {quoted([each['column'] for each in drift])}."
        )
    return Validation(
        learner=model.learner,
        n_folds=0,
        psi=_stability(model, table.values, model.target_kind.node_weights(rows.target, weights)),
        importances=_importances(model, table, rows.target, weights, n_threads),
        drift=drift,
        rates=own.kind.rates(own.own.outcomes),
        is_small=sampling.effective_cases() < SMALL_GROUP - 1e-9,
        _remarks=list(own.kind.group_remarks(own.own.outcomes, sampling)),
        **figures,
    )


def _stability(model: Model, values: Floats, weights: Floats) -> float | None:
    """The PSI of the leaves. A leaf that is empty in one of the tables counts half a row there."""
    if (alone := model.answers.only_tree) is None:
        return None
    trained = alone.figures.stopped.amounts.sum(axis=1)
    now = alone.router.totals(values, weights)
    trained[~alone.figures.stopped.with_rows] = 0
    sides = ((trained, alone.figures.rows(0)), (now, np.count_nonzero(weights)))
    kept = trained + now > 0
    before, after = (np.where(own > 0, own / own.sum(), 0.5 / n_rows)[kept] for own, n_rows in sides)
    return float(((after - before) * np.log(after / before)).sum())


def _drift(model: Model, table: Table, weights: Floats) -> Iterator[dict[str, Any]]:
    trained = model.training_record.get("gaps")
    shares = weights / weights.sum()
    for feature in model.used_features:
        column = model.schema.columns[feature]
        cells = table.unseen.get(feature, {})
        unseen = float(shares[list(cells)].sum())
        is_missing = np.isnan(table.values[:, feature])
        is_missing[list(cells)] = False
        missing = float(shares[is_missing].sum())
        before = trained.get(column.name, 0.0) if trained is not None else None
        usual = min(max(before or 0.0, 0.0), 1.0)
        error = np.sqrt(
            usual * (1 - usual) * ((shares**2).sum() + 1 / max(model.training_record.get("rows") or 1, 1))
        )
        if not column.formula and (unseen or missing - usual > max(MIN_GROWTH, BEYOND_CHANCE * error)):
            yield {"column": column.name, "train_gaps": before, "gaps": missing, "unseen": unseen}


def _importances(
    model: Model, table: Table, target: Target, weights: Floats, n_threads: int
) -> dict[str, float]:
    """How much shuffling each column raises the error, highest first."""
    rng = np.random.default_rng(0)
    inputs = model.schema.inputs
    max_rows = max(2000, MAX_SHUFFLED_CELLS // max(len(inputs.columns), len(model.target.levels)))
    rows = rng.permutation(np.flatnonzero(weights))[:max_rows]
    values = np.asfortranarray(table.values[rows, : len(inputs.columns)])
    row_errors = model.target_kind.row_errors(target.take(rows))

    def error() -> float:
        estimates = model.answers.estimate(
            with_derived(Table(inputs, values), model.schema).values, n_threads
        )
        return float(np.average(row_errors(estimates), weights=weights[rows]))

    unshuffled = error()
    rises = dict.fromkeys(inputs.names, 0.0)
    for feature in filter(lambda feature: feature < len(rises), model.used_features):
        own = values[:, feature].copy()
        for _ in range(N_SHUFFLES):
            values[:, feature] = rng.permutation(own)
            rises[inputs.columns[feature].name] += (error() - unshuffled) / N_SHUFFLES
        values[:, feature] = own
    return dict(sorted(rises.items(), key=lambda item: -item[1]))
