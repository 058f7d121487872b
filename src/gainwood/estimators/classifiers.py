"""The classifiers: each is a learner's settings under scikit-learn's conventions."""

from __future__ import annotations

from dataclasses import dataclass

from gainwood.estimators.base import Classifier, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import C45, ID3


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(Classifier, SingleTree):
    """An ID3 decision tree: each split has the highest information gain, and nothing is pruned.

    A categorical feature gets a branch for each level, and a numeric one is split at its best threshold.
    Missing values get a branch of their own.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}

    See Also
    --------
    C45Classifier : Uses the gain ratio and prunes, which usually predicts better.

    References
    ----------
    - J. R. Quinlan, "Induction of Decision Trees", Machine Learning 1, 1986.

    Examples
    --------
    >>> from gainwood import ID3Classifier
    >>> tree = ID3Classifier().fit([["red"], ["red"], ["blue"]], ["stop", "stop", "go"])
    >>> tree.predict([["blue"]]).tolist()
    ['go']
    """

    _learner = ID3


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(Classifier, SingleTree):
    """A C4.5 decision tree: splits are chosen by gain ratio, then pruned by a pessimistic error estimate.

    A categorical feature gets a branch for each level. A numeric one is split at a threshold, which pays a
    minimum description length penalty. A row with a missing value is shared among the branches, in training
    and in prediction.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}

    See Also
    --------
    ID3Classifier : Uses plain information gain and does not prune.

    References
    ----------
    - J. R. Quinlan, "C4.5: Programs for Machine Learning", Morgan Kaufmann, 1993.
    - J. R. Quinlan, "Improved Use of Continuous Attributes in C4.5", JAIR 4, 1996.

    Examples
    --------
    >>> from gainwood import C45Classifier
    >>> tree = C45Classifier().fit([[1.0]] * 6 + [[2.0]] * 4, ["low"] * 6 + ["high"] * 4)
    >>> tree.predict_proba([[1.0], [None]]).tolist()
    [[0.0, 1.0], [0.4, 0.6]]
    """

    _learner = C45

    confidence: float = 0.25
    min_cases: float = 2
    weights_are: str = "auto"
    prune: bool = True
    subtree_raising: bool = True
