"""What leads to a node, as a recipe records it, so that no step is repeated on a different group of rows."""

import math

from gainwood.data.schema import Column
from gainwood.editing.editable_tree import Part
from gainwood.editing.recipes import Branch
from gainwood.model.text.conditions import Cut, quote


def branch_of(part: Part, position: int, column: Column) -> Branch:
    """What the node's primary test asks of the rows of one branch."""
    test = part.tests[0]
    missing = part.missing == position if part.saw_missing else None
    if test["n_levels"]:
        listed = part.levels[: test["n_levels"]].tolist()
        if test["unlisted"] == position:
            others = [column.levels[level] for level, branch in listed if branch >= 0 and branch != position]
            return Branch(other_than=others, missing=missing)
        return Branch(
            levels=[column.levels[level] for level, branch in listed if branch == position], missing=missing
        )
    threshold = float(test["threshold"])
    if not math.isfinite(threshold) or position > 1:
        return Branch(missing=missing)
    if column.has_levels:
        n_lower = math.floor(threshold) + 1
        levels = column.levels[n_lower:] if position else column.levels[:n_lower]
        return Branch(levels=list(levels), missing=missing)
    return Branch(over=threshold, missing=missing) if position else Branch(up_to=threshold, missing=missing)


def are_alike(recorded: Branch, found: Branch, column: Column) -> bool:
    """Two thresholds are alike if they print alike. Missing values count only if both tests met some."""
    if None not in (recorded.missing, found.missing) and recorded.missing != found.missing:
        return False
    return _meaning(recorded, column) == _meaning(found, column)


def branch_text(branch: Branch, column: Column) -> str:
    name = quote(column.name)
    if branch.up_to is not None:
        text = f"{name} <= {_threshold_text(branch.up_to, column)}"
    elif branch.over is not None:
        text = f"{name} > {_threshold_text(branch.over, column)}"
    elif branch.levels is not None:
        text = f"{name} in {{{', '.join(map(quote, branch.levels))}}}"
    elif branch.other_than is not None:
        text = f"{name} not in {{{', '.join(map(quote, branch.other_than))}}}"
    else:
        return f"{name} is missing" if branch.missing else f"{name} is not missing"
    return f"{text} or missing" if branch.missing else text


def _meaning(branch: Branch, column: Column) -> list[object]:
    ends = [None if end is None else _threshold_text(end, column) for end in (branch.up_to, branch.over)]
    sets = [None if levels is None else set(levels) for levels in (branch.levels, branch.other_than)]
    return [*ends, *sets]


def _threshold_text(threshold: float, column: Column) -> str:
    return Cut(threshold, -math.inf, math.inf).text(column)
