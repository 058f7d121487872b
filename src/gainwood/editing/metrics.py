"""What the edits cost: the measures at the start, before the last step and now."""

from gainwood.analysis.new_rows import HeldOut, positive_of, training_answer
from gainwood.data.target import weights_of
from gainwood.model.model import Model
from gainwood.model.targets.scores import MEASURES, Scores, figure_text
from gainwood.model.text.tables import Grid

SHOWN = ("accuracy", "auc", "brier", "cost", "rmse", "r2")

Measures = dict[str, dict[str, Scores]]  # by moment, and then by rows


def scores_on(model: Model, rows: HeldOut, n_threads: int) -> Scores:
    from gainwood.analysis.evaluation.scoring import round_of  # only measuring waits for scikit-learn

    table = model.reader.read(rows.table, warns=False)
    rows = HeldOut(table, rows.target, weights_of(rows.target, rows.weights))
    positive = positive_of(model, None) if len(model.target.levels) == 2 else None
    scored = round_of(model, training_answer(model), rows, positive, n_threads)
    return {"leaves": model.n_leaves} | scored.scores()


def metrics_grid(measures: Measures, has_costs: bool) -> Grid:
    """A column for each moment."""
    moments = list(measures.values())
    grid = [
        ["", *measures],
        ["leaves", *(figure_text("leaves", each["training"]["leaves"]) for each in moments)],
    ]
    for rows, scores in moments[-1].items():
        for name in SHOWN:
            if name in scores and (has_costs or name != "cost"):
                figures = [figure_text(name, each[rows].get(name)) for each in moments]
                grid.append([f"{rows} {MEASURES[name].title}", *figures])
    return grid
