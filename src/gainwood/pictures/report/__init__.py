"""One HTML file for the person who receives a model: what it says, how good it is, which groups matter, and
why."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from gainwood.analysis.evaluation.evaluating import evaluation_of
from gainwood.analysis.evaluation.holding_out import with_weights_stated
from gainwood.analysis.evaluation.validating import validation_of
from gainwood.analysis.inputs import Training, training_of
from gainwood.analysis.new_rows import HeldOut, as_pair, held_out_for, pair_for
from gainwood.analysis.working.tree import Working
from gainwood.data.events import with_exposure
from gainwood.engine.trace import FitTrace
from gainwood.io.atomic import write_atomically
from gainwood.learners.training.folds import FoldKeys
from gainwood.model.model import Model
from gainwood.model.text.labels import member_of
from gainwood.pictures.report.page import page_of
from gainwood.pictures.report.subject import Subject

if TYPE_CHECKING:
    from gainwood.engine.pool import Progress


def report(
    estimator: Any,
    X: Any,
    y: Any,
    path: str | PathLike[str] | None = None,
    *,
    sample_weight: Any = None,
    cv: Any = 10,
    groups: Any = None,
    time: Any = None,
    test: Any = None,
    positive: Any = None,
    member: int = 1,
    weights_are: str = "auto",
    exposure: Any = None,
) -> str:
    """Return a page of HTML about a model. It works offline, and holds no rows.

    Parameters
    ----------
    estimator : Model or gainwood estimator
        A Model, saved or edited, is measured on the rows with no refit. An estimator's settings are fitted to
        the rows and cross-validated, which also gives the working. Either is left as it is.
    X, y : table and array-like
        The rows and their targets.
    path : path, default=None
        A file to write the page to.
    sample_weight : array-like, default=None
        How much each row counts. With a Model, None takes the column of `X` that it was weighted by.
    cv : int, splitter, list of splits or None, default=10
        An estimator's folds, as in `evaluate`. None leaves the cross-validation out.
    groups, time : array-like, default=None
        How rows are held out, as in `evaluate`.
    test : (X, y), default=None
        Further rows to validate the model on. The leaf table is then of these.
    positive : class label, default=None
        The class of interest. None takes the rarer of two classes.
    member : int, default=1
        Which tree or rule set of an ensemble to show, counted from 1.
    weights_are : "auto", "counts" or "relative", default="auto"
        As in `evaluate`.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events. `test` is then (X, y, exposure).

    Returns
    -------
    html : str
    """
    y = with_exposure(y, exposure)
    if isinstance(estimator, Model):
        held_out = None if test is None else held_out_for(estimator, *as_pair(test))
        page = report_on(estimator, held_out_for(estimator, X, y, sample_weight), held_out, positive, member)
    else:
        training = training_of(estimator, X, y, sample_weight)
        training = replace(training, weights_are=weights_are, keys=FoldKeys.of(X, groups, time))
        group = training.keys.roles().group
        held_out = None if test is None else pair_for(training.table.schema, training.target, test, group)
        page = report_of(training, cv, held_out, positive, member)
    if path is not None:
        write_atomically(path, page.encode())
    return page


def report_on(
    model: Model, rows: HeldOut, test: HeldOut | None, positive: Any, member: int, n_threads: int = 1
) -> str:
    """The report of a model as it is."""
    subject = Subject(model, member, positive, rows, test)
    for own in filter(None, (rows, test)):
        subject.add(validation_of(model, own, positive, n_threads), own)
    return page_of(subject, None)


def report_of(
    training: Training,
    cv: Any,
    test: HeldOut | None,
    positive: Any,
    member: int,
    progress: Progress | None = None,
) -> str:
    """The report of a new fit."""
    training = with_weights_stated(training)
    trace = FitTrace()
    model = training.fit(trace)
    member_of(model, member)
    subject = Subject(
        model, member, positive, HeldOut(training.table, training.target, training.weights), test
    )
    if cv is not None:
        subject.add(evaluation_of(training, cv, None, progress, positive), None)
    if test is not None:
        subject.add(validation_of(model, test, positive, training.n_threads), test)
    return page_of(subject, _working(model, trace, member) if trace else None)


def _working(model: Model, trace: FitTrace, member: int) -> Working:
    """The working, which names no level that the model withholds, not even in a beaten or pruned test."""
    pairs = zip(trace.schema.columns, model.schema.columns, strict=True)
    columns = tuple(replace(full, withheld=kept.withheld) for full, kept in pairs)
    return Working(model, trace[member - 1], member, replace(trace.schema, columns=columns))
