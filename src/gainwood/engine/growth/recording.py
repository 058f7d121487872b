"""Every column's best test at a node, as a trace keeps it."""

import numpy as np

from gainwood.engine.growth._grower import Grower
from gainwood.engine.trace import CandidateSplit, Scoring


def scoring_at(grower: Grower, node: int, size: int, only: int | None = None) -> Scoring:
    """The grower's candidates must be exhaustive, and have just been scored at this node.

    Writing out a test takes time, so a caller may ask for `only` one column's.
    """
    entries = grower.candidates.entries.copy()
    features = entries["n_children"].nonzero()[0].tolist()
    splits = {feature: _split_of(grower, node, feature) for feature in features if only in (None, feature)}
    rows, weights = grower.store.entries(grower.growing.arrays["states"]["start"][node], size)
    return Scoring(
        rows, weights, entries, splits, grower.candidates.needed, figures=np.array(grower.candidates.figures)
    )


def _split_of(grower: Grower, node: int, feature: int) -> CandidateSplit:
    copy = grower.try_test(node, feature)
    arrays = grower.growing.arrays
    return CandidateSplit.at(copy, arrays["nodes"], arrays["tests"], arrays["levels"])
