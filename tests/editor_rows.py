"""A small table on which the editor's answers can be seen."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

X = pd.DataFrame(
    {
        "size": np.arange(40) * 1.037,
        "colour": ["red", "green", "blue", "grey"] * 10,
        "day": pd.to_datetime([date(2024, 1, 1) + timedelta(days=(7 * k) % 40) for k in range(40)]),
    }
)


Y = np.where((X["size"] > 23) & (X["colour"] != "red"), "bad", "good")
