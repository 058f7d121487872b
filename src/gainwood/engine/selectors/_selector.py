"""What every selector has. A selector chooses the column that a node tests, and says why.

Most compare the columns' best tests. One that `screens` judges the columns themselves: the splitter calls
`test_column` for each, and then searches for a cut only in those that the selector goes on to choose.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.problem import Problem
from gainwood.engine.split._levels import as_struct

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.params import CHOSEN, TIED
    from gainwood.engine.split._candidates import SplitCandidates


class Selector:
    """Each splitter has one. `_plain.py` has the base for a subclass in plain Python."""

    name = ""  # its key in SELECTORS
    score = "gain"  # what it compares, as the working's `chosen_by`
    # The names of its own figures, in the candidates' `figures`. A node's `estimate` keeps its column's last.
    figure_names = ()  # type: tuple[str, ...]
    by_gain_alone = False  # so the search may skip a column that cannot beat an earlier one
    screens = False
    no_choice_reason = "no column offers a test that is good enough"

    def __init__(self, params: GrowthParams, candidates: SplitCandidates) -> None:
        self.params: GrowthParams = as_struct(params)
        self.candidates = candidates

    @classmethod
    def reason(cls, verdict: int, params: GrowthParams, needed: float, penalty: float) -> str:
        """Say why a column that has a test won or lost. The working fills in any "{needed}"."""
        score = cls.score.replace("_", " ")
        if verdict == CHOSEN:
            return f"chosen: best {score}"
        if verdict == TIED:
            return "a tie, which goes to the earlier column"
        return f"lower {score}"

    @classmethod
    def why_no_choice(cls, params: GrowthParams, figures: Array) -> str:
        """Say why it chose no column at a node with these figures, which have a row for each."""
        return cls.no_choice_reason

    @classmethod
    def sort_key(cls, gain: float, figures: Array) -> tuple[float, ...]:
        """Return what puts a column in its place in a list for people, best first."""
        return (-gain,)

    def attach(self, problem: Problem, store: RowStore) -> None:
        """Take note of where the nodes' rows are, if they will be needed."""

    def test_column(self, source: ColumnSource, growing: GrowingTree, node: int, feature: int) -> int:
        """If it `screens`, write a column's figures. The column varies, and is selected in the source."""
        return 0

    def choose(self, weight: float, tolerance: float) -> int:
        """Return one of the columns entered, or -1. Give the others a verdict, unless it is OUTSCORED."""
        return -1

    def choose_next(self) -> int:
        """Return the column to try if the last one chosen has no test, or -1."""
        return -1
