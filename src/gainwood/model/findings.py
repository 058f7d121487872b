"""What a fit found out beyond its model. Loading checks it against these types."""

from typing import Annotated, Any, TypedDict

import msgspec

from gainwood.arrays import Floats

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
SizeFigures = dict[str, float | str]  # on held-out rows, under the keys of the estimators' `cv_results_`


class TimeScaleRecord(TypedDict):
    """A `TimeScale`."""

    times: list[float]
    hazards: list[float]
    shortest: float


class LifeTableRecord(TypedDict):
    """A `LifeTable`."""

    nodes: list[Count]
    times: list[float]
    events: list[float]
    exits: list[float]


class TrainingRecord(TypedDict, total=False):
    """What a model keeps of its training rows, to compare new ones with."""

    rows: Count
    answer: list[float]  # their class rates, or their mean
    gaps: dict[str, float]  # the share of missing values in each used column that has any

    # By node or rule, where its arrays cannot tell them; see `end_statistics.py`.
    design_effects: list[float]
    means: list[float]
    variances: list[float]
    effective_exposures: list[float]

    # Of survival times
    time_scale: TimeScaleRecord
    life_table: LifeTableRecord


class SavedFindings(TypedDict, total=False):
    """Each learner gives only its own keys. They are saved in the model file, so JSON must hold them."""

    training: TrainingRecord  # from any learner on one machine
    round_thresholds: list[tuple[Count, float]]  # by test, of a tree or rule set; see `rounding.py`
    edited: bool  # whether a person has changed the tree

    # CART
    cp_table: dict[str, list[float]]  # a column under each of rpart's names
    cp_row: Count  # the row of the tree that was kept
    grown_on: str  # with linear leaves: "target", "residuals" or "bend"
    binned: list[str]  # on a cluster: the columns with more values than bins

    # C5.0
    usage: dict[str, float]  # by column, the share of the training rows whose answer uses it
    winnowed: list[str]  # the columns that were dropped
    trials: Count  # the boosted members that were kept
    stopped: str  # why boosting ended early

    # Forests
    oob_score: float  # the estimator's `score` on the rows that each tree did not see

    # Optimal trees
    proven_optimal: bool
    training_loss: float  # errors, or their cost, by weight

    # The small tree
    tried: list[SizeFigures]  # for each size
    chosen: Count  # a position in `tried`
    baseline: SizeFigures  # a single leaf
    larger: SizeFigures  # a tree of more leaves, if it clearly does better
    forest: SizeFigures  # likewise


class Findings(SavedFindings, total=False):
    """A forest adds two by training row, which its estimator takes out before the model can be saved."""

    oob_estimates: Floats
    draws: tuple[Any, ...]
