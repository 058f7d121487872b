"""Sets the `flip_rate` of `stability` beside the rate between trees of truly fresh samples of one source."""

import argparse
from itertools import combinations

import numpy as np

import gainwood as gw

LEARNERS = {
    "automatic": gw.AutoTreeClassifier(),
    "CART, 8 leaves": gw.CARTClassifier(max_leaf_nodes=8),
    "CART, as rpart": gw.CARTClassifier.rpart(),
    "CART, in full": gw.CARTClassifier(),
    "C4.5": gw.C45Classifier(),
    "C5.0": gw.C50Classifier(),
}
SOURCES = {  # the log odds, from eight normal columns
    "smooth": lambda x: 1.5 * x[0] + x[1] - x[2] + 0.5 * x[3] + x[0] * x[4],
    "steps": lambda x: 2.5 * (x[0] > 0) + 2 * (x[1] > 0.5) - 2 * (x[2] > 0) * (x[3] > 0) - 1.3,
}


def sample(log_odds, n_rows, rng):
    X = rng.normal(size=(n_rows, 8))
    return X, (rng.logistic(size=n_rows) < log_odds(X.T)).astype(int)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000, help="in a sample; 2,000 by default")
    parser.add_argument("--samples", type=int, default=8, help="8 by default")
    options = parser.parse_args()
    print(f"{'source':8}{'learner':16}{'fresh':>7}{'flip_rate':>11}{'ratio':>7}")
    for source, log_odds in SOURCES.items():
        rng = np.random.default_rng(0)
        new_rows, _ = sample(log_odds, 5000, rng)
        samples = [sample(log_odds, options.rows, rng) for _ in range(options.samples)]
        for name, learner in LEARNERS.items():
            decisions = []
            estimates = []
            for X, y in samples:
                decisions.append(learner.fit(X, y).predict(new_rows))
                estimates.append(gw.stability(learner, X, y).flip_rate)
            fresh = np.mean([np.mean(one != other) for one, other in combinations(decisions, 2)])
            estimate = np.mean(estimates)
            print(f"{source:8}{name:16}{fresh:7.1%}{estimate:11.1%}{estimate / fresh:7.2f}", flush=True)


if __name__ == "__main__":
    main()
