"""Charts with axes: the measures, and what a model's fit found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from gainwood.analysis.evaluation.results import Evaluation, ranking_of, rows_text
from gainwood.analysis.evaluation.scoring import round_of
from gainwood.analysis.leaves.recognising import was_trained_on
from gainwood.analysis.new_rows import HeldOut, as_pair, held_out_for, positive_of, training_answer
from gainwood.analysis.sizes import Sizes
from gainwood.analysis.stability.results import Stability
from gainwood.data import Table, Target
from gainwood.data.table import quoted
from gainwood.data.target import weights_of
from gainwood.errors import GainwoodError, advice
from gainwood.measures import binary_cross_entropy, binary_entropy, gini
from gainwood.model.model import Model
from gainwood.model.roles import column_named
from gainwood.model.targets.ranking import Ranking
from gainwood.model.targets.scores import MEASURES
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.labels import PALETTE
from gainwood.model.text.numbers import counted, percent
from gainwood.model.unwrapping import model_of
from gainwood.pictures.canvas import (
    FAINT,
    MUTED,
    Destination,
    Frame,
    Point,
    check_destination,
    figure_of,
    house_style,
    new_figure,
    saved,
    short,
)
from gainwood.pictures.inputs import chosen_colours, labelled
from gainwood.pictures.performance import CHARTS, OF_AMOUNTS, Chart, chart_of
from gainwood.pictures.regions import draw_regions
from gainwood.pictures.response import draw_response
from gainwood.pictures.survival import draw_survival
from gainwood.pictures.thresholds import draw_thresholds

# What each curve takes beyond the options of them all. It needs any model and data that it takes.
CURVES = {
    "entropy": (),
    "cross_entropy": (),
    "pruning": ("model",),
    "importances": ("model",),
    "survival": ("model",),
    "thresholds": ("model",),
    "regions": ("model", "data", "columns", "colours"),
    "response": ("model", "data", "columns", "positive"),
    **dict.fromkeys(CHARTS, ("model", "data", "positive")),
}
INCHES = (8.0, 5.0)
MAX_BARS = 15


def plot_curve(
    name: str,
    path: Destination = None,
    *,
    model: Any = None,
    data: Any = None,
    columns: Sequence[str] | None = None,
    colours: Mapping[Any, Any] | None = None,
    size: str | tuple[float, float] | None = None,
    positive: Any = None,
    title: str | None = None,
    ax: Any = None,
) -> Figure:
    """Draw a chart, and return the matplotlib Figure.

    Parameters
    ----------
    name : str
        - "entropy" (with the Gini impurity) and "cross_entropy" draw those measures.
        - "pruning" (held-out quality against size, of an automatic tree or a CART tree pruned by `cp`) and
          "importances" (the top 15 columns) need a `model`.
        - "survival" (each leaf's Kaplan-Meier curve, and its rows at risk) needs a survival tree.
        - "response" (the prediction against one column, also beyond the rows' range) and "regions" (over two
          columns) need a `model` and `data`. Other columns are held at their median or commonest value, so a
          row's dot can lie off the prediction and still be predicted right.
        - "roc", "precision_recall", "gains", "lift" and "calibration" need both too, or an evaluation.
          The last three also take a rate, or a number that is never negative.
        - "thresholds" (where refits cut the top 8 columns) needs the result of `stability` as `model`.
    path : path, default=None
        A .svg, .png or .pdf file to write.
    model : Model, fitted estimator or evaluation, default=None
        For the last five curves, the result of `evaluate` or `validate` can stand for a model and data.
    data : (X, y) or table with the target in it, default=None
        The rows to show or to score. For a rate, (X, y, exposure) will do too.
    columns : str or list of str, default=None
        The column of "response", or the two of "regions". None takes the most important that suit.
    colours : dict, default=None
        For some or all of the classes in "regions".
    size : "16:9" or (width, height), default=None
        A slide, or a size in inches.
    positive : class label, default=None
        The class whose curve it is. None takes the rarest in training.
    title : str, default=None
        In place of the usual title.
    ax : matplotlib Axes, default=None
        Draw in these axes.
    """
    _check_options(
        name, {"model": model, "data": data, "columns": columns, "colours": colours, "positive": positive}
    )
    check_destination(path)
    frame = Frame.of(size, ax)
    with house_style():
        axes = frame.axes or _chart(frame.inches or INCHES)[1]
        if model is None:
            (_entropy if name == "entropy" else _cross_entropy)(axes)
        elif name in CHARTS:
            chart = chart_of(name, *_ranking(name, model, data, positive))
            _performance(axes, chart._replace(title=f"{chart.title}\n{_whose_rows(model, data)}"))
        elif name == "survival":
            draw_survival(axes, model_of(model))
        elif name == "thresholds":
            draw_thresholds(axes, model)
        elif name == "regions":
            model = model_of(model)
            draw_regions(axes, model, labelled(model, data), columns, chosen_colours(model, colours))
        elif name == "response":
            model = model_of(model)
            draw_response(axes, model, labelled(model, data), columns, positive)
        else:
            (_pruning if name == "pruning" else _importances)(axes, model_of(model))
        if title is not None:
            axes.set_title(str(title))
        return saved(figure_of(axes), path)


def _check_options(name: str, given: dict[str, Any]) -> None:
    if name not in CURVES:
        raise GainwoodError(f"there is no curve {name!r}; the curves are {quoted(list(CURVES), len(CURVES))}")
    if name == "thresholds" and not isinstance(given["model"], Stability):
        way_out = advice("give the result of stability as the model", "run stability with -o FILE.html")
        raise GainwoodError(f"the curve 'thresholds' is of many refits: {way_out}")
    taken = ("model",) if name in CHARTS and isinstance(given["model"], Evaluation) else CURVES[name]
    for key, value in given.items():
        if value is None and key in taken and key in ("model", "data"):
            raise GainwoodError(f"the curve {name!r} needs {'a model' if key == 'model' else key}")
        if value is not None and key not in taken:
            when = " with an evaluation" if key in CURVES[name] else ""
            raise GainwoodError(f"the curve {name!r} takes no {key}{when}")


def _ranking(name: str, source: Any, data: Any, positive: Any) -> tuple[Ranking, str]:
    """Return the rows in order of their chance of the positive class, and that class's name."""
    has_classes = bool(source.classes) if isinstance(source, Evaluation) else model_of(source).has_classes
    if name in OF_AMOUNTS and not has_classes:
        return _amount_ranking(source, data, positive)
    if isinstance(source, Evaluation):
        ranking = ranking_of(source)
        label = source.positive
        if label is None:
            raise GainwoodError(
                "this curve is of one class: evaluate a model of classes, and name the positive one"
            )
    else:
        model = model_of(source)
        if (position := positive_of(model, positive)) is None:
            raise GainwoodError(f"this curve is of one class, and {model.target.name!r} is a number")
        values, targets, weights = labelled(model, data)
        if weights is None:
            weights = np.ones(len(targets))
        label = model.target.levels[position]
        is_event = targets == position
        ranking = Ranking(is_event, model.answers.estimate(values, 1)[:, position], weights)
    if ranking is None or not 0 < ranking.rate < 1:
        raise GainwoodError(f"this curve needs rows of the class {label!r}, and rows of another")
    return ranking, short(class_text(label))


def _whose_rows(source: Any, data: Any) -> str:
    if isinstance(source, Evaluation):
        return rows_text(source)
    model = model_of(source)
    if not model.has_classes:
        rows = _held_out(model, data)
    else:
        values, targets, weights = labelled(model, data)
        rows = HeldOut(Table(model.schema, values), Target(model.target, targets), weights)
    n_rows = int(np.count_nonzero(weights_of(rows.target, rows.weights)))
    if was_trained_on(model, rows):
        return f"on its {counted(n_rows, 'training row', 'training rows')}, which flatter it"
    return f"on {counted(n_rows, 'new row', 'new rows')}"


def _held_out(model: Model, data: Any) -> HeldOut:
    name = model.target.name
    X, y = as_pair(data) if isinstance(data, tuple) else (data, column_named(data, name))
    if y is None:
        raise GainwoodError(f"the data has no column {name!r}")
    return held_out_for(model, X, y)


def _amount_ranking(source: Any, data: Any, positive: Any) -> tuple[Ranking, str]:
    """Return the rows in order of their predicted number or rate, and the target's name."""
    if isinstance(source, Evaluation):
        ranking = ranking_of(source)
        name = source.target
    else:
        model = model_of(source)
        positive_of(model, positive)  # refuses one
        name = model.target.name
        rows = _held_out(model, data)
        rows = rows._replace(weights=weights_of(rows.target, rows.weights))
        scored = round_of(model, training_answer(model), rows, None, 1)
        ranking = scored.kind.details(scored.own.outcomes).get("_ranking")
    if ranking is None:
        raise GainwoodError(
            f"this curve needs classes, a rate, or a number that is never negative nor always 0;"
            f" {name!r} is none of them"
        )
    return ranking, short(quote(name))


def _performance(axes: Axes, chart: Chart) -> None:
    axes.plot(
        chart.x,
        chart.y,
        color=PALETTE[0],
        lw=2.5 if chart.sizes is None else 1,
        label="the model",
        clip_on=False,
    )
    right = 1.0 if chart.across_is_share else 1.15 * max(chart.x.max(), chart.y.max())
    axes.plot(
        (0, right),
        np.multiply(chart.reference, right),
        color=MUTED,
        ls="--",
        lw=1,
        label=chart.reference_name,
    )
    if chart.sizes is not None:
        axes.scatter(
            chart.x, chart.y, 15 + 600 * chart.sizes, PALETTE[0], alpha=0.7, lw=0, zorder=3, clip_on=False
        )
        right = min(right, 1.15 * max(chart.x.max(), chart.y.max()))
    axes.set(title=chart.title, xlabel=chart.across, ylabel=chart.up, xlim=(0, right))
    axes.set_ylim(0, right if chart.up_is_share or chart.sizes is not None else 1.08 * chart.y.max())
    if chart.across_is_share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if chart.up_is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(color=FAINT, lw=0.5, alpha=0.6)
    axes.legend()


def plot_gain(
    thresholds: ArrayLike, gains: ArrayLike, name: str, path: Destination = None, chosen: float | None = None
) -> Figure:
    """The gain of each threshold on the column `name`, with a mark at the `chosen` threshold."""
    with house_style():
        figure, axes = _chart(INCHES)
        cuts = np.asarray(thresholds)
        axes.plot(cuts, np.asarray(gains), color=PALETTE[0], marker="o" if len(cuts) <= 60 else "", lw=2)
        if chosen is not None:
            axes.axvline(chosen, color=PALETTE[5], ls="--", label="chosen threshold")
            axes.legend()
        column = short(quote(name))
        axes.set(title=f"Gain of each threshold on {column}", xlabel=column, ylabel="gain")
        return saved(figure, path)


def _chart(inches: Point) -> tuple[Figure, Axes]:
    figure = new_figure(inches, layout="constrained")
    return figure, figure.add_subplot()


def _entropy(axes: Axes) -> None:
    shares = np.linspace(0, 1, 401)
    axes.plot(shares, binary_entropy(shares), color=PALETTE[0], lw=2.5, label="entropy (bits)")
    impurity = gini(np.column_stack([shares, 1 - shares]))
    axes.plot(shares, impurity, color=PALETTE[1], lw=2.5, ls="--", label="Gini impurity")
    axes.set(title="Impurity of two classes", xlabel="share of one class", ylabel="impurity")
    axes.set(xlim=(0, 1), ylim=(0, 1.05))
    axes.legend(loc="lower center")


def _cross_entropy(axes: Axes) -> None:
    predicted = np.linspace(0.002, 0.998, 499)
    for truth, colour, dashes, label in ((1, PALETTE[0], "-", "happens"), (0, PALETTE[1], "--", "does not")):
        loss = binary_cross_entropy(truth, predicted)
        axes.plot(predicted, loss, color=colour, ls=dashes, lw=2.5, label=f"the event {label}")
    axes.set(title="Cross-entropy loss", xlabel="predicted probability of the event", ylabel="loss (nats)")
    axes.set(xlim=(0, 1), ylim=(0, 5))
    axes.legend(loc="upper center")


def _pruning(axes: Axes, model: Model) -> None:
    if sizes := Sizes.of(model):
        return _sizes(axes, sizes)
    if "cp_table" not in model.findings:
        raise GainwoodError(
            "the model has no pruning curve: only auto makes one, or cart with cp or cross-validation"
        )
    table = {name: np.array(column, float) for name, column in model.findings["cp_table"].items()}
    leaves = table["nsplit"] + 1
    axes.plot(leaves, table["rel_error"], "o--", color=PALETTE[1], ms=4, label="training")
    if "xerror" in table:
        error = table["xerror"]
        spread = table["xstd"]
        axes.plot(leaves, error, "o-", color=PALETTE[0], ms=4, label="held out, ± one standard error")
        axes.fill_between(leaves, error - spread, error + spread, color=PALETTE[0], alpha=0.18, lw=0)
    kept = leaves[model.findings["cp_row"]]
    _leaves_axis(axes, kept, leaves.max())
    axes.set(title="Error against size", ylabel="error, relative to a single leaf")


def _sizes(axes: Axes, sizes: Sizes) -> None:
    leaves = [each["max_leaves"] for each in sizes.tried]
    name = sizes.main_measure
    errors = [each["error"] for each in sizes.tried]
    label = "the best tree, ± one standard error" if any(errors) else "the best tree"
    figures = [each[name] for each in sizes.tried]
    axes.errorbar(
        leaves, figures, errors, fmt="o-", color=PALETTE[0], ms=4, elinewidth=1, capsize=3, label=label
    )
    if sizes.forest:
        axes.axhline(sizes.forest[name], color=PALETTE[1], ls="--", label="a forest")
    _leaves_axis(axes, sizes.n_leaves, leaves[-1])
    axes.set(title="Quality against size", ylabel=f"{MEASURES[name].title} on held-out rows")


def _leaves_axis(axes: Axes, kept: float, max_leaves: float) -> None:
    axes.axvline(kept, color=MUTED, ls=":", label=f"kept: {counted(kept, 'leaf', 'leaves')}")
    if max_leaves > 40:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.tick_params(which="minor", labelbottom=False)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="leaves")
    axes.legend()


def _importances(axes: Axes, model: Model) -> None:
    shares = model.importances
    order = np.argsort(-shares, kind="stable")
    names = [short(quote(model.schema.names[index])) for index in order[:MAX_BARS]]
    lengths = shares[order[:MAX_BARS]].tolist()
    if len(order) > MAX_BARS:
        names.append(counted(len(order) - MAX_BARS, "other column", "other columns"))
        lengths.append(shares[order[MAX_BARS:]].sum())
    bars = axes.barh(range(len(names)), lengths, color=PALETTE[0])
    axes.bar_label(bars, [percent(length) for length in lengths], padding=4)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(title="Importance of each column", xlim=(0, 1.15 * max(lengths, default=0) or 1))
