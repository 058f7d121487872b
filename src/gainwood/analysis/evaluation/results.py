"""The result of an evaluation, and how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from gainwood.arrays import Floats
from gainwood.data.schema import Level
from gainwood.model.targets import TargetKind
from gainwood.model.targets.ranking import Ranking
from gainwood.model.targets.sampling import Intervals
from gainwood.model.targets.scores import MEASURES, Scores, figure_text
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import counted, table_percent
from gainwood.model.text.tables import Grid, as_data, as_html, as_text

MAX_CLASSES = 30  # in the tables that are printed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation:
    """The result of `evaluate`: how well a learner predicts held-out rows.

    It prints as a report, and displays in a notebook. A measure that does not apply is None. Measures are
    weighted by the sample weights, never by class weights. AUC and average precision are means over the
    folds, and KS is that of the folds' mean ROC curve. The other measures pool the held-out rows.

    Attributes
    ----------
    learner : str
        The algorithm's name.
    target : str
        The target's name.
    n_rows : int
        The number of rows tested.
    n_folds : int
        The number of folds; 0 with a test table.
    accuracy : float
        The share of rows predicted correctly.
    balanced_accuracy : float
        The mean of that share over the classes.
    cross_entropy : float
        In nats. It is not clipped, so one wrong row in a pure leaf makes it infinite.
    auc : float
        The area under the ROC curve. With more than two classes, the mean of each class against the rest.
    positive : class label
        The class of interest: the one that you named, or the rarer of two.
    ks, average_precision, brier : float
        The Kolmogorov-Smirnov statistic, average precision and Brier score of the `positive` class.
    cut_offs : list of dict
        What happens if rows are flagged from a given probability of `positive`. The keys are `cut_off`,
        `flagged` (a share of the rows), `precision`, `recall`, `false_alarms`, `cost` and `cheapest`.
    precision, recall, f1 : dict
        By class; 0 where the formula would divide by zero.
    cost : float
        The mean cost per row under `costs`; without them, the error rate.
    has_costs : bool
        Whether the estimator has `costs`.
    classes : tuple
        The class labels.
    confusion : ndarray of shape (n_classes, n_classes)
        Rows are true classes and columns are predicted ones. It is printed for up to 30 classes.
    rmse, mae, r2 : float
        In regression: the root mean squared error, the mean absolute error and R².
    deviance, deviance_explained, gini : float
        For a rate: the mean Poisson deviance of a row, the share of the deviance at one overall rate that the
        model removes, and the Gini of the ordered Lorenz curve of events against exposure.
    concordance : float
        For survival times, Harrell's. It and the Gini are means over the folds.
    intervals : dict
        The 95% interval, as (low, high), of "accuracy" and "auc", or of any other kind's. It is absent
        if the rows cannot give it, as when they are one group.
    fold_scores : list of dict
        Each fold's measures, by name.
    spread : dict
        Each measure's sample standard deviation over the folds.
    baseline : dict
        The measures of a constant prediction: the training folds' class rates and cheapest class, or their
        mean.
    n_leaves, depth : float
        The model's size, as means over the folds.
    warnings : list of str
        A sentence for each case in the notes that applies.

    Notes
    -----
    Accuracy has Wilson's interval, on the effective number of rows. The AUC has DeLong's, on the scale of log
    odds, widened if a class has few rows. The regression measures have the delta method's, on a log scale.
    The rows of a group, and the copies of a row, count as erring together. Whole weights with a median of at
    most 5 count as that many rows, unless `weights_are` says otherwise. In cross-validation each row also
    helps to predict the others, so the variance is doubled, which errs on the wide side. No interval allows
    for rare, huge errors that the rows happen to lack.

    The result warns in these cases:

    - The model does not beat the baseline. They are compared by cost if there are costs, by balanced accuracy
      with `class_weight="balanced"`, and otherwise by accuracy. Regression uses RMSE, or MAE with
      `criterion="absolute_error"`.
    - It does not beat the baseline, but ranks better than chance: its AUC is above 0.5 at the 1% significance
      level. The probabilities are then useful, though the labels are not.
    - Some rows are copies of others. They are kept in one fold; if your own splits separate them, the figures
      are too optimistic.
    - Most test rows are also in the training table, far more than its own repeated rows would explain.
    - One class has at least 80% of the weight.
    - Single trees split on different columns at the root in different folds.
    - The cross-entropy is infinite. The warning counts the rows whose true class had probability 0.
    - The test table has a class not seen in training. Its rows are errors that cost 1.
    - A measure is undefined, because the test rows lack a class or all have the same target, or a class is
      never predicted.
    """

    learner: str
    target: str
    n_rows: int  # that were held out
    n_folds: int  # 0 with a test table
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    cross_entropy: float | None = None  # in nats
    auc: float | None = None
    positive: Level | None = None  # the class of interest, which the next four are of
    ks: float | None = None
    average_precision: float | None = None
    brier: float | None = None
    cut_offs: list[dict[str, Any]] | None = None
    precision: dict[Level, float] | None = None  # by class
    recall: dict[Level, float] | None = None
    f1: dict[Level, float] | None = None
    cost: float | None = None  # per row; without costs, the error rate
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    deviance: float | None = None
    deviance_explained: float | None = None
    gini: float | None = None
    concordance: float | None = None
    intervals: Intervals
    spread: Scores  # the standard deviation over the folds, for the measures that have one
    fold_scores: list[Scores]
    baseline: Scores  # the same measures for one answer to every row, learned on the same folds
    n_leaves: float  # the mean over the folds
    depth: float
    classes: tuple[Level, ...]
    confusion: Floats | None = None  # [true, predicted], in the order of `classes`
    has_costs: bool = False
    warnings: list[str]
    _kind: TargetKind
    _main_measure: str
    _usual_answer: float  # the baseline's: a number, or the position of a class
    _ranking: Ranking | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return every attribute in a form that strict JSON can hold. Infinity becomes "Infinity"."""
        return {item.name: as_data(getattr(self, item.name)) for item in fields(self) if item.name[0] != "_"}

    def _grids(self) -> list[Grid]:
        return [grid(self) for grid in (measure_grid, confusion_grid, class_grid, cut_off_grid)]

    def _notes(self) -> list[str]:
        return [f"Warning: {warning}" for warning in self.warnings]

    def __str__(self) -> str:
        return as_text(heading(self), self._grids(), self._notes())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return as_html(heading(self), self._grids(), self._notes())


def grids_of(evaluation: Evaluation) -> list[Grid]:
    return evaluation._grids()


def notes_of(evaluation: Evaluation) -> list[str]:
    return evaluation._notes()


def ranking_of(evaluation: Evaluation) -> Ranking | None:
    """The held-out rows by their probability of the positive class, if it has rows and others do too."""
    return evaluation._ranking


def performance_text(evaluation: Evaluation) -> str:
    scores = {name: getattr(evaluation, name) for name in _measured(evaluation)}
    return evaluation._kind.performance_text(
        scores, evaluation.baseline, evaluation._main_measure, evaluation._usual_answer
    )


def heading(evaluation: Evaluation) -> str:
    return f"{quote(evaluation.learner)} model of {quote(evaluation.target)}: {_method(evaluation)}"


def measure_grid(evaluation: Evaluation) -> Grid:
    """A row for each measure and for the size, with the baseline beside the model."""
    grid = [["", "model", "95% interval", "spread over folds", "baseline"]]
    for name in _shown(evaluation):
        own = figure_text(name, getattr(evaluation, name))
        spread = figure_text(name, evaluation.spread.get(name))
        baseline = figure_text(name, evaluation.baseline.get(name))
        grid.append([MEASURES[name].title, own, interval_text(evaluation, name), spread, baseline])
    grid.append(["leaves", figure_text("n_leaves", evaluation.n_leaves), "", "", "1"])
    grid.append(["depth", figure_text("depth", evaluation.depth), "", "", "0"])
    filled = [column for column in zip(*grid, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*filled, strict=True)]


def interval_text(evaluation: Evaluation, name: str) -> str:
    return " to ".join(figure_text(name, end) for end in evaluation.intervals.get(name, ()))


def confusion_grid(evaluation: Evaluation) -> Grid:
    """Empty in regression, and with more classes than can be read."""
    if evaluation.confusion is None or len(evaluation.classes) > MAX_CLASSES:
        return []
    names = [quote(label) for label in evaluation.classes]
    rows = zip(names, evaluation.confusion.tolist(), strict=True)
    return [
        ["true \\ predicted", *names],
        *([name, *(figure_text("confusion", weight) for weight in row)] for name, row in rows),
    ]


def class_grid(evaluation: Evaluation) -> Grid:
    if not 0 < len(evaluation.classes) <= MAX_CLASSES:
        return []
    figures = [each or {} for each in (evaluation.precision, evaluation.recall, evaluation.f1)]
    rows = ([quote(label), *(table_percent(each[label]) for each in figures)] for label in evaluation.classes)
    return [["class", "precision", "recall", "F1"], *rows]


def cut_off_grid(evaluation: Evaluation) -> Grid:
    if not evaluation.cut_offs or evaluation.positive is None:
        return []
    title = f"flag {class_text(evaluation.positive)} from probability"
    grid = [[title, "rows flagged", "precision", "recall", "false alarms", "cost per row"]]
    for row in evaluation.cut_offs:
        shares = (row[name] for name in ("flagged", "precision", "recall", "false_alarms"))
        cut_off = "never" if row["cut_off"] is None else str(row["cut_off"])
        if row["cheapest"]:
            cut_off += " (cheapest)"
        figures = ["" if share is None else table_percent(share) for share in shares]
        grid.append([cut_off, *figures, f"{row['cost']:.4f}"])
    return grid


def comparison_text(evaluations: Sequence[Evaluation]) -> str:
    """Evaluations on the same folds, side by side. A warning that they all have is given once."""
    first = evaluations[0]
    grid = [["", *(each.learner for each in evaluations), "baseline"]]
    for name in _shown(first):
        cells = [
            " ± ".join(
                filter(None, (figure_text(name, x) for x in (getattr(each, name), each.spread.get(name))))
            )
            for each in evaluations
        ]
        grid.append([MEASURES[name].title, *cells, figure_text(name, first.baseline.get(name))])
    grid.append(["leaves", *(figure_text("n_leaves", each.n_leaves) for each in evaluations), "1"])
    common = [text for text in first.warnings if all(text in each.warnings for each in evaluations)]
    notes = [f"Warning: {text}" for text in common]
    for each in evaluations:
        notes += [f"Warning ({each.learner}): {text}" for text in each.warnings if text not in common]
    title = f"Models of {quote(first.target)}: {_method(first)}"
    return as_text(title, [grid], notes)


def _method(evaluation: Evaluation) -> str:
    positive = "" if evaluation.positive is None else f"; the positive class is {quote(evaluation.positive)}"
    return rows_text(evaluation) + positive


def rows_text(evaluation: Evaluation) -> str:
    rows = counted(evaluation.n_rows)
    if not evaluation.n_folds:
        return f"tested on {rows}"
    return f"cross-validated on {rows} in {counted(evaluation.n_folds, 'fold', 'folds')}"


def _measured(evaluation: Evaluation) -> list[str]:
    return [name for name in MEASURES if getattr(evaluation, name, None) is not None]


def _shown(evaluation: Evaluation) -> list[str]:
    return [name for name in _measured(evaluation) if name != "cost" or evaluation.has_costs]
