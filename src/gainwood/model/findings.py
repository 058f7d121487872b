"""What a fit found out beyond its model. Prediction does not use it, and loading does not check it."""

from typing import Any, TypedDict

from gainwood.arrays import Floats


class Findings(TypedDict, total=False):
    """Each learner gives only its own keys. They are saved in the model file, so JSON must hold them."""

    # Any learner on one machine: the number of "rows", their class rates or mean as the "answer", and each
    # used column's share of "gaps", if it has any. For the rest, see `end_statistics.py`.
    training: dict[str, Any]

    edited: bool  # whether a person has changed the tree

    # CART
    cp_table: dict[str, list[float]]  # a column under each of rpart's names
    cp_row: int  # the row of the tree that was kept
    grown_on: str  # with linear leaves: "target", "residuals" or "bend"
    binned: list[str]  # on a cluster: the columns with more values than bins

    # C5.0
    usage: dict[str, float]  # by column, the share of the training rows whose answer uses it
    winnowed: list[str]  # the columns that were dropped
    trials: int  # the boosted members that were kept
    stopped: str  # why boosting ended early

    # Forests
    oob_score: float  # the accuracy or R² on the rows that each tree did not see
    oob_estimates: Floats  # by training row; the estimator takes these two out before the model can be saved
    draws: tuple[Any, ...]

    # Optimal trees
    proven_optimal: bool
    training_loss: float  # errors, or their cost, by weight

    # The small tree. Its figures are on held-out rows, under the keys of the estimators' `cv_results_`.
    tried: list[dict[str, Any]]  # for each size
    chosen: int  # a position in `tried`
    baseline: dict[str, Any]  # a single leaf
    larger: dict[str, Any]  # a tree of more leaves, if it clearly does better
    forest: dict[str, Any]  # likewise
    shrinkage: float  # only in formats 1 and 2, whose small trees hold shrunk means
