"""Says when a step has left a leaf smaller than the learner would have made it."""

from gainwood.editing.context import EditContext
from gainwood.editing.editable_tree import EditableTree
from gainwood.errors import warn
from gainwood.learners import params
from gainwood.model.text.numbers import counted

MAX_NAMED = 5
ROUNDING = 1e-9  # in the sums of shared rows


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


def _breaks_min_cases(outline: EditableTree, leaf: int, min_cases: float) -> bool:
    """C4.5 and C5.0 ask for that weight in only two of a test's branches."""
    branches = outline[outline.parents[leaf]].children
    n_large = sum(outline[branch].weight >= min_cases for branch in branches)
    return n_large < 2 and outline[leaf].weight < min_cases


def _warn(outline: EditableTree, leaves: list[int], limit: str) -> None:
    if not leaves:
        return
    named = [f"node {leaf} has {counted(round(outline[leaf].rows))}" for leaf in sorted(leaves)[:MAX_NAMED]]
    if len(leaves) > MAX_NAMED:
        named.append(f"and {len(leaves) - MAX_NAMED:,} more leaves are as small")
    warn(f"a leaf is now under the learner's {limit}: {', '.join(named)}; merge or prune there, or undo")
