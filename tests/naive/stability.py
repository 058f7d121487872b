"""Stability and alternatives the slow way: a fit of each resample's own rows, and a loop over the pairs."""

from itertools import combinations

import numpy as np
from sklearn.base import clone


def refits(estimator, X, y, folds):
    return [
        clone(estimator).fit(X[fold.train > 0], y[fold.train > 0], fold.train[fold.train > 0])
        for fold in folds
    ]


def mean_over_pairs(answers, folds, weights, distance):
    """Over the pairs of refits, and the rows that neither saw."""
    total = 0.0
    n_compared = 0.0
    for (one, first), (other, second) in combinations(zip(answers, folds, strict=True), 2):
        for row in np.flatnonzero((first.test > 0) & (second.test > 0)):
            unseen = first.test[row] * second.test[row] / weights[row]
            total += unseen * distance(one[row], other[row])
            n_compared += unseen
    return total / n_compared


def rows_by_node(model, X):
    """For a tree of thresholds on complete columns."""
    reaches = {0: np.ones(len(X), bool)}
    for node in model.nodes:
        if node.children:
            is_low = X[node.feature].to_numpy() <= node.threshold
            reaches[node.children[0]] = reaches[node.number] & is_low
            reaches[node.children[1]] = reaches[node.number] & ~is_low
    return reaches


def best_cut(values, targets, weights):
    """Return the most squared error that a threshold removes, and the first that does. Gini is twice that."""

    def error(side):
        return np.sum(weights[side] * (targets[side] - np.average(targets[side], weights=weights[side])) ** 2)

    distinct = np.unique(values)
    cuts = (distinct[:-1] + distinct[1:]) / 2
    gains = np.array([error(values == values) - error(values <= cut) - error(values > cut) for cut in cuts])
    return gains.max(), cuts[np.argmax(gains > gains.max() - 1e-10)]


def held_out_errors(estimator, X, y, folds):
    """Return each row's squared error in the fold that tests it, and that of the fold's mean."""
    errors = np.zeros(len(y))
    plain = np.zeros(len(y))
    for fitted, fold in zip(refits(estimator, X, y, folds), folds, strict=True):
        test = fold.test > 0
        answers = fitted.predict_proba(X)[:, 1] if hasattr(fitted, "predict_proba") else fitted.predict(X)
        errors[test] = (answers - y)[test] ** 2
        plain[test] = (np.average(y, weights=fold.train) - y)[test] ** 2
    return errors, plain
