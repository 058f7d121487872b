"""The stages of C5.0's rule sets, with every figure counted afresh from the rows."""

import math

import numpy as np


def meeting(column, threshold, high, levels):
    if len(levels):
        return np.isin(column, np.flatnonzero(levels))
    return column > threshold if high else column <= threshold


def entropy(one, other):
    return sum(part * math.log2((one + other) / part) for part in (one, other)) if min(one, other) > 0 else 0


def simplified(masks, costs, weights, wrong):
    """Return the conditions that are kept, whether they pay, and the rows that they cover."""

    def count(conditions):
        rows = np.flatnonzero(masks[conditions].all(axis=0) & (weights > 0))
        return rows, weights[rows].sum(), (weights * wrong)[rows].sum()

    def rate(conditions):
        _, cover, errors = count(conditions)
        return (errors + 1) / (cover + 2)

    kept, own, others = list(range(len(masks))), weights[~wrong].sum(), weights[wrong].sum()
    while True:
        rows, cover, errors = count(kept)
        right = cover - errors
        information = entropy(own, others) - entropy(right, errors) - entropy(own - right, others - errors)
        pays = 0.23 * (costs[kept].sum() - math.log2(math.factorial(len(kept)))) <= information
        rates = np.array([rate([k for k in kept if k != dropped]) for dropped in kept])
        if len(kept) == 1 or (pays and rates.min() > rate(kept) * (1 + 1e-7)):
            return kept, pays, rows
        del kept[np.flatnonzero(rates <= rates.min() * (1 + 1e-7))[-1]]


def selected(rules, masks, chosen, classes, weights, losses, error_rate):
    """Return the rules that are chosen when no single change saves bits."""
    votes = np.eye(len(losses))[rules["label"]] * rules["vote"][:, None]

    def errors(choice):
        tallies = masks[choice].T @ votes[choice]
        return weights @ np.where(tallies.any(axis=1), losses[classes, tallies.argmax(axis=1)], 1)

    def bits(choice):
        theory, wrong = (
            rules["length"][choice].sum() - math.log2(math.factorial(choice.sum())),
            errors(choice),
        )
        total = 0.23 * max(0, theory) + wrong * math.log2((len(losses) - 1) / error_rate)
        return math.floor(100 * (total - (weights.sum() - wrong) * math.log2(1 - error_rate)) + 0.5)

    last = None
    while True:
        best, least = None, bits(chosen)
        for rule in range(len(rules)):
            after = bits(chosen ^ (np.arange(len(rules)) == rule))
            if rule != last and (
                after <= least if chosen[rule] else after < least and errors(chosen) >= 0.001
            ):
                best, least = rule, after
        if best is None:
            return chosen
        chosen, last = chosen ^ (np.arange(len(rules)) == best), best
