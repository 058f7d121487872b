"""What the model says and how it decides, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from gainwood.analysis.evaluation.results import performance_text
from gainwood.analysis.leaves.table import Leaves
from gainwood.analysis.leaves.tabulating import FEW_ROWS
from gainwood.analysis.new_rows import training_answer
from gainwood.data.schema import Level
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import counted, percent, stand_in_text
from gainwood.model.tree import SHARE
from gainwood.pictures.report.subject import Measured, Subject

MAX_CLASSES = 6  # that are named


def summary(subject: Subject) -> Iterator[str]:
    yield _what_it_predicts(subject)
    yield _how_well(subject.measured[-1]) if subject.measured else "It was not measured on new rows."
    shares = subject.model.importances
    top_columns = [k for k in np.argsort(-shares, kind="stable")[:3] if shares[k] > 0]
    if not top_columns:
        yield "It tests no column, so it gives every row the same answer."
        return
    first, *others = (f"{quote(subject.model.schema.names[k])} ({percent(shares[k])})" for k in top_columns)
    then = f", then {' and '.join(others)}" if others else ""
    yield f"The column that decides most is {first}{then}."
    if subject.leaves is not None and not subject.is_ensemble:
        by_class = subject.model.has_classes and subject.positive is None
        yield from (_largest_groups if by_class else _extremes)(subject, subject.leaves)


def _what_it_predicts(subject: Subject) -> str:
    model = subject.model
    answers = model.answers
    if subject.is_ensemble:
        structure = f"model of {len(answers.members):,} {answers.noun}s"
    elif answers.trees:
        structure = f"tree of {counted(model.n_leaves, 'leaf', 'leaves')}"
    else:
        structure = f"set of {answers.size()}"
    rows = counted(subject.n_training_rows) if subject.n_training_rows else "a table of rows"
    kind = model.target_kind.with_positive(subject.positive)
    baseline = kind.baseline_text(training_answer(model))
    return f"This {structure} predicts {kind.subject_text()}. It learned from {rows}, {baseline}."


def _how_well(measured: Measured) -> str:
    caution = " which flatters it," if measured.flatters else ""
    return f"{measured.title},{caution} {performance_text(measured.evaluation)}"


def _group(subject: Subject, table: Leaves, place: int) -> str:
    """Says whose rows they are, since the tree's counts are always of the training rows."""
    kind = "new" if table.is_of_new_rows else "training"
    rows = table.columns["rows"][place]
    name = f"{'node' if subject.shown.trees else 'rule'} {table.columns['node'][place]}"
    return (
        f"where {table.segments.rules()[place]} ({name}, of {counted(rows, f'{kind} row', f'{kind} rows')})"
    )


def _largest_groups(subject: Subject, table: Leaves) -> Iterator[str]:
    """With no class of interest there is no highest rate, so each class gets its largest group."""
    largest: dict[Level, int] = {}
    for place in np.argsort(-table.columns["rows"], kind="stable").tolist():
        largest.setdefault(table.columns["prediction"][place], place)
    kind = "group that it calls" if subject.shown.trees else "rule that votes for"
    for label, place in list(largest.items())[:MAX_CLASSES]:
        yield f"The largest {kind} {class_text(label)} is {_group(subject, table, place)}."


def _extremes(subject: Subject, table: Leaves) -> Iterator[str]:
    """Of the groups with enough rows to trust, if there are two."""
    columns = table.columns
    kind = table.kind
    figures = columns[kind.figure_column]
    if not kind.has_classes and np.isnan(figures).all():
        figures = columns["prediction"]
    known = np.flatnonzero(~np.isnan(figures) & (columns["rows"] > 0))
    large = known[columns["rows"][known] >= FEW_ROWS]
    ranked = sorted(large if len(large) > 1 else known, key=lambda place: -figures[place])
    if len(ranked) < 2:
        return
    what = kind.figure_title()
    if 1 < len(large) < len(known):
        what += f" in a group of {FEW_ROWS} rows or more"
    for word, place in [("highest", 0), ("lowest", -1)]:
        figure = kind.figure_text(figures[ranked[place]])
        yield f"The {word} {what} is {figure}, {_group(subject, table, ranked[place])}."


def how_it_decides(subject: Subject) -> Iterator[str]:
    """What a reader could not tell from the tree or the rules."""
    model = subject.model
    answers = subject.model.answers
    if model.findings.get("edited"):
        yield "A person has edited this tree. Its counts and rates are those of the rows after the edits."
    if subject.is_ensemble:
        yield _about_members(subject)
    if answers.rule_sets:
        default = quote(model.target.levels[answers.rule_sets[subject.member - 1].default])
        yield (
            "The rules overlap. Every rule that a row meets votes for its class, by its"
            " confidence, and the class"
            f" with most votes wins. A blank meets no condition. A row that meets no rule is {default}."
        )
    if model.costs is not None:
        yield _about_costs(subject)
    if model.settings.get("class_weight"):
        yield (
            "Classes were given weights, so decisions and probabilities lean toward the heavier"
            " ones. The rates shown are the true ones."
        )
    if (alone := subject.shown.only_tree) is None:
        return
    tree = alone.tree
    inner = alone.tree.nodes[alone.tree.nodes["n_children"] > 0]
    if (tree.tests["soft_low"] < tree.tests["soft_high"]).any():
        yield (
            "Thresholds are soft: a row near one goes partly down each side, so it can get another"
            " answer than its leaf's."
        )
    if (inner["missing"] == SHARE).any():
        text = (
            "A row with a blank in a tested column goes down every branch, in the proportions of the training"
            " rows, and gets a blend of their answers."
        )
        if alone.figures.counts_in_part():
            text += " That is why some counts are fractional."
        yield text
    elif len(inner):
        yield "A row with a blank still gets an answer. The tree says where it goes at each test."
    if tree.p_values is not None:
        yield (
            "Each p-value tests a column at its node, and is adjusted for the number of columns. It does not"
            " test the threshold, and it takes no account of the splits above."
        )
    if tree.overruled is not None:
        yield "A leaf that is marked as overruled gives the class that a person chose, whatever its rates."
    if tree.formulas:
        yield f"A leaf's answer is a formula of the row's values. {stand_in_text(tree, model.schema)}".strip()


def _about_members(subject: Subject) -> str:
    model = subject.model
    answers = subject.model.answers
    values = model.reader.read(subject.rows.table, warns=False).values
    text = (
        f"The {answers.noun} shown is number {subject.member} of {len(answers.members):,}"
        f" {'that vote' if answers.is_boosted else 'whose answers are averaged'}. The measures"
        " are of them all."
    )
    if model.settings.get("bootstrap"):
        text += " Each tree saw a sample of the rows and counts only those. A row drawn twice weighs double."
    if not model.has_classes:
        return text
    n_others = (answers.decide(values, 1) != subject.shown.decide(values, 1)).sum()
    return (
        f"{text} For {n_others:,} of {counted(len(values))}, the model's answer is not this {answers.noun}'s."
    )


def _about_costs(subject: Subject) -> str:
    costs = np.asarray(subject.model.costs)
    classes = subject.model.target.levels
    pairs = np.argwhere(costs != 1 - np.eye(len(classes))).tolist()
    errors = [
        f"answering {quote(classes[said])} when the truth is {quote(classes[true])} costs"
        f" {costs[true, said]:g}"
        for true, said in pairs
    ]
    listed = "; ".join(
        [*errors[:MAX_CLASSES], "and so on" if errors[MAX_CLASSES:] else "any other error costs 1"]
    )
    answers = subject.model.answers
    if answers.is_boosted and answers.costs is not None:
        effect = "So the vote goes to the class of least expected cost, which may have fewer votes."
    elif answers.rule_sets:
        effect = "They shaped the rules."
    else:
        effect = "So a leaf gives the class of least expected cost, which may be its rarer one."
    return f"Errors have costs: {listed}. {effect}"
