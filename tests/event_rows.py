"""Made-up tables of rates and of survival times.

They are drawn with `random.random` alone, whose stream Python promises to keep: rpart's recorded answers
hold only for these very rows.
"""

import math
import random

import numpy as np
import pandas as pd


def drawn(seed, n_rows, missing=0.0, signal=1.0):
    """Return X, and a frame of both kinds of outcome, whose rates depend on X by `signal`."""
    draw = random.Random(seed).random
    inputs = []
    outcomes = []
    for _ in range(n_rows):
        age = round(20 + 60 * draw(), 1)
        load = round(age / 20 + 2 * draw(), 3)
        zone = "abcde"[int(5 * draw())]
        rate = 0.5 * math.exp(signal * ((age > 55) + 0.8 * (zone in "bd") - 0.2 * load))
        exposure = round(0.1 + 3 * draw() ** 2, 3)
        waits = [-math.log(1 - draw()) / rate for _ in range(40)]
        end = 6 * draw()
        inputs.append([None if draw() < missing else value for value in (age, load)] + [zone])
        claims = int((np.cumsum(waits) < exposure).sum())
        outcomes.append(
            [claims, exposure, round(min(waits[0], end) + 0.01, 2 + seed % 2 * 4), waits[0] < end]
        )
    X = pd.DataFrame(inputs, columns=["age", "load", "zone"]).astype({"age": float, "load": float})
    return X, pd.DataFrame(outcomes, columns=["claims", "years", "months", "died"])


def fitted(estimator, X, outcomes, weights=None):
    if type(estimator).__name__.endswith("Survival"):
        return estimator.fit(X, outcomes[["months", "died"]], weights)
    return estimator.fit(X, outcomes["claims"], weights, exposure=outcomes["years"])
