"""Fits that went as asked, but probably not as meant. Each warning names the cause and the way out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gainwood.data.identifiers import are_too_many, is_identifier
from gainwood.engine import params as engine
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.pool import WorkerPool
from gainwood.errors import advice
from gainwood.learners import params
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.model import Model


def column_warnings(training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
    """A model, if there is one, says which columns were used."""
    for feature, column in enumerate(training_set.schema.columns):
        values = training_set.presort.column(feature)
        if is_identifier(column, values):
            yield advice(
                f"column {column.name!r} looks like an identifier, since nearly every row has its own value;"
                " it can teach nothing about new rows, so drop it from X",
                "",  # the command has one only if it was told to keep it
            )
        elif column.kind == "category" and are_too_many(len(column.levels), len(values)):
            n_levels = len(np.unique(values[~np.isnan(values)]))
            if are_too_many(n_levels, len(values)) and not (model and model.schema.columns[feature].withheld):
                yield (
                    f"column {column.name!r} has too many levels for its rows, {n_levels:,} in"
                    f" {len(values):,}, so it can win a test by chance; merge its rare levels, or"
                    f" {advice('drop it from X', 'give it to --ignore')}"
                )


def one_leaf_warnings(
    training_set: TrainingSet, limits: dict[str, float], names: list[str], model: Model, pool: WorkerPool
) -> Iterator[str]:
    """Try single tests to find the cause. `limits` are the engine's, set by the learner's `names`."""
    targets = training_set.targets[training_set.row_weights > 0]
    if targets.min() == targets.max():
        return
    training_set = replace(training_set, trace=None)
    features = training_set.features(engine.THRESHOLD, engine.THRESHOLD, engine.GROUPED)
    free = engine.GrowthParams(
        engine.Policies(),
        criterion="gini" if training_set.n_classes else "squared_error",
        missing=engine.LEARNED_SIDE,
        max_depth=1,
    )

    def splits(settings: engine.GrowthParams) -> bool:
        task = training_set.task(features, settings, np.ones(len(training_set.class_weights)))
        return grow(task, pool).n_nodes > 1

    opening = "the model is a single leaf, which gives every row the same answer"
    if not splits(free):
        optimal = advice("OptimalTreeClassifier", "--algorithm optimal")
        hint = f", or try {optimal} if they matter only together" if training_set.n_classes else ""
        yield f"{opening}: no test on one column has any gain; check the columns{hint}"
    elif names and not splits(replace(free, **limits)):  # type: ignore[arg-type]
        named = " or ".join(advice(name, f"--{name.replace('_', '-')}") for name in names)
        yield f"{opening}: the limits allow no split of these {training_set.n_rows:,} rows; lower {named}"
    elif model.settings.get("monotonic_cst") is not None:
        constraint = advice("monotonic_cst", "--increasing or --decreasing")
        yield (
            f"{opening}: no split that keeps to the monotonic constraint was worth making; check the"
            f" direction of {constraint}, or fit without it"
        )
    elif "baseline" in model.findings:
        yield f"{opening}: {_no_evidence(model)}"
    else:
        cart = f"CART{_estimator_noun(model)}"
        ways = advice(f"{cart}(max_leaf_nodes=8)", "--algorithm cart --max-leaf-nodes 8")
        rare = f", and for a rare class {advice('costs or class_weight', '--cost or --balanced')}"
        yield (
            f"{opening}: every split was pruned away or too weak to make; to see the best splits anyway, try"
            f" {ways}{rare if training_set.n_classes else ''}"
        )


def _estimator_noun(model: Model) -> str:
    if model.has_classes:
        return "Classifier"
    return "Regressor" if model.roles.event is None else "Survival"


def _no_evidence(model: Model) -> str:
    """Why cross-validation kept one leaf."""
    name = model.target.name
    if model.settings["objective"] == "decisions" and model.has_classes:
        rates = params.OBJECTIVE.given("probabilities")
        return f"no tree decides {name!r} better than that on held-out rows; for the rates, give {rates}"
    if "forest" in model.findings:
        forest = f"Forest{_estimator_noun(model)}"
        return (
            f"no small tree predicts {name!r} better than chance on held-out rows, but a forest does;"
            f" try {advice(forest, '--algorithm forest')}"
        )
    return f"nothing predicts {name!r} better than chance on held-out rows; try more rows, or other columns"
