"""What one tree is grown from: the rows, their columns and the parameters."""

from dataclasses import dataclass, field

import numpy as np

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
    exposures: Floats | None = None  # factors of the weights, which surrogates take back out
    # By ordered column, each level's position among those of a larger table that these rows are a part of.
    positions: dict[int, Floats] | None = field(default=None, kw_only=True)

    @property
    def criterion(self) -> type[Criterion]:
        return CRITERIA[self.params.criterion]

    def level_positions(self, feature: int) -> Floats:
        """Return the position of each of a column's levels among those that the rows have."""
        if self.positions is not None:
            return self.positions[feature]
        cells = self.presort.column(feature)[self.weights > 0]
        codes = cells[~np.isnan(cells)].astype(np.intp)
        return np.cumsum(np.bincount(codes, minlength=self.features["n_levels"][feature]) > 0, dtype=float)
