"""Conditional inference trees under scikit-learn's conventions."""

from __future__ import annotations

from dataclasses import dataclass

from gainwood.estimators.base import Classifier, Regressor, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import CTree


@dataclass(kw_only=True, repr=False, eq=False)
class _CTreeEstimator(SingleTree):
    _learner = CTree

    alpha: float = 0.05
    min_samples_split: int = 20
    min_samples_leaf: int = 7
    min_weight_fraction_node: float = 0.01
    weights_are: str = "auto"


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class CTreeClassifier(Classifier, _CTreeEstimator):
    """A conditional inference tree for classes: every split has a p-value, and nothing is pruned.

    {ctree}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}

    See Also
    --------
    CTreeRegressor : The same for a number.

    Notes
    -----
    {ctree_notes}

    The tests count the rows as they are, so `costs` and `class_weight` change no split or p-value. They
    change only what the leaves answer. `projection="lda"` is refused, since it is fitted to the target.

    References
    ----------
    {ctree_references}

    Examples
    --------
    >>> from gainwood import CTreeClassifier
    >>> tree = CTreeClassifier().fit([[x] for x in range(30)], ["low"] * 20 + ["high"] * 10)
    >>> root = tree.model_.nodes[0]
    >>> root.threshold, root.p_value < 0.001
    (19.0, True)
    """


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class CTreeRegressor(Regressor, _CTreeEstimator):
    """A conditional inference tree for a number: every split has a p-value, and nothing is pruned.

    {ctree}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    See Also
    --------
    CTreeClassifier : The same for classes.

    Notes
    -----
    {ctree_notes}

    References
    ----------
    {ctree_references}

    Examples
    --------
    >>> from gainwood import CTreeRegressor
    >>> tree = CTreeRegressor().fit([[x] for x in range(30)], [1.0] * 20 + [3.0] * 10)
    >>> tree.predict([[5], [25]]).tolist()
    [1.0, 3.0]
    """
