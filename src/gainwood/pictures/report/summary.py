"""What the model says and how it decides, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from gainwood.analysis.leaves.table import LeafTable
from gainwood.analysis.leaves.tabulating import FEW_ROWS
from gainwood.analysis.new_rows import training_answer
from gainwood.data.schema import Level
from gainwood.learners.params.param import either
from gainwood.model.targets import kind_of
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import counted, estimate_text, percent, stand_in_text, table_percent
from gainwood.model.tree import SHARE
from gainwood.pictures.report.subject import Measured, Subject

MAX_CLASSES = 6  # that are named


def summary(subject: Subject) -> Iterator[str]:
    yield _what_it_predicts(subject)
    yield _how_well(subject, subject.measured[-1]) if subject.measured else "It was not measured on new rows."
    shares = subject.model.importances
    leaders = [k for k in np.argsort(-shares, kind="stable")[:3] if shares[k] > 0]
    if not leaders:
        yield "It tests no column, so it gives every row the same answer."
        return
    first, *others = (f"{quote(subject.model.schema.names[k])} ({percent(shares[k])})" for k in leaders)
    then = f", then {' and '.join(others)}" if others else ""
    yield f"The column that decides most is {first}{then}."
    if subject.leaves is not None and not subject.is_ensemble:
        by_class = subject.model.has_classes and subject.positive is None
        yield from (_largest_groups if by_class else _extremes)(subject, subject.leaves)


def _what_it_predicts(subject: Subject) -> str:
    model, answers, usual = subject.model, subject.model.answers, training_answer(subject.model)
    name, classes, n_rows = quote(model.target.name), model.target.levels, subject.n_training_rows
    kind = (
        f"tree of {counted(model.n_leaves, 'leaf', 'leaves')}"
        if answers.trees
        else f"set of {answers.size()}"
    )
    kind = f"model of {len(answers.members):,} {answers.noun}s" if subject.is_ensemble else kind
    learned = f"It learned from {counted(n_rows) if n_rows else 'a table of rows'}"
    if not classes:
        return (
            f"This {kind} predicts {name}. {learned}, whose mean is {estimate_text(usual[0], model.target)}."
        )
    among = (
        either(list(map(quote, classes)))
        if len(classes) <= MAX_CLASSES
        else f"one of {len(classes):,} classes"
    )
    shown = int(usual.argmax()) if subject.positive is None else subject.positive
    return (
        f"This {kind} predicts {name}: {among}. {learned}, of which {percent(usual[shown])} are"
        f" {class_text(classes[shown])}."
    )


def _how_well(subject: Subject, measured: Measured) -> str:
    own, baseline = measured.evaluation, measured.evaluation.baseline
    lead = measured.title + (", which flatters it," if measured.flatters else ",")
    if own.accuracy is None:
        mine, usual = (
            estimate_text(error or 0, subject.model.target, -2) for error in (own.mae, baseline["mae"])
        )
        return f"{lead} it is off by {mine} on average, against {usual} for always answering the mean."
    text = (
        f"{lead} it is right for {table_percent(own.accuracy)} of rows, against"
        f" {table_percent(baseline['accuracy'])} for giving every row the same answer."
    )
    if own.has_costs:
        text += f" Its errors cost {own.cost:.3g} a row, against {baseline['cost']:.3g}."
    if own.auc is not None and len(own.classes) == 2 and own.positive is not None:
        text += (
            f" Given one row that is {class_text(own.positive)} and one that is not, it picks the right one"
            f" {percent(own.auc)} of the time (the AUC); chance gives 50%."
        )
    return text


def _group(subject: Subject, table: LeafTable, place: int) -> str:
    """Says whose rows they are, since the tree's counts are always of the training rows."""
    kind, rows = "new" if table._is_of_new_rows else "training", table._columns["rows"][place]
    name = f"{'node' if subject.shown.trees else 'rule'} {table._columns['node'][place]}"
    return (
        f"where {table._segments.rules()[place]} ({name}, of {counted(rows, f'{kind} row', f'{kind} rows')})"
    )


def _largest_groups(subject: Subject, table: LeafTable) -> Iterator[str]:
    """With no class of interest there is no highest rate, so each class gets its largest group."""
    largest: dict[Level, int] = {}
    for place in np.argsort(-table._columns["rows"], kind="stable").tolist():
        largest.setdefault(table._columns["prediction"][place], place)
    kind = "group that it calls" if subject.shown.trees else "rule that votes for"
    for label, place in list(largest.items())[:MAX_CLASSES]:
        yield f"The largest {kind} {class_text(label)} is {_group(subject, table, place)}."


def _extremes(subject: Subject, table: LeafTable) -> Iterator[str]:
    """Of the groups with enough rows to trust, if there are two."""
    columns, target = table._columns, subject.model.target
    figures = columns["rate" if kind_of(target).has_classes else "mean"]
    figures = (
        columns["prediction"] if not kind_of(target).has_classes and np.isnan(figures).all() else figures
    )
    known = np.flatnonzero((figures == figures) & (columns["rows"] > 0))
    large = known[columns["rows"][known] >= FEW_ROWS]
    ranked = sorted(large if len(large) > 1 else known, key=lambda place: -figures[place])
    what = "mean" if table.positive is None else f"rate of {class_text(table.positive)}"
    for word, place in zip(("highest", "lowest"), ranked[:1] + ranked[1:][-1:], strict=False):
        figure = (
            percent(figures[place])
            if kind_of(target).has_classes
            else estimate_text(figures[place], target, -1)
        )
        size = f" in a group of {FEW_ROWS} rows or more" * (1 < len(large) < len(known))
        yield f"The {word} {what}{size} is {figure}, {_group(subject, table, place)}."


def how_it_decides(subject: Subject) -> Iterator[str]:
    """What a reader could not tell from the tree or the rules."""
    model, answers = subject.model, subject.model.answers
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
    tree, inner = alone.tree, alone.tree.nodes[alone.tree.nodes["n_children"] > 0]
    if (tree.tests["soft_low"] < tree.tests["soft_high"]).any():
        yield (
            "Thresholds are soft: a row near one goes partly down each side, so it can get another"
            " answer than its leaf's."
        )
    if (inner["missing"] == SHARE).any():
        yield (
            "A row with a blank in a tested column goes down every branch, in the proportions"
            " of the training rows,"
            " and gets a blend of their answers."
            + " That is why some counts are fractional."
            * alone.figures.counts_in_part()
        )
    elif len(inner):
        yield "The tree says, for each test, where a row with a blank goes."
    if tree.overruled is not None:
        yield "A leaf that is marked as overruled gives the class that a person chose, whatever its rates."
    if tree.formulas:
        yield f"A leaf's answer is a formula of the row's values. {stand_in_text(tree, model.schema)}".strip()


def _about_members(subject: Subject) -> str:
    model, answers = subject.model, subject.model.answers
    values = model.reader.read(subject.rows.table, warns=False).values
    text = (
        f"The {answers.noun} shown is number {subject.member} of {len(answers.members):,}"
        f" {'that vote' if answers.is_boosted else 'whose answers are averaged'}. The measures"
        " are of them all."
    )
    if model.settings.get("bootstrap"):
        text += " Each tree saw a sample of the rows, and counts only those."
    if not model.has_classes:
        return text
    n_others = (answers.decide(values, 1) != subject.shown.decide(values, 1)).sum()
    return (
        f"{text} For {n_others:,} of {counted(len(values))}, the model's answer is not this {answers.noun}'s."
    )


def _about_costs(subject: Subject) -> str:
    costs, classes = np.asarray(subject.model.costs), subject.model.target.levels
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
