"""Fits that went as asked, but probably not as meant. Each doubt names the cause and the way out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gainwood.data.identifiers import is_identifier
from gainwood.engine import params as engine
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.pool import WorkerPool
from gainwood.errors import advice
from gainwood.learners.training_set import TrainingSet
from gainwood.model.model import Model

FEW_LEVELS = 20  # any table may have this many
LEAST_ROWS_A_LEVEL = (
    10  # for each level beyond those; with fewer, some grouping of the levels fits any target well
)


def doubts_about_columns(training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
    """A model, if there is one, says which columns were used."""
    for feature, column in enumerate(training_set.schema.columns):
        values = training_set.presort.column(feature)
        if is_identifier(column, values):
            yield advice(
                f"column {column.name!r} looks like an identifier, since nearly every row has its own value;"
                " it can teach nothing about new rows, so drop it from X",
                "",  # the command has one only if it was told to keep it
            )
        elif column.kind == "category" and _are_too_many(len(column.levels), len(values)):
            n_levels = len(np.unique(values[~np.isnan(values)]))
            if _are_too_many(n_levels, len(values)) and not (
                model and model.schema.columns[feature].withheld
            ):
                yield (
                    f"column {column.name!r} has too many levels for its rows, {n_levels:,} in"
                    f" {len(values):,}, so it can win a test by chance; merge its rare levels, or"
                    f" {advice('drop it from X', 'give it to --ignore')}"
                )


def _are_too_many(n_levels: int, n_rows: int) -> bool:
    return (n_levels - FEW_LEVELS) * LEAST_ROWS_A_LEVEL > n_rows


def doubts_about_one_leaf(
    training_set: TrainingSet, limits: dict[str, float], names: list[str], pool: WorkerPool
) -> Iterator[str]:
    """Try single tests to find the cause. `limits` are the engine's, set by the learner's `names`."""
    targets = training_set.targets[training_set.row_weights > 0]
    if targets.min() == targets.max():
        return
    training_set = replace(training_set, trace=None)
    features = training_set.features(engine.THRESHOLD, engine.THRESHOLD, engine.GROUPED)
    free = engine.GrowthParams(
        engine.Policies(),
        criterion=engine.GINI if training_set.n_classes else engine.SQUARED_ERROR,
        missing=engine.LEARNED_SIDE,
        max_depth=1,
    )

    def splits(settings: engine.GrowthParams) -> bool:
        return (
            grow(
                training_set.task(features, settings, np.ones(len(training_set.class_weights))), pool
            ).n_nodes
            > 1
        )

    opening = "the model is a single leaf, which gives every row the same answer"
    if not splits(free):
        optimal = advice("OptimalTreeClassifier", "--algorithm optimal")
        hint = f", or try {optimal} if they matter only together" if training_set.n_classes else ""
        yield f"{opening}: no test on one column has any gain; check the columns{hint}"
    elif names and not splits(replace(free, **limits)):  # type: ignore[arg-type]
        named = " or ".join(advice(name, f"--{name.replace('_', '-')}") for name in names)
        yield f"{opening}: the limits allow no split of these {training_set.n_rows:,} rows; lower {named}"
    else:
        cart = "CARTClassifier" if training_set.n_classes else "CARTRegressor"
        ways = advice(f"{cart}(max_leaf_nodes=8)", "--algorithm cart --max-leaf-nodes 8")
        rare = f", and for a rare class {advice('costs or class_weight', '--cost or --balanced')}"
        yield (
            f"{opening}: every split was pruned away or too weak to make; to see the best splits anyway, try"
            f" {ways}{rare if training_set.n_classes else ''}"
        )
