"""Finds the estimator, or the Model, in what a user passes. scikit-learn need not be imported for that."""

from typing import Any

from gainwood.errors import GainwoodError
from gainwood.model.model import Model


def unwrapped(source: Any) -> Any:
    """A fitted search stands for its best estimator, and a Pipeline for its last step, if the others do
    nothing."""
    while True:
        if hasattr(source, "best_estimator_"):
            source = source.best_estimator_
        elif hasattr(source, "cv") and hasattr(source, "refit"):
            raise GainwoodError(
                f"this {type(source).__name__} has no best estimator: fit it, with refit=True"
            )
        elif hasattr(source, "named_steps"):
            if changing := [name for name, step in source.steps[:-1] if not _changes_nothing(step)]:
                raise GainwoodError(
                    f"the Pipeline's step {changing[0]!r} changes the columns, so its tree does not test"
                    " yours: fit the tree on the table as it is, or give pipeline[-1] and the rows of"
                    " pipeline[:-1].transform(X)"
                )
            source = source.steps[-1][1]
        else:
            return source


def _changes_nothing(step: Any) -> bool:
    if step is None or isinstance(step, str):
        return True
    if hasattr(step, "named_steps"):
        return all(_changes_nothing(each) for _, each in step.steps)
    return type(step).__name__ == "FunctionTransformer" and step.func is None and not step.validate


def model_of(source: Any) -> Model:
    source = unwrapped(source)
    model = getattr(source, "model_", source)
    if not isinstance(model, Model):
        way_out = ""
        if hasattr(source, "_new_learner") and not isinstance(source, type):
            way_out = "; fit it first"
        elif type(source).__module__.startswith(("sklearn.tree", "sklearn.ensemble._forest")):
            way_out = "; convert it with gainwood.from_sklearn"
        raise GainwoodError(
            f"expected a gainwood Model or a fitted estimator, not {type(source).__name__}{way_out}"
        )
    return model


def threads_of(source: Any) -> int:
    source = unwrapped(source)
    return int(source._n_threads()) if hasattr(source, "n_jobs") else 1
