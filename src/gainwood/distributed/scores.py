"""Accuracy and R² from a few sums of each partition, so that no row comes to the client."""

from typing import Any

import dask
import numpy as np

from gainwood.data.matching import match_cells
from gainwood.data.target import target_cells
from gainwood.distributed.partitions import labelled, lazy_pieces
from gainwood.errors import GainwoodError
from gainwood.io.files import naming
from gainwood.model.model import Model


def score_of(model: Model, X: Any, y: Any, sample_weight: Any, client: Any) -> float:
    shared = dask.delayed(model, traverse=False)
    pieces = enumerate(lazy_pieces(X, y, sample_weight))
    lazy = [dask.delayed(_sums)(shared, number, *piece) for number, piece in pieces]
    weights, errors, means, variances = np.array(dask.compute(*lazy, scheduler=client)).T
    if not weights.any():
        raise GainwoodError("no row to score has both a target and a weight above zero")
    error = np.average(errors, weights=weights)
    if model.has_classes:
        return float(1 - error)
    means -= means[weights.argmax()]
    variance = np.average(variances + (means - np.average(means, weights=weights)) ** 2, weights=weights)
    return float(1 - error / variance if variance else error == 0)  # a constant target, as in scikit-learn


def _sums(model: Model, number: int, X: Any, y: Any, sample_weight: Any) -> tuple[float, float, float, float]:
    """Return the weight and the mean error and, in regression, the target's mean and variance."""
    with naming(f"partition {number}"):  # a complaint counts rows from the partition's start
        labels, weights = labelled(X, y, sample_weight)
    if not (used := weights > 0).any():
        return 0.0, 0.0, 0.0, 0.0
    truth, predicted = (
        match_cells(cells, model.target)[0][used] for cells in (labels, target_cells(model.predict(X)))
    )
    shares = weights[used] / weights.sum()
    if model.has_classes:
        return weights.sum(), shares @ (truth != predicted), 0.0, 0.0
    mean = truth[0] + shares @ (truth - truth[0])  # exact for a constant
    return weights.sum(), shares @ (truth - predicted) ** 2, mean, shares @ (truth - mean) ** 2
