"""Columns that name their rows, or groups of them. A tree can learn such names by heart, and look perfect."""

import re

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.schema import Column
from gainwood.data.target import Target

MIN_NAMED_VALUES = 10  # under a name that says what the column is
MIN_VALUES = 30  # without one; a smaller table may just have varied values
MIN_SHARE = 0.9  # of the rows that have a value, the number of different values
FEW_LEVELS = 20  # any table may have this many
MIN_ROWS_A_LEVEL = 10  # for each level beyond those; with fewer, some grouping of the levels fits any target

KEY_WORDS = {"id", "rowid", "key", "uid", "uuid", "guid", "pk"}
# Alone, these name a counter of rows. After another word they may name a quantity, as in price_index.
COUNTER_WORDS = {
    *("index", "idx", "row", "rownum", "rownames", "record", "serial", "seq", "obs"),
    *("no", "nr", "num", "number", "#"),
}
PERSON_WORDS = {"customer", "client", "user", "patient", "subject", "member", "account", "name", "phone"}
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


def is_identifier(column: Column, values: Floats) -> bool:
    """Whether it identifies each row. Numbers need a telling name, since a year also counts up."""
    if len(values) and float(values[0]) % 1 > 0:  # it rules out most of a wide table at once
        return False
    words = _words(column)
    is_named = _is_key(words) or (bool(words) and COUNTER_WORDS.issuperset(words))
    if column.kind == "category":
        if len(column.levels) < len(values) / 2:
            return False
        is_named = is_named or not COUNTER_WORDS.isdisjoint(words[-1:])
        return _differs_by_row(values, MIN_NAMED_VALUES if is_named else MIN_VALUES)
    if column.kind != "number" or not is_named or not _are_whole(values):
        return False
    if _is_key(words):
        return _differs_by_row(values, MIN_NAMED_VALUES)
    return _counts_rows(values, 0.5)


def may_count_rows(column: Column, values: Floats) -> bool:
    """Whether it counts up under a name such as invoice_number. It may be data, as cycle_number is."""
    if column.kind != "number" or COUNTER_WORDS.isdisjoint(_words(column)[-1:]):
        return False
    return _are_whole(values) and _counts_rows(values, MIN_SHARE)


def is_followed_by(values: Floats, target: Target) -> bool:
    """Whether the target differs, beyond chance, between stretches of the rows in this column's order."""
    known = ~np.isnan(values) & ~np.isnan(target.values)
    targets = target.values[known][np.argsort(values[known], kind="stable")]
    n_stretches = min(10, len(targets) // 5)
    if n_stretches < 2 or np.ptp(targets) == 0:
        return False
    stretches = np.arange(len(targets)) * n_stretches // len(targets)
    sizes = np.bincount(stretches)
    if target.has_classes:
        classes = np.unique(targets, return_inverse=True)[1]
        n_classes = int(classes.max()) + 1
        counts = np.bincount(stretches * n_classes + classes, minlength=n_stretches * n_classes)
        expected = np.outer(sizes, np.bincount(classes)).ravel() / len(targets)
        chi_square = ((counts - expected) ** 2 / expected).sum()
        freedom = (n_stretches - 1) * (n_classes - 1)
    else:
        scores = (targets - targets.mean()) / targets.std()
        chi_square = (np.bincount(stretches, scores) ** 2 / sizes).sum()
        freedom = n_stretches - 1
    return bool(chi_square > freedom + 4 * (2 * freedom) ** 0.5)


def names_groups(column: Column, values: Floats, target: Target) -> bool:
    """Whether it names people or things that have several rows each.

    Email addresses do. Another column of many values must show two of three signs: a name such as
    customer_id, too few rows for so many values, and one target for each value.
    """
    words = _words(column)
    is_named = _is_key(words) or not PERSON_WORDS.isdisjoint(words[-1:])
    if holds_addresses(column):
        return True
    if column.kind == "category":
        if len(column.levels) < MIN_VALUES:
            return False
    elif column.kind != "number" or not is_named or not _are_whole(values):
        return False
    known = ~np.isnan(values) & ~np.isnan(target.values)
    distinct, codes = np.unique(values[known], return_inverse=True)
    if len(distinct) < MIN_VALUES:
        return False
    signs = [
        is_named,
        are_too_many(len(distinct), len(codes)),
        _has_one_target_each(codes, target.values[known]),
    ]
    return sum(signs) >= 2


def holds_addresses(column: Column) -> bool:
    if len(column.levels) < MIN_NAMED_VALUES:
        return False
    sample = column.levels[:: len(column.levels) // MIN_NAMED_VALUES]
    return 2 * sum(EMAIL.fullmatch(str(level)) is not None for level in sample) > len(sample)


def are_too_many(n_levels: int, n_rows: int) -> bool:
    return (n_levels - FEW_LEVELS) * MIN_ROWS_A_LEVEL > n_rows


def _has_one_target_each(codes: np.ndarray, targets: Floats) -> bool:
    """Whether rows with the same code disagree under a tenth as often as any two rows do."""
    order = np.argsort(codes, kind="stable")
    is_pair = np.diff(codes[order]) == 0
    n_disagreeing = np.count_nonzero(np.diff(targets[order])[is_pair])
    shares = np.unique(targets, return_counts=True)[1] / len(targets)
    by_chance = np.count_nonzero(is_pair) * (1 - (shares**2).sum())
    return bool(10 * (n_disagreeing + 1) < by_chance)


def _words(column: Column) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|#", column.name)]


def _is_key(words: list[str]) -> bool:
    return bool(words) and (words[-1] in KEY_WORDS or words[0] == "id")


def _are_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def _differs_by_row(values: Floats, min_values: int) -> bool:
    known = values[~np.isnan(values)]
    return len(np.unique(known)) >= max(min_values, MIN_SHARE * len(known))


def _counts_rows(values: Floats, min_share: float) -> bool:
    """Whether they all differ, and fill this share of their range: some rows may have been dropped."""
    known = values[~np.isnan(values)]
    if len(known) < MIN_NAMED_VALUES:
        return False
    return bool(len(np.unique(known)) == len(known) >= min_share * np.ptp(known))
