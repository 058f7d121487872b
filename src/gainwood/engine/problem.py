"""What one tree is grown from: the rows, their columns and the parameters."""

from dataclasses import dataclass

from gainwood.arrays import Floats, Records
from gainwood.engine.columns.presort import Presort
from gainwood.engine.criteria import CRITERIA, Criterion
from gainwood.engine.params import GrowthParams


@dataclass(frozen=True)
class Problem:
    """Arrays have an item for every row of the presort. A row of weight 0 takes no part."""

    presort: Presort
    targets: Floats  # class positions, or numbers
    weights: Floats  # with any class factors
    inverse_class_weight: Floats  # for each class, what takes its factor back out; [1] in regression
    features: Records  # FEATURE records
    params: GrowthParams
    losses: Floats | None = None  # for `params.min_risk`
    seed: int = 0  # of the columns that are drawn

    @property
    def criterion(self) -> type[Criterion]:
        return CRITERIA[self.params.criterion]
