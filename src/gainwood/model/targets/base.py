"""What the library asks of a kind of target."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array
from gainwood.data.events import EventCounts
from gainwood.data.schema import Column, Level
from gainwood.data.target import Target
from gainwood.errors import GainwoodError
from gainwood.model.findings import TrainingRecord
from gainwood.model.roles import Roles
from gainwood.model.targets.sampling import Intervals, Sampling
from gainwood.model.targets.scores import Outcomes, Scores
from gainwood.model.targets.tally import GroupedRows, LeafColumns, LeafSums, Positions, Tally
from gainwood.model.text.summary import Extras, NodeFigures, NodeWording

Settings = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class TargetKind(NodeWording):
    """A target column, with all that depends on what it holds.

    That is the wording of a node (see `NodeWording`), the baseline, the measures and the leaf table. An
    estimate is a row of class probabilities, or a row of one number. The baseline is the estimate that a
    model of one leaf would give.
    """

    column: Column
    roles: Roles

    name: ClassVar[str]  # as in a learner's `target_kinds`
    task: ClassVar[Literal["classification", "regression"]]
    has_classes: ClassVar[bool]  # whether a model gives probabilities and a class, and not one number

    @abstractmethod
    def extras(self, structure: object, settings: Settings, training: TrainingRecord) -> Extras:
        """What a model's nodes need for their wording, beyond the arrays of its `structure`."""

    @abstractmethod
    def find_positive(self, positive: Any, baseline: Floats) -> int | None:
        """The position of the class of interest that a user named or, if None, of the default one."""

    def fitted(self, training: TrainingRecord) -> Self:
        """The same kind, for a model with this record of its training rows."""
        return self

    def read_target(self, X: Any, y: Any) -> Target | None:
        """The target of new rows, if this kind's has two columns."""
        if isinstance(y, EventCounts):
            raise GainwoodError("the model was fitted without an exposure, so it takes none")
        return None

    def node_weights(self, target: Target, weights: Floats) -> Floats:
        """What rows of these weights add to the weights of a tree's nodes."""
        return weights

    def with_positive(self, positive: int | None) -> Self:
        """The same kind, with measures and a leaf table about this class of interest."""
        return self

    def for_test(self, column: Column, costs: Floats | None) -> Self:
        """The same kind, for a test table with this target column and a model with these costs."""
        return self

    # The baseline

    @abstractmethod
    def baseline(self, targets: Floats, weights: Floats) -> Floats:
        """That of some rows."""

    def baseline_of(self, target: Target, weights: Floats) -> Floats:
        """The same, where a row without a target has the weight 0."""
        return self.baseline(np.nan_to_num(target.values), weights)

    @abstractmethod
    def root_baseline(self, figures: NodeFigures) -> Floats:
        """That of a tree's training rows."""

    @abstractmethod
    def subject_text(self) -> str:
        """What a model predicts, such as "play: no or yes"."""

    @abstractmethod
    def baseline_text(self, baseline: Floats) -> str:
        """A clause about the training rows, such as "whose mean is 3.2"."""

    # The measures

    error_title: ClassVar[str]  # of `row_errors`
    score_measure: ClassVar[str]  # the one that an estimator's `score` gives

    @abstractmethod
    def main_measure(self, settings: Settings) -> str:
        """The measure that a learner with these settings was asked to do well on."""

    @abstractmethod
    def size_measures(self, has_costs: bool) -> list[str]:
        """The measures that the search for a small tree records for each size; first, that of decisions."""

    @abstractmethod
    def outcomes(self, truth: Target, weights: Floats, estimates: Floats, predicted: Array) -> Outcomes:
        """What the measures need of some held-out rows."""

    @abstractmethod
    def scores(self, outcomes: Outcomes) -> Scores:
        """The measures that pool the rows of all folds."""

    def fold_scores(self, outcomes: Outcomes, estimates: Floats) -> Scores:
        """The measures that rank rows, which are averaged over folds since two models do not rank alike."""
        return {}

    def fold_influences(self, outcomes: Outcomes, estimates: Floats) -> dict[str, Floats]:
        """Each row's influence (see `sampling`) on those of the `fold_scores` that have an interval."""
        return {}

    def intervals(
        self, scores: Scores, outcomes: Outcomes, influences: dict[str, Floats], sampling: Sampling
    ) -> Intervals:
        """The 95% intervals of the main `scores`. `influences` are those on the means of the folds."""
        return {}

    def group_measures(self) -> list[str]:
        """The measures that are set side by side for groups of rows."""
        return [self.main_measure({})]

    def rates(self, outcomes: Outcomes) -> dict[str, float | None]:
        """How the answers lean, for comparing groups of rows. None is a rate that these rows cannot give."""
        return {}

    def rate_cells(self, rates: dict[str, float | None]) -> dict[str, str]:
        """Those as they print, by title."""
        return {}

    def group_remarks(self, outcomes: Outcomes, sampling: Sampling) -> Iterator[str]:
        """Clauses on why a figure of a group is absent, or rests on few rows."""
        yield from ()

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        """The further fields of an `Evaluation`."""
        return {}

    def use_despite_baseline(
        self, scores: Scores, outcomes: Outcomes, n_cases: float, comparison: str
    ) -> str | None:
        """A sentence on what a model that does not beat the baseline is still good for, if anything.

        The outcomes say as much as `n_cases` independent rows.
        """
        return None

    @abstractmethod
    def score_warnings(self, outcomes: Outcomes, counts: Floats) -> Iterator[str]:
        """Why a measure misleads or is absent. Each outcome stands for `counts` rows."""

    @abstractmethod
    def performance_text(self, scores: Scores, baseline: Scores, main_measure: str, usual: float) -> str:
        """The measures for a lay reader, starting in mid-sentence: "it is right for 80% of rows, ...".

        It leads with the `main_measure`. `usual` is what the baseline predicts.
        """

    @abstractmethod
    def row_errors(self, truth: Target) -> Callable[[Floats], Floats]:
        """A function from these rows' estimates to each one's loss. Permutation importances call it often."""

    # The leaf table

    figure_column: ClassVar[str]  # the column that `Tally.means` fills, and that orders the leaves
    shares_are_by_weight: ClassVar[bool] = True  # or else the column `share` counts rows
    share_columns: ClassVar[tuple[str, ...]] = ()  # a workbook shows these as percentages
    ratio_columns: ClassVar[tuple[str, ...]] = ()  # and these with two decimals
    private_titles: ClassVar[tuple[str, ...]] = ()  # a report omits these, since they can show one row

    def share_columns_of(self, columns: LeafColumns) -> list[str]:
        return list(self.share_columns)

    def number_formats(self, columns: LeafColumns) -> dict[str, str]:
        """A workbook's formats for the columns that are no shares."""
        return dict.fromkeys(self.ratio_columns, "0.00")

    @abstractmethod
    def figure_title(self) -> str:
        """Such as "mean" or "rate of yes"."""

    @abstractmethod
    def figure_text(self, figure: float) -> str:
        """A value of the `figure_column`, for a sentence."""

    @abstractmethod
    def table_title(self) -> str:
        """Such as "the mean of price"."""

    @abstractmethod
    def prediction_text(self, prediction: Level) -> str:
        """For a cell of the table."""

    @abstractmethod
    def training_tally(
        self, sizes: Tally, ends: NodeFigures, nodes: Positions, settings: Settings, training: TrainingRecord
    ) -> Tally:
        """Add to their `sizes` what a model knows of the targets of the rows that end at these nodes."""

    @abstractmethod
    def tally(self, sizes: Tally, grouped: GroupedRows, targets: Target) -> Tally:
        """Add to their `sizes` the sums of these rows' targets."""

    @abstractmethod
    def interval(self, tally: Tally, centres: Floats, z: Floats | float) -> tuple[Floats, Floats]:
        """The low and the high ends, `z` standard errors from the `centres`."""

    @abstractmethod
    def step_variances(self, means: Floats, parent_means: Floats, parent_variances: Floats) -> Floats:
        """One row's variance, for judging how far a node's figure is from its parent's."""

    @abstractmethod
    def change_variances(self, trained: Tally, new: Tally, pooled_means: Floats) -> Floats:
        """One row's variance, for judging how far a leaf's figure on new rows is from that in training."""

    @abstractmethod
    def leaf_columns(self, sums: LeafSums) -> LeafColumns:
        """The columns that come between `share` and `note`."""

    @abstractmethod
    def leaf_cells(self, columns: LeafColumns, is_of_new_rows: bool) -> dict[str, list[str]]:
        """Those columns as they print, by title."""

    @abstractmethod
    def leaf_notes(self, columns: LeafColumns, targets: Floats) -> Iterator[str]:
        """Remarks on the table of rows with these targets."""

    def blank_notes(self, columns: LeafColumns, blank: list[str]) -> Iterator[str]:
        """Why these columns have nulls in the table of a model alone."""
        yield f"The model alone cannot always tell {', '.join(blank)}; give rows with their targets."
