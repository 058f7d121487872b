"""Prediction over a Dask frame or array, a partition at a time. Nothing here imports Dask."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.data.convert import locate
from gainwood.data.sources import open_source
from gainwood.model.predict.rows import RowReader

Predict = Callable[[Any], NDArray[Any]]  # for rows in memory


def is_lazy(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def predict_lazily(predict: Predict, X: Any, reader: RowReader, classes: NDArray[Any], proba: bool) -> Any:
    """A frame gives a series, or a column for each class, on its own index. An array gives an array."""
    if hasattr(X, "map_partitions"):
        names = open_source(X._meta).names
        locate(names, len(X.columns), reader.columns_to_read(names))
        answer = partial(_answer_frame, predict, classes, proba)
        return X.map_partitions(answer, meta=answer(X._meta))
    locate(None, X.shape[-1], reader.columns_to_read(None))
    rows = X.rechunk({1: -1})
    if proba:
        return rows.map_blocks(predict, chunks=(rows.chunks[0], (len(classes),)), meta=np.empty((0, 0)))
    return rows.map_blocks(predict, drop_axis=1, meta=classes[:0])


def _answer_frame(predict: Predict, classes: NDArray[Any], proba: bool, frame: Any) -> Any:
    import pandas as pd

    if proba:
        return pd.DataFrame(
            predict(frame) if len(frame) else np.empty((0, len(classes))), frame.index, classes
        )
    return pd.Series(predict(frame) if len(frame) else classes[:0], frame.index, name="prediction")
