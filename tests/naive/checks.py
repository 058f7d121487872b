"""Whether a tree is sound, said of whole arrays at once."""

import numpy as np

from gainwood.model.tree import AS_MISSING, SHARE, STOP


class _Unsound(Exception):
    pass


def is_sound(tree, schema, target):
    try:
        with np.errstate(all="ignore"):
            _check_branches(tree)
            _check_numbers(tree, target)
            n_branches = tree.nodes["n_children"][_test_owners(tree.nodes, len(tree.tests))]
            _check_tests(tree, schema, n_branches)
            _check_level_maps(tree, schema, n_branches)
    except _Unsound:
        return False
    return True


def _require(holds):
    if not np.all(holds):
        raise _Unsound


def _check_branches(tree):
    """If every node but the root has one parent, which comes before it, the nodes form a tree."""
    nodes = tree.nodes
    children, parents = _ranges(nodes["first_child"], nodes["n_children"], len(nodes))
    _require(children > parents)
    _require(_is_each_once(children, 1, len(nodes)))
    inner = nodes["n_children"] > 0
    _require(inner == (nodes["n_tests"] > 0))
    _require(~inner | _is_route(nodes["missing"], nodes["n_children"], (SHARE, STOP)))
    child_weight = np.bincount(parents, nodes["weight"][children], len(nodes))
    _require(~inner | (nodes["missing"] != SHARE) | (child_weight > 0) & (nodes["weight"] > 0))


def _check_numbers(tree, target):
    amounts = np.column_stack([tree.weights, tree.counts, tree.nodes["weight"]])
    _require(np.isfinite(amounts.sum(axis=1)) & (amounts.min(axis=1) >= 0))
    _require(
        np.isclose(tree.weights.sum(axis=1), tree.nodes["weight"], rtol=1e-06, atol=1e-09 * amounts.max())
    )
    _require(np.isfinite(tree.values.sum(axis=1)))
    _require(np.isfinite(tree.nodes["impurity"]))
    if target.has_levels:
        _require(_are_rates(tree.values))
    _require(target.has_levels or not tree.smoothed)


def _test_owners(parts, n_tests):
    """The node or rule that each test belongs to."""
    tests, owners = _ranges(parts["first_test"], parts["n_tests"], n_tests)
    _require(_is_each_once(tests, 0, n_tests))
    return owners[np.argsort(tests)]


def _check_tests(tree, schema, n_branches):
    tests = tree.tests
    _require(_is_route(tests["feature"], len(schema.columns)))
    finite = np.isfinite(tests["gain"]) & np.isfinite(tests["agreement"])
    _require(finite)
    by_threshold = tests["n_levels"] == 0
    cuts = tests[by_threshold]
    threshold, soft_low, soft_high = cuts["threshold"], cuts["soft_low"], cuts["soft_high"]
    two_way = (n_branches[by_threshold] >= 2) & _is_route(cuts["low_branch"], 2)
    _require(two_way)
    between = (cuts["below"] <= threshold) & (threshold < cuts["above"])
    _require(np.isinf(threshold) | between)
    hard = (soft_low == threshold) & (soft_high == threshold)
    soft = (soft_low <= threshold) & (threshold <= soft_high) & np.isfinite(soft_low) & np.isfinite(soft_high)
    _require(hard | soft)
    _require(hard | (cuts["low_branch"] == 0))


def _check_level_maps(tree, schema, n_branches):
    tests = tree.tests
    _require((tests["n_levels"] == 0) | _is_route(tests["unlisted"], n_branches, (STOP, AS_MISSING)))
    entries, test = _ranges(tests["first_level"], tests["n_levels"], len(tree.levels))
    level, branch = tree.levels["level"][entries], tree.levels["branch"][entries]
    tested, which = np.unique(tests["feature"], return_inverse=True)
    n_declared = np.array([len(schema.columns[feature].levels) for feature in tested], np.int64)[which[test]]
    _require(_is_route(level, n_declared))
    _require(_is_route(branch, n_branches[test], (STOP, AS_MISSING)))
    rising = (np.diff(level) > 0) | (np.diff(test) > 0)
    _require(rising)


def _ranges(starts, lengths, size):
    """Every position in some ranges of an array of `size` items, and the range that each is in."""
    starts, lengths = starts.astype(np.int64), lengths.astype(np.int64)
    inside = (lengths == 0) | (lengths > 0) & (starts >= 0) & (starts + lengths <= size)
    _require(inside)
    _require(lengths.sum() <= size)
    owners = np.repeat(np.arange(len(starts)), lengths)
    return (np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners], owners)


def _are_rates(values):
    return (values >= 0).all(axis=1) & (np.abs(values.sum(axis=1) - 1) < 1e-06)


def _is_each_once(positions, start, stop):
    return np.array_equal(np.sort(positions), np.arange(start, stop))


def _is_route(index, limit, special=()):
    return (index >= 0) & (index < limit) | np.isin(index, special)
