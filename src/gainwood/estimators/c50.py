"""C5.0: a tree or a rule set, alone or boosted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.estimators.base import Classifier, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import C50


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class C50Classifier(Classifier, SingleTree):
    """A C5.0 decision tree or rule set, with optional boosting.

    C5.0 refines C4.5. It groups the levels of a category, prunes twice, and smooths leaf probabilities with
    the overall class rates.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}
    column_usage_ : ndarray of shape (n_features,)
        For each feature, the share of the training rows whose prediction uses its value. With `projection`,
        the largest such share among the feature and the components that use it.
    winnowed_features_ : ndarray of str
        The names of the features that winnowing dropped: "x0", "x1", ... if `X` has no names. Empty without
        `winnow`.

    See Also
    --------
    C45Classifier : Its predecessor, with a branch for each level.

    Notes
    -----
    With `rules` or boosting, `predict` gives the winner of a vote. `predict_proba` gives shares of that vote,
    which are not calibrated probabilities, and which `costs` can change. A rule counts as a leaf, and leaves
    are summed over the trials. `apply` and `decision_path` raise an error, since they need a single tree. For
    `feature_importances_`, the training weight that a rule gets right is divided equally among its features.

    `costs` set each leaf's label and turn global pruning off. With two classes they also affect which splits
    are chosen. They affect which rules are made, but not how the rules vote. In boosting, `predict` gives the
    class of least expected cost under the shares of the whole vote.

    Examples
    --------
    >>> from gainwood import C50Classifier
    >>> X, y = [["red"], ["amber"], ["green"]] * 5, ["stop", "stop", "go"] * 5
    >>> C50Classifier().fit(X, y).get_n_leaves()
    2
    >>> C50Classifier(rules=True).fit(X, y).predict([["amber"]]).tolist()
    ['stop']
    """

    _learner = C50

    confidence: float = 0.25
    min_cases: float = 2
    weights_are: str = "auto"
    group_levels: bool = True
    global_pruning: bool = True
    soft_thresholds: bool = False
    winnow: bool = False
    rules: bool = False
    trials: int = 1
    early_stopping: bool = True

    @property
    def column_usage_(self) -> Floats:
        """For each feature, the share of the training rows whose prediction uses its value."""
        model = self._model()
        return np.array([model.findings["usage"][name] for name in model.schema.inputs.names])

    @property
    def winnowed_features_(self) -> NDArray[np.object_]:
        """The names of the features that winnowing left out."""
        return np.array(self._model().findings.get("winnowed", []), dtype=object)
