import numpy as np
import pytest
from model.trees import (
    AGE,
    JOB,
    build,
    by_level,
    cut,
    leaf,
    naive_visits,
    random_model,
    random_rows,
    rows,
    split,
)

from gainwood.model.predict import routing
from gainwood.model.predict.routing import Router, in_batches
from gainwood.model.tree import AS_MISSING, SHARE, STOP

SEEDS = range(24)


def assert_ends_as_a_naive_walk(tree, values):
    """Many rows fill the lanes, and five do not. A wide table's cells are written only as needed."""
    ends = [[node for node, _, is_end in naive_visits(tree, row) if is_end] for row in values]
    expected, router = [nodes[0] if len(nodes) == 1 else -1 for nodes in ends], Router(tree)
    assert router.end_nodes(np.tile(values, (4, 1))).tolist() == expected * 4
    assert router.end_nodes(np.pad(values, ((0, 0), (0, 200)))).tolist() == expected
    for first in range(0, len(values), 5):
        assert router.end_nodes(values[first : first + 5]).tolist() == expected[first : first + 5]


@pytest.mark.parametrize("seed", SEEDS)
def test_end_nodes_match_a_naive_walk(seed):
    assert_ends_as_a_naive_walk(random_model(seed).predictor, random_rows(seed).values)


@pytest.mark.parametrize("missing", [0, 1, STOP, SHARE])
@pytest.mark.parametrize("unlisted", [0, STOP, AS_MISSING])
@pytest.mark.parametrize("last", [4, 5, 70, 5000])
def test_levels_end_alike_however_sparse_their_map(last, unlisted, missing):
    below = split(by_level(JOB, {1: 0, last: 1}, unlisted), leaf(1, 2), leaf(2, 1), missing=missing)
    test = by_level(JOB, {0: 0, 1: 1, 2: AS_MISSING, last: 1}, unlisted)
    levels = [0, 1, 2, 3, last - 1, last, last + 1, last + 2, 9999, np.nan]
    assert_ends_as_a_naive_walk(
        build(split(test, leaf(3, 1), below, missing=missing)), rows(job=levels).values
    )


@pytest.mark.parametrize("beside_levels", [False, True])
@pytest.mark.parametrize("missing", [0, 1, STOP, SHARE])
@pytest.mark.parametrize("threshold", [-2.5, 0.0, 1e300, np.inf])
def test_extreme_numbers_take_their_side_of_a_threshold(threshold, missing, beside_levels):
    low = split(by_level(JOB, {0: 0}), leaf(1, 0), missing=0) if beside_levels else leaf(1, 0)
    tree = build(split(cut(AGE, threshold), low, leaf(0, 1), missing=missing))
    ages = [-np.inf, -1e300, -2.5, -1, -0.0, 0, 5e-324, 3, 1e300, np.inf, np.nan]
    assert_ends_as_a_naive_walk(tree, rows(age=ages).values)


def test_a_lone_leaf_takes_every_row():
    router, values = Router(build(leaf(1, 2))), random_rows(0).values
    assert router.end_nodes(values).tolist() == [0] * len(values)
    assert router.end_nodes(values[:0], 2).size == 0


@pytest.mark.parametrize("n_trees", [1, 100])
@pytest.mark.parametrize("n_threads", [1, 2, 50])
@pytest.mark.parametrize("n_rows", [0, 1, 7, 8, 45])
def test_batches_are_short_and_hold_each_row_once(monkeypatch, n_rows, n_threads, n_trees):
    monkeypatch.setattr(routing, "ROWS_A_CALL", 7)
    spans = []
    in_batches(lambda first, end: spans.append(range(first, end)), n_rows, n_threads, n_trees)
    assert sorted(row for span in spans for row in span) == list(range(n_rows))
    assert max(map(len, spans)) <= 7


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_a_row_ends_alike_wherever_it_is_in_a_long_table(seed):
    router, values = Router(random_model(seed).predictor), random_rows(seed).values
    rows = np.random.default_rng(seed).integers(len(values), size=1301)  # many tiles
    np.testing.assert_array_equal(router.end_nodes(values[rows]), router.end_nodes(values)[rows])


@pytest.mark.parametrize("seed", SEEDS)
def test_visits_match_a_naive_walk(seed):
    tree, values = random_model(seed).predictor, random_rows(seed).values
    starts, nodes, shares = Router(tree).visits(values)
    for row, start, stop in zip(values, starts[:-1], starts[1:], strict=True):
        expected = {node: share for node, share, _ in naive_visits(tree, row)}
        passed = nodes[start:stop].tolist()
        assert dict(zip(passed, shares[start:stop], strict=True)) == pytest.approx(expected)
        assert all(tree.parents[node] in passed[:place] for place, node in enumerate(passed) if node)


@pytest.mark.parametrize("seed", SEEDS)
def test_blend_matches_a_naive_walk(seed):
    tree, values = random_model(seed).predictor, random_rows(seed).values
    payload = np.random.default_rng(seed).random((len(tree.nodes), 3))
    expected = [
        sum(share * payload[node] for node, share, is_end in naive_visits(tree, row) if is_end)
        for row in values
    ]
    np.testing.assert_allclose(Router(tree).blend(values, payload), expected)


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("order", "CF")
def test_batches_threads_and_memory_order_change_nothing(monkeypatch, n_threads, order):
    tree, values = random_model(0).predictor, random_rows(0).values
    router = Router(tree)
    ends, blended = router.end_nodes(values), router.blend(values, tree.values)
    monkeypatch.setattr(routing, "ROWS_A_CALL", 7)
    values = np.array(values, order=order)
    values.flags.writeable = False
    np.testing.assert_array_equal(router.end_nodes(values, n_threads), ends)
    np.testing.assert_array_equal(router.blend(values, tree.values, n_threads), blended)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_kernel_shares_a_missing_row_by_the_missing_shares_of_the_tree(seed):
    tree = random_model(seed).predictor
    tree.nodes["missing"] = SHARE
    _, nodes, shares = Router(tree).visits(np.full((1, 4), np.nan))
    by_node = dict(zip(nodes.tolist(), shares.tolist(), strict=True))
    assert sorted(by_node) == list(range(len(tree.nodes)))
    for node in range(1, len(tree.nodes)):
        np.testing.assert_equal(by_node[node], by_node[tree.parents[node]] * tree.missing_shares[node])


@pytest.mark.parametrize("threshold", [-0.3, -3.0, 0.0, 0.1, 7.0, 1.7e9 + 0.5, 5e-324, 1e308])
def test_the_numbers_next_to_a_threshold_take_their_side(threshold):
    tree = build(split(cut(AGE, threshold), leaf(1, 0), leaf(0, 1)))
    ages = [threshold * (1 + sign * 2.0**-power) for sign in (-1, 0, 1) for power in (16, 17, 18, 19, 52)]
    ages += [np.nextafter(threshold, -np.inf), np.nextafter(threshold, np.inf)]
    assert_ends_as_a_naive_walk(tree, rows(age=ages).values)


@pytest.mark.parametrize("unlisted", [0, 1])
@pytest.mark.parametrize("last", [27, 28, 29, 30, 31, 32])
def test_levels_end_alike_on_either_side_of_a_words_last_bit(last, unlisted):
    tree = build(split(by_level(JOB, {0: 0, 1: 1, last: 1}, unlisted), leaf(1, 2), leaf(2, 1), missing=0))
    assert_ends_as_a_naive_walk(tree, rows(job=[0, 1, 2, *range(26, 35), np.nan]).values)


@pytest.mark.parametrize("threshold", [1.5, np.inf])
@pytest.mark.parametrize("is_level_first", [False, True])
def test_one_column_may_have_both_a_threshold_and_levels(is_level_first, threshold):
    tests = [cut(JOB, threshold), by_level(JOB, {0: 1, 1: 0, 2: 1}, 0)]
    upper, lower = reversed(tests) if is_level_first else tests
    tree = build(split(upper, split(lower, leaf(1, 2), leaf(2, 1), missing=0), leaf(3, 1), missing=1))
    assert_ends_as_a_naive_walk(tree, rows(job=[0, 1, 2, 3, np.nan]).values)


def test_a_child_may_be_too_far_for_a_step_of_a_very_wide_table():
    def grown(low, high):
        middle = (low + high) // 2
        if middle == low:
            return leaf(1, 1)
        return split(cut(AGE, middle), grown(low, middle), grown(middle, high))

    narrow, wide = build(grown(0, 600)), build(grown(0, 600))
    wide.tests["feature"] = 2**23  # which leaves 8 bits for the distance
    ages = [0.5, 300.5, 599.5]
    values = np.broadcast_to(np.array(ages)[:, None], (len(ages), 2**23 + 1))
    assert Router(wide).end_nodes(values).tolist() == Router(narrow).end_nodes(rows(age=ages).values).tolist()
