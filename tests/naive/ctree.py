"""A conditional inference tree from the paper's general formulas, with every cut tried."""

import math

import numpy as np
from scipy.stats import chi2


def quadratic_test(g, h, weights):
    """Return the statistic of T = sum w g h' and its degrees of freedom, from T's permutation moments."""
    n = weights.sum()
    g = g - weights @ g / n
    h = h - weights @ h / n
    covariance = np.kron((g.T * weights) @ g, (h.T * weights) @ h) / (n - 1)
    excess = ((g.T * weights) @ h).ravel()
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-10 * values.max()
    return ((excess @ vectors[:, kept]) ** 2 / values[kept]).sum(), kept.sum()


def depth_first(nodes, number=0):
    yield nodes[number]
    for child in nodes[number].children:
        yield from depth_first(nodes, child)


def indicators(codes):
    return 1.0 * (codes[:, None] == np.unique(codes))


def low_sides(cells, is_category):
    """Yield each cut's low side, in the order that breaks ties."""
    present = np.unique(cells)
    if not is_category:
        yield from (cells <= value for value in present[:-1])
        return
    for bits in range(1, 2 ** (len(present) - 1)):
        yield ~np.isin(cells, [level for k, level in enumerate(present[1:]) if bits >> k & 1])


def best_cut(cells, is_category, h, weights, least):
    best, best_score = None, 1e-9
    for low in low_sides(cells, is_category):
        if min(weights[low].sum(), weights[~low].sum()) >= least:
            score = quadratic_test(1.0 * low[:, None], h, weights)[0]
            if score > best_score * (1 + 1e-10):
                best, best_score = low, score
    return best


def splits(values, n_levels, y, weights, has_classes, alpha, min_split, min_leaf, min_share):
    """Yield each node depth first, as its rows, its column and its p-value. A leaf has None for those two."""
    stack = [np.flatnonzero(weights)]
    while stack:
        rows = stack.pop()
        total = weights[rows].sum()
        tests = {}
        for column in range(values.shape[1] if total >= min_split else 0):
            known = rows[~np.isnan(values[rows, column])]
            cells = values[known, column]
            if len(set(cells)) > 1 and len(set(y[known])) > 1:
                g = indicators(cells) if n_levels[column] else cells[:, None]
                h = indicators(y[known]) if has_classes else y[known, None]
                tests[column] = (chi2.sf(*quadratic_test(g, h, weights[known])), known, h)
        for column in sorted(tests, key=lambda each: (float(f"{tests[each][0]:.9e}"), -each))[:2]:
            p_value, known, h = tests[column]
            p_value = -math.expm1(len(tests) * math.log1p(-p_value)) if p_value < 1 else 1
            least = max(min_leaf, math.ceil(min_share * total))
            low = best_cut(values[known, column], n_levels[column], h, weights[known], least)
            if p_value < alpha and low is not None:
                sides = [known[low], known[~low]]
                heavier = int(weights[sides[1]].sum() >= weights[sides[0]].sum())
                sides[heavier] = np.union1d(sides[heavier], np.setdiff1d(rows, known))
                stack += sides[::-1]
                yield len(rows), column, p_value
                break
        else:
            yield len(rows), None, None
