import math

import numpy as np
import pytest
from model.trees import (
    AGE,
    JOB,
    SCHEMA,
    SIZE,
    build,
    by_level,
    cut,
    leaf,
    naive_visits,
    random_model,
    random_rows,
    split,
)

from gainwood.data.schema import Column
from gainwood.model.text.conditions import (
    Condition,
    Cut,
    Passes,
    edge_conditions,
    path_conditions,
    quote,
    walk,
)
from gainwood.model.tree import AS_MISSING

LEAF = leaf(1, 1)


def edges(test, n_children=2, **rule):
    tree = build(split(test, *[LEAF] * n_children, **rule))
    return [str(condition) for condition in edge_conditions(tree, SCHEMA, 0)]


@pytest.mark.parametrize(
    ("below", "threshold", "above", "step", "shown"),
    [
        (5, 5.5, 6, 1, "5"),
        (70, 75, 85, 1, "75"),
        (20, 21.75, 23.5, 0.1, "21.7"),
        (0.1, 0.39999999999999997, 0.7, 0.1, "0.3"),
        (0.12341, 0.123425, 0.12344, 1e-5, "0.12342"),
        (-6, -5.5, -5, 1, "-6"),
        (1700000000, 1700000000.5, 1700000001, 1, "1700000000"),
        (0.699999988079071, 0.70000001788, 0.9, 0.1, "0.7"),
        (0.10000000149011612, 0.1000000052, 0.3, 0.1, "0.1"),
        (5, 5.5, 6, None, "5.5"),
        (0.1, 0.39999999999999997, 0.7, None, "0.3999999"),
        (1 / 3, 1 / 3, 1, None, "0.3333334"),
        (1 / 3, 0.33333334, 0.33333335, None, "0.33333334"),
        (1e-300, 1.5e-300, 2e-300, None, "1.5e-300"),
        (1e300, 1.5e300, 2e300, None, "1.5e+300"),
    ],
)
def test_a_threshold_prints_at_its_columns_precision(below, threshold, above, step, shown):
    assert Cut(float(threshold), below, above).text(Column("x", step=step)) == shown


def test_a_printed_threshold_always_parts_the_training_values():
    rng = np.random.default_rng(0)
    for below in (rng.normal(size=200) * 10.0 ** rng.integers(-9, 18, 200)).tolist():
        above = max(below + abs(below) * 10.0 ** -int(rng.integers(18)), math.nextafter(below, math.inf))
        assert below <= float(Cut(below, below, above).text(Column("x"))) < above


@pytest.mark.parametrize(
    ("below", "above", "step", "shown"),
    [
        ("2024-01-01", "2024-06-01", 86400, "2024-03-17"),
        ("1950-01-01", "1950-01-02", 86400, "1950-01-01"),
        ("2024-01-01T09:00", "2024-01-01T10:00", 60, "2024-01-01 09:30"),
        ("2024-01-01T09:00:01", "2024-01-01T09:00:03", 1, "2024-01-01 09:00:02"),
        ("2024-01-01T09:00:01.2", "2024-01-01T09:00:01.4", None, "2024-01-01 09:00:01.300"),
    ],
)
def test_a_date_prints_at_its_columns_precision(below, above, step, shown):
    below, above = (int(np.datetime64(moment, "ms").astype(int)) / 1000 for moment in (below, above))
    assert Cut((below + above) / 2, below, above).text(Column("day", "date", step=step)) == shown


def test_gaps_are_mentioned_only_where_training_met_them():
    assert edges(cut(AGE, 30), missing=1, saw_missing=True) == ["age <= 30", "age > 30 or missing"]
    assert edges(cut(AGE, 30), missing=1) == ["age <= 30", "age > 30"]
    assert edges(cut(AGE, 30), saw_missing=True) == ["age <= 30", "age > 30"]


def test_a_gap_that_surrogates_send_is_promised_to_no_branch():
    assert edges([cut(AGE, 30), cut(SIZE, 1)], missing=1, saw_missing=True) == ["age <= 30", "age > 30"]


def test_a_branch_for_gaps_alone():
    assert edges(cut(AGE, math.inf), missing=1, saw_missing=True) == ["age is not missing", "age is missing"]
    assert edges(cut(AGE, 30), 3, missing=2, saw_missing=True)[2] == "age is missing"
    assert edges(by_level(JOB, {0: 0}), missing=1, saw_missing=True) == ["job = fixed", "job is missing"]


def test_unlisted_levels_are_named_where_they_go():
    expected = ["job = fixed", "job in {freelance, none, part-time}"]
    assert edges(by_level(JOB, {0: 0, 1: 1}, unlisted=1)) == expected
    assert edges(by_level(JOB, {0: 0, 1: 1}, AS_MISSING), missing=1) == expected
    assert edges(by_level(JOB, {0: 0, 1: 1})) == ["job = fixed", "job = freelance"]


def test_an_ordered_column_prints_level_names():
    assert edges(cut(SIZE, 1.5)) == ["size <= M", "size > M"]
    assert edges(cut(SIZE, 0)) == ["size = S", "size > S"]
    assert edges(by_level(SIZE, {0: 0, 1: 1, 2: 1, 3: 0})) == ["size in {S, XL}", "S < size <= L"]


def test_a_path_has_one_condition_a_column():
    inner = split(cut(AGE, 45), LEAF, LEAF, missing=1, saw_missing=True)
    jobs = split(by_level(JOB, {0: 0, 1: 0, 2: 1}), inner, LEAF, missing=0, saw_missing=True)
    tree = build(split(cut(AGE, 30), LEAF, jobs, missing=1))
    job = "job in {fixed, freelance} or missing"
    assert list(map(str, path_conditions(tree, SCHEMA, 5))) == ["30 < age <= 45", job]
    assert list(map(str, path_conditions(tree, SCHEMA, 6))) == ["age > 45 or missing", job]
    assert path_conditions(tree, SCHEMA, 0) == []


def test_a_long_level_set_is_shortened():
    column = Column("zip", "category", tuple(range(30)))
    most, half = (Condition(0, column, levels=frozenset(range(n))) for n in (28, 12))
    assert str(most) == "zip not in {28, 29}"
    assert str(half) == "zip in {0, 1, 2, 3, 4, 5, 6, 7, ... 4 more}"
    assert half.text(max_levels=None).endswith("7, 8, 9, 10, 11}")


@pytest.mark.parametrize("name", ["two words", "é", "o'k", "a:b", "a|b", "01000"])
def test_plain_names_print_as_typed(name):
    assert quote(name) == name


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("a,b", '"a,b"'),
        ("", '""'),
        ("a ", '"a "'),
        ("missing", '"missing"'),
        ("this or that", '"this or that"'),
        ("<=50K", '"<=50K"'),
        ("a\nb", r'"a\nb"'),
        ("\x1b[31m", r'"\u001b[31m"'),
        ("é\u202e", r'"é\u202e"'),
        ('5" \\', r'"5\" \\"'),
    ],
)
def test_names_that_could_be_misread_are_quoted(name, shown):
    assert quote(name) == shown


def holds(condition, value):
    if math.isnan(value):
        return condition.missing == Passes.ALWAYS
    if condition.column.has_levels:
        return int(value) in condition.levels
    above_low = not condition.low or value > condition.low.threshold
    return condition.known and above_low and (not condition.high or value <= condition.high.threshold)


@pytest.mark.parametrize("seed", range(12))
def test_rows_that_meet_a_path_reach_its_node(seed):
    tree, values = random_model(seed).predictor, random_rows(seed).values
    paths = {node: list(path.values()) for node, _, path in walk(tree, SCHEMA)}
    assert all(path == path_conditions(tree, SCHEMA, node) for node, path in paths.items())
    met = 0
    for row in values:
        reached = {node for node, _, _ in naive_visits(tree, row)}
        meets = {node for node, path in paths.items() if all(holds(c, row[c.feature]) for c in path)}
        assert meets <= reached
        met += len(meets)
    assert met > 0
