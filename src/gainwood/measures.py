"""Entropy, information gain and cross-entropy.

`p` and `q` are counts or probabilities along their last axis, `y` is a column of labels and `x` any column.
Entropy is in bits and cross-entropy in nats, unless `base` says otherwise. 0·log 0 is 0.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gainwood.arrays import Floats
from gainwood.data.cells import as_builtin
from gainwood.data.matching import code_of
from gainwood.data.sources import column_cells
from gainwood.errors import GainwoodError

Codes = NDArray[np.intp]

ROUNDING = 0.0051  # the most that writing a probability with two decimals moves it


def entropy(p: ArrayLike, *, base: float = 2) -> float | Floats:
    """Return the entropy of a distribution, −Σ p·log p.

    Parameters
    ----------
    p : array-like
        A count or probability for each class, along the last axis. They are scaled to sum to 1.
    base : float, default=2
        The base of the logarithm. 2 gives bits.

    Returns
    -------
    entropy : float or ndarray
        One value for each distribution. 0·log 0 counts as 0, and counts that are all zero give 0.

    Examples
    --------
    >>> round(gainwood.entropy([9, 5]), 3)
    0.94
    """
    shares = _shares(p, "p", "use binary_entropy")
    return _result(_expected_log_loss(shares, shares, base))


def binary_entropy(p: ArrayLike, *, base: float = 2) -> float | Floats:
    """Return the entropy of a yes-or-no event, −p·log p − (1 − p)·log(1 − p).

    Parameters
    ----------
    p : float or array-like
        The probability of the event, from 0 to 1.
    base : float, default=2
        The base of the logarithm. 2 gives bits.

    Returns
    -------
    entropy : float or ndarray
        One value for each element of `p`.

    Examples
    --------
    >>> gainwood.binary_entropy([0.01, 0.5]).round(4).tolist()
    [0.0808, 1.0]
    """
    outcomes = _outcomes(p, "p")
    return _result(_expected_log_loss(outcomes, outcomes, base))


def gini(p: ArrayLike) -> float | Floats:
    """Return the Gini impurity, 1 − Σ p²: the chance that two random draws differ in class.

    Parameters
    ----------
    p : array-like
        A count or probability for each class, along the last axis. They are scaled to sum to 1.

    Returns
    -------
    impurity : float or ndarray
        One value for each distribution. Counts that are all zero give 0.

    Examples
    --------
    >>> gainwood.gini([3, 1])
    0.375
    """
    shares = _shares(p, "p", "give [p, 1 - p]")
    return _result((shares * (1 - shares)).sum(axis=-1))


def cross_entropy(p: ArrayLike, q: ArrayLike, *, base: float = math.e) -> float | Floats:
    """Return the cross-entropy of a predicted distribution, −Σ p·log q.

    Parameters
    ----------
    p : array-like
        The true count or probability of each class, along the last axis.
    q : array-like
        The predicted ones, in the same order. Both are scaled to sum to 1.
    base : float, default=e
        The base of the logarithm. e gives nats, and 2 gives bits.

    Returns
    -------
    cross_entropy : float or ndarray
        One value for each pair of distributions. It is infinite if `q` is 0 where `p` is not.

    Examples
    --------
    >>> round(gainwood.cross_entropy([1, 0, 0], [0.9, 0.05, 0.05]), 3)
    0.105
    """
    way_out = "use binary_cross_entropy"
    true = _shares(p, "p", way_out)
    predicted = _shares(q, "q", way_out)
    if true.shape[-1] != predicted.shape[-1]:
        raise GainwoodError(f"p has {true.shape[-1]} classes but q has {predicted.shape[-1]}")
    _check_shapes(true.shape, predicted.shape)
    if _are_labels_and_chances(_numbers(p, "p"), _numbers(q, "q")):
        raise GainwoodError(
            "p and q read as a label and a probability for each row, not as shares of the classes that sum"
            f" to 1: {way_out}"
        )
    return _result(_expected_log_loss(true, predicted, base))


def binary_cross_entropy(p: ArrayLike, q: ArrayLike, *, base: float = math.e) -> float | Floats:
    """Return the log loss of a yes-or-no prediction, −p·log q − (1 − p)·log(1 − q).

    Parameters
    ----------
    p : float or array-like
        The truth: 1 if the event happened and 0 if not, or its true probability.
    q : float or array-like
        The predicted probability of the event.
    base : float, default=e
        The base of the logarithm. e gives nats, and 2 gives bits.

    Returns
    -------
    cross_entropy : float or ndarray
        One value for each element. They are not averaged.

    Examples
    --------
    >>> gainwood.binary_cross_entropy(1, [0.9, 0.2]).round(3).tolist()
    [0.105, 1.609]
    """
    true = _outcomes(p, "p")
    predicted = _outcomes(q, "q")
    _check_shapes(true.shape[:-1], predicted.shape[:-1])
    return _result(_expected_log_loss(true, predicted, base))


def label_entropy(y: Any, *, base: float = 2) -> float:
    """Return the entropy of a column of labels, H(y).

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The class labels. Rows with a missing label are left out.
    base : float, default=2
        The base of the logarithm. 2 gives bits.

    Returns
    -------
    entropy : float
        The entropy of the labels' frequencies.

    Examples
    --------
    >>> round(gainwood.label_entropy([0, 0, 0, 1]), 3)
    0.811
    """
    labels = _labels(y)
    return _code_entropy(labels[labels >= 0], base)


def conditional_entropy(y: Any, x: Any, *, base: float = 2) -> float:
    """Return the entropy of `y` that is left once `x` is known, H(y | x).

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The class labels. Rows with a missing label are left out.
    x : array-like of shape (n_samples,)
        The column to split on. Each distinct value is a branch. Missing values form one more branch, as in
        ID3.
    base : float, default=2
        The base of the logarithm. 2 gives bits.

    Returns
    -------
    entropy : float
        The mean entropy of `y` in the branches, weighted by their sizes.

    Examples
    --------
    >>> round(gainwood.conditional_entropy([0, 0, 0, 1], ["yes", "no", "yes", "yes"]), 3)
    0.689
    """
    return _entropy_within(*_labels_and_groups(y, x, None), base)


def information_gain(y: Any, x: Any, threshold: Any = None, *, base: float = 2) -> float:
    """Return how much a split on `x` lowers the entropy of `y`, H(y) − H(y | x).

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The class labels. Rows with a missing label are left out.
    x : array-like of shape (n_samples,)
        The column to split on. Each distinct value is a branch. Missing values form one more branch, as in
        ID3.
    threshold : number, date or ordered level, default=None
        Split into `x <= threshold` and `x > threshold`, instead of by value.
    base : float, default=2
        The base of the logarithm. 2 gives bits.

    Returns
    -------
    gain : float
        From 0, if `x` says nothing about `y`, up to H(y).

    Examples
    --------
    >>> round(gainwood.information_gain([0, 0, 0, 1], ["yes", "no", "yes", "yes"]), 3)
    0.123
    """
    return _gain(*_labels_and_groups(y, x, threshold), base)


def gain_ratio(y: Any, x: Any, threshold: Any = None, *, base: float = 2) -> float:
    """Return the information gain divided by the entropy of the branch sizes.

    C4.5 uses it so that a split with many branches has no unfair advantage.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The class labels. Rows with a missing label are left out.
    x : array-like of shape (n_samples,)
        The column to split on. Each distinct value is a branch. Missing values form one more branch, as in
        ID3.
    threshold : number, date or ordered level, default=None
        Split into `x <= threshold` and `x > threshold`, instead of by value.
    base : float, default=2
        The base of the logarithm. The ratio does not depend on it.

    Returns
    -------
    ratio : float
        From 0 to 1. It is 0 if there is only one branch.

    Examples
    --------
    >>> round(gainwood.gain_ratio([0, 0, 0, 1], ["yes", "no", "yes", "yes"]), 3)
    0.151
    """
    labels, groups = _labels_and_groups(y, x, threshold)
    split_information = _code_entropy(groups, base)
    return _gain(labels, groups, base) / split_information if split_information else 0.0


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except OverflowError:
        raise GainwoodError(f"{name} holds a number too large for float64") from None
    except (TypeError, ValueError):
        raise GainwoodError(f"{name} must hold numbers, in rows of equal length") from None
    if not np.isfinite(numbers).all():
        raise GainwoodError(f"{name} must be finite, with no missing value")
    if (numbers < 0).any():
        raise GainwoodError(f"{name} must not be negative, but holds {numbers.min():g}")
    return numbers


def _are_labels_and_chances(p: Floats, q: Floats) -> bool:
    """Whether p is all 0 and 1, and q is probabilities, but they are not one class and its rivals' shares."""
    if not np.isin(p, (0, 1)).all() or (q > 1).any():
        return False
    if q.shape[-1] == 1:
        return bool((p != q).any())
    return bool((q % 1).any() and (np.abs(q.sum(axis=-1) - 1) > ROUNDING * q.shape[-1]).any())


def _shares(values: ArrayLike, name: str, way_out: str) -> Floats:
    counts = _numbers(values, name)
    lone_chance = counts.shape[-1:] == (1,) and ((counts > 0) & (counts < 1)).any()
    if counts.ndim == 0 or counts.shape[-1] == 0 or lone_chance:
        raise GainwoodError(
            f"{name} must list a count or probability for each class; for the chance of one event, {way_out}"
        )
    totals = counts.sum(axis=-1, keepdims=True)
    shares: Floats = counts / np.where(totals > 0, totals, 1)
    return shares


def _outcomes(values: ArrayLike, name: str) -> Floats:
    chance = _numbers(values, name)
    if (chance > 1).any():
        raise GainwoodError(f"{name} must be a probability from 0 to 1, but holds {chance.max():g}")
    return np.stack([chance, 1 - chance], axis=-1)


def _check_shapes(p_shape: tuple[int, ...], q_shape: tuple[int, ...]) -> None:
    try:
        np.broadcast_shapes(p_shape, q_shape)
    except ValueError:
        raise GainwoodError(f"the shapes of p, {p_shape}, and q, {q_shape}, do not match") from None


def _expected_log_loss(p: Floats, q: Floats, base: float) -> Floats:
    if not 1 < base < math.inf:
        raise GainwoodError(f"base must be a number above 1, not {base!r}")
    with np.errstate(divide="ignore"):
        logs = np.log2(np.where(p > 0, q, 1))
    total: Floats = 0.0 - (p * logs).sum(axis=-1) / math.log2(base)  # a bare minus would give -0.0
    return total


def _result(values: Floats) -> float | Floats:
    return float(values) if np.ndim(values) == 0 else values


def _labels(y: Any) -> Codes:
    """Each label's position among the distinct ones, or -1 if it is missing."""

    labels = column_cells(y, "y").distinct()[1]
    if not (labels >= 0).any():
        raise GainwoodError("y has no labels")
    return labels


def _labels_and_groups(y: Any, x: Any, threshold: Any) -> tuple[Codes, Codes]:
    """The label and the branch of each row that has a label. Branch 0 is for a missing `x`."""

    labels = _labels(y)
    cells = column_cells(x, "x")
    if len(labels) != len(cells):
        raise GainwoodError(f"y and x differ in length: {len(labels):,} and {len(cells):,}")
    if threshold is None:
        groups = cells.distinct()[1] + 1
    else:
        if cells.column.kind == "category":
            raise GainwoodError("a threshold needs x to hold numbers, dates or ordered levels")
        cut = code_of(as_builtin(threshold, "threshold"), cells.column, dict)
        if cut is None or math.isnan(cut):
            raise GainwoodError(f"the threshold {threshold!r} cannot be compared with the values of x")
        groups = np.where(cells.known(), 1 + (cells.floats() > cut), 0)
    return labels[labels >= 0], groups[labels >= 0]


def _code_entropy(codes: Codes, base: float) -> float:
    return float(entropy(np.bincount(codes), base=base))


def _entropy_within(labels: Codes, groups: Codes, base: float) -> float:
    # Only the pairs that occur are counted, since a full table of groups by labels can be huge.
    n_labels = labels.max() + 1
    pairs, counts = np.unique(groups * n_labels + labels, return_counts=True)
    return float(
        _expected_log_loss(counts / len(labels), counts / np.bincount(groups)[pairs // n_labels], base)
    )


def _gain(labels: Codes, groups: Codes, base: float) -> float:
    return max(0.0, _code_entropy(labels, base) - _entropy_within(labels, groups, base))
