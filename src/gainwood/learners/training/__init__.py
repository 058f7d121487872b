"""The rows as learners take them: weights, costs, folds, duplicates and projections."""
