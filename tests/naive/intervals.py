"""The intervals of the measures, from their definitions. Influences come from nudging each row's weight."""

import numpy as np
from scipy import stats


def auc(weights, truth, probabilities):
    """Every pair is compared. It is the mean over the classes, which are positions."""
    areas = []
    for label in np.unique(truth):
        own = truth == label
        differences = probabilities[own, label][:, None] - probabilities[~own, label]
        areas.append(
            np.average((np.sign(differences) + 1) / 2, weights=np.outer(weights[own], weights[~own]))
        )
    return np.mean(areas)


def unit_influences(measure, weights, units):
    step = 1e-5
    nudges = [step * (units == unit) for unit in np.unique(units)]
    rises = [measure(weights * (1 + nudge)) - measure(weights * (1 - nudge)) for nudge in nudges]
    return np.array(rises) / (2 * step)


def kish(weights, units):
    totals = np.array([weights[units == unit].sum() for unit in np.unique(units)])
    return totals.sum() ** 2 / (totals**2).sum()


def normal_interval(measure, weights, units, inflation):
    squares = unit_influences(measure, weights, units) ** 2
    n_units = len(squares)
    satterthwaite = 2 * squares.sum() ** 2 / (n_units * squares.var())
    quantile = stats.t.ppf(0.975, max(min(kish(weights, units) - 1, satterthwaite), 1))
    margin = quantile * np.sqrt(inflation * squares.sum() * n_units / (n_units - 1))
    return measure(weights) + np.array([-margin, margin])


def accuracy_interval(is_right, weights, units, inflation=1):
    """The rates that the score test does not reject are between the roots of a quadratic."""
    rate = np.average(is_right, weights=weights)
    variance = (unit_influences(lambda own: np.average(is_right, weights=own), weights, units) ** 2).sum()
    n_rows = min(kish(weights, np.arange(len(weights))), rate * (1 - rate) / variance)
    has_groups = len(np.unique(units)) < len(units)
    quantile = stats.t.ppf(0.975, kish(weights, units) - 1) if has_groups else stats.norm.ppf(0.975)
    pull = inflation * quantile**2 / n_rows
    return np.sort(np.roots([1 + pull, -2 * rate - pull, rate**2]))


def auc_interval(area_of, truth, weights, units, inflation=1):
    def log_odds(own):
        return np.log(area_of(own) / (1 - area_of(own)))

    low, high = 1 / (1 + np.exp(-normal_interval(log_odds, weights, units, inflation)))
    sizes = np.array([kish(weights[truth == label], units[truth == label]) for label in np.unique(truth)])
    missed = 1 / (1 + sizes / stats.norm.ppf(0.975) ** 2)
    share = missed.max() if len(sizes) == 2 else missed.mean()
    diluted = (1 - share) * area_of(weights) + share / 2
    return min(low, diluted), max(high, diluted)


def regression_intervals(truth, predicted, weights, units, inflation=1):
    def mse(own):
        return np.average((truth - predicted) ** 2, weights=own)

    def mae(own):
        return np.average(abs(truth - predicted), weights=own)

    def unexplained(own):
        return mse(own) / np.average((truth - np.average(truth, weights=own)) ** 2, weights=own)

    def interval(measure):
        return np.exp(normal_interval(lambda own: np.log(measure(own)), weights, units, inflation))

    return {"rmse": np.sqrt(interval(mse)), "mae": interval(mae), "r2": 1 - interval(unexplained)[::-1]}
