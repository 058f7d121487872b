"""The classifiers: each is a learner's settings under scikit-learn's conventions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from gainwood.estimators.base import Classifier, SingleTree
from gainwood.learners import C45, ID3

_Class = TypeVar("_Class", bound=type)

_SHARED_DOCS = """\
    max_depth : int, default=None
        The most tests on any path. None sets no limit.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows, as ``{label: factor}``. "balanced" gives every class
        the same total. It moves the probabilities; to move only the decisions, use `costs`.
    costs : dict, default=None
        ``{"bad": 5}`` says that getting a true "bad" wrong costs 5, and any other error 1.
        ``{"bad": {"good": 5}}`` gives the true class, then the predicted class. `predict` chooses the
        class of least expected cost, and the probabilities stay the true class rates.
    first_split : str or int, default=None
        The name or position of a feature to test at the root. The rest of the tree is learned.
    categorical_features : "from_dtype" or array-like of str, int or bool, default="from_dtype"
        Text, boolean and categorical columns are always categories. Names, positions or a mask make
        further columns, such as numeric codes, categories too.
    n_jobs : int, default=None
        The number of threads. None is one and -1 is all. The tree does not depend on it.

    Attributes
    ----------
    model_ : gainwood.Model
        The fitted tree, which prints, saves and predicts without scikit-learn.
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the entropy that the tree's tests remove.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the features seen during `fit`. Defined only when `X` has names.
"""


def _with_shared_docs(estimator: _Class) -> _Class:
    if estimator.__doc__:  # python -OO drops docstrings
        before, after = estimator.__doc__.split("{shared}\n")
        # From Python 3.13 on, the compiler removes a docstring's indent.
        shared = _SHARED_DOCS if before.endswith(" ") else _SHARED_DOCS.replace("\n    ", "\n")
        estimator.__doc__ = before + shared.lstrip() + after
    return estimator


@_with_shared_docs
class ID3Classifier(Classifier, SingleTree):
    """An ID3 decision tree: the test of highest information gain at each node, and no pruning.

    A categorical feature gets a branch for each level, and a numeric one is cut at the threshold of
    highest gain. Missing values get a branch of their own.

    Parameters
    ----------
    {shared}

    See Also
    --------
    C45Classifier : Uses the gain ratio and prunes, which usually predicts better.

    References
    ----------
    .. [1] J. R. Quinlan, "Induction of Decision Trees", Machine Learning 1, 1986.

    Examples
    --------
    >>> from gainwood import ID3Classifier
    >>> tree = ID3Classifier().fit([["red"], ["red"], ["blue"]], ["stop", "stop", "go"])
    >>> tree.predict([["blue"]]).tolist()
    ['go']
    """

    _learner = ID3

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        costs: Mapping[Any, Any] | None = None,
        first_split: str | int | None = None,
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.class_weight = class_weight
        self.costs = costs
        self.first_split = first_split
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs


@_with_shared_docs
class C45Classifier(Classifier, SingleTree):
    """A C4.5 decision tree: tests chosen by gain ratio, then pruned by a pessimistic estimate of error.

    A categorical feature gets a branch for each level, and a numeric one is cut at a threshold. A row that
    lacks a tested value is shared among the branches, in training and in prediction. Sample weights are
    counts: a row of weight 2 is that row twice.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the error estimate. Smaller values prune more.
    min_cases : float, default=2
        A test needs at least two branches with this much weight.
    prune : bool, default=True
        Whether to prune the grown tree.
    subtree_raising : bool, default=True
        Whether pruning may replace a node by its largest branch, as well as by a leaf.
    {shared}

    See Also
    --------
    ID3Classifier : Uses plain information gain and does not prune.

    References
    ----------
    .. [1] J. R. Quinlan, "C4.5: Programs for Machine Learning", Morgan Kaufmann, 1993.
    .. [2] J. R. Quinlan, "Improved Use of Continuous Attributes in C4.5", JAIR 4, 1996.

    Examples
    --------
    >>> from gainwood import C45Classifier
    >>> tree = C45Classifier().fit([[1.0]] * 6 + [[2.0]] * 4, ["low"] * 6 + ["high"] * 4)
    >>> tree.predict_proba([[1.0], [None]]).tolist()
    [[0.0, 1.0], [0.4, 0.6]]
    """

    _learner = C45

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_cases: float = 2,
        prune: bool = True,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        costs: Mapping[Any, Any] | None = None,
        first_split: str | int | None = None,
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_cases = min_cases
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.max_depth = max_depth
        self.class_weight = class_weight
        self.costs = costs
        self.first_split = first_split
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
