"""What the edits cost: the measures before and after, and any leaf left under the learner's limits."""

from gainwood.analysis.new_rows import HeldOut, positive_of, training_answer
from gainwood.data.target import weights_of
from gainwood.editing.context import EditContext
from gainwood.editing.editable_tree import EditableTree
from gainwood.errors import warn
from gainwood.learners import params
from gainwood.model.model import Model
from gainwood.model.targets.scores import MEASURES, Scores, figure_text
from gainwood.model.text.numbers import counted
from gainwood.model.text.tables import Grid

SHOWN = ("accuracy", "auc", "brier", "cost", "rmse", "r2", "deviance_explained", "gini", "concordance")

Measures = dict[str, dict[str, Scores]]  # by moment, and then by rows
MAX_NAMED = 5
ROUNDING = 1e-9  # in the sums of shared rows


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


def warn_of_small_leaves(context: EditContext, before: EditableTree, after: EditableTree) -> None:
    """Only leaves that the step made or shrank are named. An empty one has its own message."""
    shrunk = [
        node
        for node, part in after.parts.items()
        if not part.children
        and part.rows > 0
        and (node not in before.parts or part.rows < before[node].rows - ROUNDING)
    ]
    min_rows = context.task.params.min_leaf_rows
    if min_rows > 1:
        small = [node for node in shrunk if after[node].rows < min_rows - ROUNDING]
        _warn(after, small, f"{params.MIN_SAMPLES_LEAF} of {min_rows:,}")
    if min_cases := getattr(context.learner, "min_cases", None):
        small = [node for node in shrunk if _breaks_min_cases(after, node, min_cases - ROUNDING)]
        _warn(after, small, f"{params.MIN_CASES} of {min_cases:g}")


def _breaks_min_cases(editable: EditableTree, leaf: int, min_cases: float) -> bool:
    """C4.5 and C5.0 ask for that weight in only two of a test's branches."""
    branches = editable[editable.parents[leaf]].children
    n_large = sum(editable[branch].weight >= min_cases for branch in branches)
    return n_large < 2 and editable[leaf].weight < min_cases


def _warn(editable: EditableTree, leaves: list[int], limit: str) -> None:
    if not leaves:
        return
    named = [f"node {leaf} has {counted(round(editable[leaf].rows))}" for leaf in sorted(leaves)[:MAX_NAMED]]
    if len(leaves) > MAX_NAMED:
        named.append(f"and {len(leaves) - MAX_NAMED:,} more leaves are as small")
    warn(f"a leaf is now under the learner's {limit}: {', '.join(named)}; merge or prune there, or undo")
