"""Charts with axes: the measures, and what a model's fit found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from gainwood.analysis.inputs import model_of
from gainwood.analysis.sizes import TITLES, Sizes
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.measures import binary_cross_entropy, binary_entropy, gini
from gainwood.model.conditions import quote
from gainwood.model.labels import PALETTE
from gainwood.model.model import Model
from gainwood.model.text import counted, percent
from gainwood.pictures.canvas import (
    MUTED,
    Destination,
    Point,
    check_destination,
    house_style,
    inches_of,
    new_figure,
    saved,
    short,
)
from gainwood.pictures.inputs import chosen_colours, labelled
from gainwood.pictures.regions import draw_regions

CURVES = ("entropy", "cross_entropy", "pruning", "importances", "regions")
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
) -> Figure:
    """Draw a chart, and return the matplotlib Figure. `path`, `data`, `colours` and `size` are as in `plot`.

    "entropy": binary entropy and Gini impurity against the share of one class.
    "cross_entropy": the loss of a predicted probability.
    "pruning": quality against size, for an automatic tree or a `model` that CART pruned by cp.
    "importances": how much each of the `model`'s columns contributes.
    "regions": what the `model` predicts over two `columns` of numbers, with the rows of `data` as dots.
    """
    if name not in CURVES:
        raise GainwoodError(f"there is no curve {name!r}; the curves are {quoted(CURVES)}")
    if (model is None) != (name in CURVES[:2]):
        raise GainwoodError(f"the curve {name!r} {'needs a' if model is None else 'takes no'} model")
    if name == "regions" and data is None:
        raise GainwoodError("the curve 'regions' needs data")
    if name != "regions" and any(option is not None for option in (data, columns, colours)):
        raise GainwoodError("of the curves, only 'regions' takes data, columns and colours")
    check_destination(path)
    with house_style():
        figure, axes = _chart(inches_of(size) or INCHES)
        if model is None:
            (_entropy if name == "entropy" else _cross_entropy)(axes)
        elif name == "regions":
            model = model_of(model)
            draw_regions(axes, model, labelled(model, data), columns, chosen_colours(model, colours))
        else:
            (_pruning if name == "pruning" else _importances)(axes, model_of(model))
        return saved(figure, path)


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
            "the model has no pruning curve: auto makes one, and so does cart when it prunes by cp"
        )
    try:
        table = {name: np.array(column, float) for name, column in model.findings["cp_table"].items()}
        leaves = table["nsplit"] + 1
        axes.plot(leaves, table["rel_error"], "o--", color=PALETTE[1], ms=4, label="training")
        if "xerror" in table:
            error, spread = table["xerror"], table["xstd"]
            axes.plot(leaves, error, "o-", color=PALETTE[0], ms=4, label="held out, ± one standard error")
            axes.fill_between(leaves, error - spread, error + spread, color=PALETTE[0], alpha=0.18, lw=0)
        kept = leaves[model.findings["cp_row"]]
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):  # loading checks no findings
        raise GainwoodError("the model's cp table is damaged") from None
    _leaves_axis(axes, kept, leaves.max())
    axes.set(title="Error against size", ylabel="error, relative to a single leaf")


def _sizes(axes: Axes, sizes: Sizes) -> None:
    leaves, name = [each["max_leaves"] for each in sizes.tried], sizes.main_measure
    axes.plot(
        leaves, [each[name] for each in sizes.tried], "o-", color=PALETTE[0], ms=4, label="the best tree"
    )
    if sizes.forest:
        axes.axhline(sizes.forest[name], color=PALETTE[1], ls="--", label="a forest")
    _leaves_axis(axes, leaves[sizes.chosen], leaves[-1])
    axes.set(title="Quality against size", ylabel=f"{TITLES[name]} on held-out rows")


def _leaves_axis(axes: Axes, kept: float, most: float) -> None:
    axes.axvline(kept, color=MUTED, ls=":", label=f"kept: {counted(kept, 'leaf', 'leaves')}")
    if most > 40:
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
