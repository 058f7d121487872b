"""Measures a fitted model on new rows, and what has changed since its training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gainwood.analysis.evaluation.results import Evaluation
from gainwood.analysis.evaluation.scoring import figures_of, round_of
from gainwood.analysis.new_rows import (
    HeldOut,
    held_out_for,
    positive_if_any,
    training_answer,
)
from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.data.derived import with_derived
from gainwood.data.table import quoted
from gainwood.data.target import weights_of
from gainwood.model.model import Model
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
    """

    psi: float | None  # of the leaves' shares; None unless the model is one tree
    importances: dict[str, float]  # by column, highest first: how much shuffling it raises the squared error
    drift: list[dict[str, Any]]  # each column with more missing values, or with unseen levels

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
        return [*super()._grids(), *(grid for grid in (importances, drift) if grid[1:])]

    def _notes(self) -> list[str]:
        if self.psi is None:
            return ["Only a single tree has a stability index (PSI).", *super()._notes()]
        moved = next(
            (f"have shifted {how}" for limit, how in SHIFTED.items() if self.psi >= limit), "are stable"
        )
        return [f"The leaves' shares of the rows {moved}: PSI {self.psi:.3f}.", *super()._notes()]


def validate(model: Any, X: Any, y: Any, *, positive: Any = None, sample_weight: Any = None) -> Validation:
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

    Returns
    -------
    validation : Validation
        The measures that `evaluate` gives, with a stability index, column drift and permutation importances.
    """
    model = model_of(model)
    return validation_of(model, held_out_for(model, X, y, sample_weight), positive)


def validation_of(model: Model, rows: HeldOut, positive: Any = None, n_threads: int = 1) -> Validation:
    position = positive_if_any(model, positive)
    weights = weights_of(rows.target, rows.weights)
    table = model.reader.read(rows.table)
    own = round_of(model, training_answer(model), rows._replace(weights=weights), position, n_threads)
    figures = figures_of([own], are_counts=False, row_worth=1.0)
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
        psi=_stability(model, table.values, weights),
        importances=_importances(model, table, rows.target.values, weights, n_threads),
        drift=drift,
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
    model: Model, table: Table, targets: Floats, weights: Floats, n_threads: int
) -> dict[str, float]:
    """How much shuffling each column raises the error, highest first."""
    rng = np.random.default_rng(0)
    inputs = model.schema.inputs
    max_rows = max(2000, MAX_SHUFFLED_CELLS // max(len(inputs.columns), len(model.target.levels)))
    rows = rng.permutation(np.flatnonzero(weights))[:max_rows]
    values = np.asfortranarray(table.values[rows, : len(inputs.columns)])
    row_errors = model.target_kind.row_errors(targets[rows])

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
