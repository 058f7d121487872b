"""Rule sets and ensembles built by hand or at random, and slow, obvious ways to count their votes."""

import math

import numpy as np
from model.trees import (
    AGE,
    CLASSES,
    DAY,
    JOB,
    SCHEMA,
    SIZE,
    add_tests,
    build,
    by_level,
    cut,
    leaf,
    naive_visits,
    split,
)

from gainwood.data.schema import Column
from gainwood.model.ensemble import Ensemble
from gainwood.model.model import Model
from gainwood.model.rule_set import RULE, RuleSet
from gainwood.model.tree import LEVEL, TEST, Tree

THREE_CLASSES = Column("grade", "category", ("a", "b", "c"))


def rule(label, correct, cover, *tests):
    return {"label": label, "correct": correct, "cover": cover, "tests": tests}


def among(feature, *levels):
    return by_level(feature, dict.fromkeys(levels, 0))


def rule_set(*rules, default=0, default_rates=(0.75, 0.25)):
    records, tests, levels = [], [], []
    for each in rules:
        cover, correct = each["cover"], each["correct"]
        vote = round(1000 * (correct + 1) / (cover + 2))
        place = len(tests), len(each["tests"])
        records.append((*place, each["label"], vote, cover, correct, vote / 500, cover, correct))
        add_tests(each["tests"], 0, tests, levels)
    arrays = np.array(records, RULE), np.array(tests, TEST), np.array(levels, LEVEL)
    return RuleSet(*arrays, default, np.array(default_rates))


def model_with(predictor, target=CLASSES, costs=None):
    costs = None if costs is None else np.array(costs, float)
    return Model(schema=SCHEMA, target=target, predictor=predictor, learner="hand", costs=costs)


def some_rules():
    between = cut(AGE, 20, low_branch=1), among(JOB, 0, 1, 3), cut(AGE, 45), cut(AGE, 30, low_branch=1)
    return model_with(
        rule_set(
            rule(0, 7, 8, *between, among(JOB, 0, 1, 2)),
            rule(1, 1, 1, cut(DAY, 1710633600, 1704067200, 1717200000)),
            rule(1, 11, 18, among(SIZE, 2, 3)),
        )
    )


def some_boosted_trees():
    first = split(cut(AGE, 3), leaf(6.5, 1), leaf(0.5, 9), saw_missing=True)
    second = split(by_level(JOB, {0: 0}, unlisted=1), leaf(1.5, 4), leaf(5.5, 6), saw_missing=True)
    return model_with(Ensemble((build(first, smoothed=True), build(second, smoothed=True))))


def random_rule_set(rng):
    """Few distinct covers and votes, so that ties are common."""

    def condition():
        feature = int(rng.integers(4))
        if feature in (JOB, SIZE):
            return among(feature, *rng.choice(4, rng.integers(1, 4), replace=False).tolist())
        return cut(feature, float(rng.integers(9)), low_branch=int(rng.integers(2)))

    rules = [
        rule(
            rng.integers(3),
            rng.integers(3, 5),
            rng.integers(4, 6),
            *(condition() for _ in range(rng.integers(1, 4))),
        )
        for _ in range(rng.integers(12))
    ]
    return rule_set(*rules, default=int(rng.integers(3)), default_rates=rng.dirichlet([1, 1, 1]))


def random_tree(rng):
    """Small leaves that lack some classes, so that ties and rates of 0 are common."""

    def node(depth):
        if depth == 0:
            return leaf(*rng.permutation([rng.integers(1, 3), rng.integers(3), 0]))
        if rng.random() < 0.3:
            return split(by_level(JOB, {0: 0, 1: 1, 2: 2}), node(depth - 1), node(depth - 1), leaf(0, 0, 0))
        threshold = float(rng.integers(9))
        soft = (threshold - 1, threshold + 2) if rng.random() < 0.3 else None
        return split(cut(int(rng.choice([AGE, DAY])), threshold, soft=soft), node(depth - 1), node(depth - 1))

    return build(node(rng.integers(4)), smoothed=True)


def random_voters(seed):
    """By turns a rule set, boosted rule sets and boosted trees; with costs at odd seeds."""
    rng = np.random.default_rng(seed)
    costs = rng.integers(1, 6, (3, 3)) * (1 - np.eye(3)) if seed % 2 else None
    make = random_tree if seed % 3 == 2 else random_rule_set
    predictor = Ensemble(tuple(make(rng) for _ in range(4))) if seed % 3 else make(rng)
    return model_with(predictor, THREE_CLASSES, costs)


def naive_best(scores, favourite=0):
    tied = [k for k, score in enumerate(scores) if math.isclose(score, max(scores), rel_tol=1e-7)]
    return favourite if favourite in tied else tied[0]


def naive_applies(rules, index, row):
    for position in rules.tests_of(index):
        test = rules.tests[position]
        value = row[test["feature"]]
        if test["n_levels"]:
            met = value in rules.level_map(position)["level"].tolist()
        else:
            met = value > test["threshold"] if test["low_branch"] else value <= test["threshold"]
        if not met:
            return False
    return True


def naive_rule_votes(rules, row):
    """The label, the scores, and the confidence of the label's narrowest rule."""
    classes = range(len(rules.default_rates))
    matching = [each for index, each in enumerate(rules.rules) if naive_applies(rules, index, row)]
    if not matching:
        return rules.default, [0.0 for _ in classes], 0.5
    by_class = [[each for each in matching if each["label"] == k] for k in classes]
    means = [sum(each["vote"] for each in own) / len(matching) / 1000 for own in by_class]
    narrowest = [
        min(own, key=lambda each: (each["cover"], -each["vote"]))["vote"] / 1000 if own else 0
        for own in by_class
    ]
    label = naive_best(means, rules.default)
    return label, [(max if k == label else min)(means[k], narrowest[k]) for k in classes], narrowest[label]


def naive_favourite(member, costs):
    if not isinstance(member, Tree):
        return member.default
    return naive_best(member.values[0] if costs is None else -member.values[0] @ costs)


def naive_member_vote(member, row, costs):
    if not isinstance(member, Tree):
        label, scores, _ = naive_rule_votes(member, row)
        return label, scores[label] or 0.5
    ends = [(node, share) for node, share, is_end in naive_visits(member, row) if is_end]
    rates = sum(share * member.values[node] for node, share in ends)
    if costs is None:
        label = naive_best(rates, naive_favourite(member, costs))
    else:
        label = naive_best([-rates @ costs[:, k] if rates[k] > 0 else -math.inf for k in range(len(rates))])
    weight = member.nodes["weight"]
    size = sum(share * (weight[node] or weight[member.parents[node]]) for node, share in ends)
    return label, (size * rates[label] + member.values[0, label]) / (size + 1)


def naive_answer(model, row):
    """The position of the label, and the probabilities."""
    predictor = model.predictor
    if isinstance(predictor, RuleSet):
        label, scores, _ = naive_rule_votes(predictor, row)
        return label, np.divide(scores, sum(scores)) if any(scores) else predictor.default_rates
    totals = np.zeros(len(model.classes))
    for member in predictor.members:
        label, vote = naive_member_vote(member, row, model.costs)
        totals[label] += vote
    return naive_best(totals, naive_favourite(predictor.members[0], model.costs)), totals / totals.sum()
