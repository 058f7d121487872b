"""Trees built by hand or at random, and a slow, obvious way to send a row down one."""

import math

import numpy as np

from gainwood.data import Table
from gainwood.data.schema import Column, Schema
from gainwood.model.model import Model
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, SHARE, STOP, TEST, Tree

AGE, JOB, SIZE, DAY = range(4)
SCHEMA = Schema(
    (
        Column("age"),
        Column("job", "category", ("fixed", "freelance", "none", "part-time")),
        Column("size", "ordered", ("S", "M", "L", "XL")),
        Column("day", "date"),
    )
)
CLASSES = Column("status", "category", ("bad", "good"))
NUMBER = Column("price")


def cut(feature, threshold, below=None, above=None, soft=None, low_branch=0):
    below = threshold if below is None else below
    above = threshold + 1 if above is None else above
    low, high = soft or (threshold, threshold)
    sides = {"below": below, "above": above, "soft_low": low, "soft_high": high}
    return {"feature": feature, "threshold": threshold, "low_branch": low_branch, **sides}


def by_level(feature, branches, unlisted=STOP):
    return {"feature": feature, "branches": branches, "n_levels": len(branches), "unlisted": unlisted}


def leaf(*counts, value=None):
    return {"counts": np.array(counts, float), "value": value, "tests": [], "children": []}


def split(tests, *children, missing=SHARE, saw_missing=False, stopped=0):
    return {
        "counts": sum(child["counts"] for child in children) + stopped,
        "value": children[0]["value"],
        "tests": tests if isinstance(tests, list) else [tests],
        "children": children,
        "missing": missing,
        "saw_missing": saw_missing,
    }


def add_tests(new, gain, tests, levels):
    for test in new:
        fields = {"first_level": len(levels), "gain": gain, "agreement": 1, **test}
        tests.append(tuple(fields.get(name, 0) for name in TEST.names))
        levels += sorted(test.get("branches", {}).items())


def build(root, smoothed=False):
    """Flatten nested nodes, breadth first. An empty leaf takes its parent's rates."""
    queue, nodes, tests, levels, values = [(root, None)], [], [], [], []
    for node, inherited in queue:
        weight = node["counts"].sum()
        rates = node["counts"] / weight if weight else inherited
        values.append(rates if node["value"] is None else [node["value"]])
        place = (len(queue), len(node["children"]), len(tests), len(node["tests"]))
        nodes.append((*place, node.get("missing", STOP), node.get("saw_missing", 0), weight, 0))
        queue += [(child, rates) for child in node["children"]]
        add_tests(node["tests"], weight, tests, levels)
    counts = np.array([node["counts"] for node, _ in queue])
    arrays = np.array(nodes, NODE), np.array(tests, TEST), np.array(levels, LEVEL)
    return Tree(*arrays, weights=counts.copy(), counts=counts, values=np.array(values), smoothed=smoothed)


def model_of(root, target=CLASSES, schema=SCHEMA, smoothed=False, costs=None):
    costs = None if costs is None else np.array(costs, float)
    return Model(schema=schema, target=target, predictor=build(root, smoothed), learner="hand", costs=costs)


def rows(**cells):
    """A table in SCHEMA. Cells are numbers or positions of levels; other columns are missing."""
    length = len(next(iter(cells.values())))
    columns = [cells.get(name, [math.nan] * length) for name in SCHEMA.names]
    return Table(SCHEMA, np.array(columns, float).T)


def every_feature():
    """A model that uses all that a tree can hold."""
    by_day = split(
        cut(DAY, 1710633600, 1704067200, 1717200000),
        leaf(1, 5),
        leaf(4, 0),
        leaf(2, 0),
        missing=2,
        saw_missing=True,
    )
    by_age = split(cut(AGE, 30.25, 30, 30.5, soft=(25, 40)), leaf(6.5, 1), leaf(0.5, 9), saw_missing=True)
    by_size = split(
        [cut(SIZE, 1), cut(AGE, 50, low_branch=1), by_level(JOB, {0: 0, 1: 1}, AS_MISSING)],
        split(cut(AGE, math.inf), leaf(0, 7), leaf(3, 0), missing=1, saw_missing=True),
        leaf(2, 1),
        missing=STOP,
        saw_missing=True,
        stopped=np.array([1, 0]),
    )
    root = split(by_level(JOB, {0: 0, 1: 1, 3: 2}, unlisted=3), by_day, by_age, by_size, leaf(0, 0))
    return model_of(root, smoothed=True, costs=[[0, 2], [1, 0]])


def random_model(seed):
    """By turns plain, smoothed, with costs, and regression."""
    rng = np.random.default_rng(seed)
    kind = seed % 4
    costs = rng.integers(1, 5, (2, 2)) * (1 - np.eye(2)) if kind == 2 else None
    root = _random_node(rng, 4, regression=kind == 3)
    return model_of(root, NUMBER if kind == 3 else CLASSES, smoothed=kind == 1, costs=costs)


def random_rows(seed, n_rows=60):
    """Values on, beside and between the thresholds of random models, with gaps."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 4, (n_rows, 4)).astype(float)
    values[:, [AGE, DAY]] = rng.integers(0, 20, (n_rows, 2)) / 2
    values[rng.random(values.shape) < 0.2] = math.nan
    return Table(SCHEMA, values)


def _random_node(rng, depth, regression):
    if depth == 0 or (depth < 4 and rng.random() < 0.2):
        return leaf(rng.integers(1, 9), value=rng.normal()) if regression else leaf(*rng.integers(1, 9, 2))
    n_children = int(rng.choice([2, 2, 3]))
    n_surrogates = rng.choice([0, 0, 2]) if n_children == 2 else 0
    tests = [_random_test(rng, n_children, primary=position == 0) for position in range(1 + n_surrogates)]
    children = [_random_node(rng, depth - 1, regression) for _ in range(n_children)]
    missing = int(rng.choice([SHARE, STOP, *range(n_children)]))
    return split(tests, *children, missing=missing, saw_missing=bool(rng.integers(2)))


def _random_test(rng, n_children, primary):
    feature = int(rng.integers(4))
    if feature == JOB or (feature == SIZE and rng.random() < 0.5):
        listed = rng.choice(4, rng.integers(1, 5), replace=False).tolist()
        unlisted = int(rng.choice([STOP, AS_MISSING, 0]))
        return by_level(feature, {level: int(rng.integers(n_children)) for level in listed}, unlisted)
    if rng.random() < 0.1:
        return cut(feature, math.inf)
    threshold = float(rng.integers(3 if feature == SIZE else 9))
    if primary and feature != SIZE and rng.random() < 0.3:
        return cut(feature, threshold, soft=(threshold - rng.integers(3), threshold + rng.integers(1, 3)))
    return cut(feature, threshold, low_branch=0 if primary else int(rng.integers(2)))


def naive_visits(tree, row, node=0, share=1.0):
    """Yield (node, share, whether the row ends there) for every node that a row passes."""
    parts = _naive_parts(tree, row, node) if tree.children(node) else {}
    yield node, share, not parts
    for branch, part in parts.items():
        yield from naive_visits(tree, row, tree.children(node)[branch], share * part)


def _naive_parts(tree, row, node):
    record = tree.nodes[node]
    branch = AS_MISSING
    for index in range(record["first_test"], record["first_test"] + record["n_tests"]):
        test = tree.tests[index]
        value = row[test["feature"]]
        if math.isnan(value):
            continue
        if test["n_levels"]:
            branch = dict(tree.level_map(index).tolist()).get(int(value), test["unlisted"])
        elif test["soft_low"] < value < test["soft_high"]:
            low = np.interp(value, [test["soft_low"], test["threshold"], test["soft_high"]], [1, 0.5, 0])
            return {0: low, 1: 1 - low}
        else:
            branch = test["low_branch"] if value <= test["threshold"] else 1 - test["low_branch"]
        if branch != AS_MISSING:
            break
    if branch == AS_MISSING:
        branch = record["missing"]
    if branch == SHARE:
        weights = tree.nodes["weight"][tree.children(node)]
        return dict(enumerate(weights / weights.sum()))
    return {} if branch == STOP else {branch: 1.0}


def naive_estimate(tree, row):
    ends = [(node, share) for node, share, is_end in naive_visits(tree, row) if is_end]
    rates = sum(share * tree.values[node] for node, share in ends)
    size = sum(share * tree.nodes["weight"][node] for node, share in ends)
    return (size * rates + tree.values[0]) / (size + 1) if tree.smoothed else rates
