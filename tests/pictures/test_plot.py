from itertools import combinations
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import FancyBboxPatch, Rectangle

import gainwood
from gainwood import GainwoodError, plot, plot_curve
from gainwood.cli import main
from gainwood.pictures.curves import plot_gain

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
PENGUINS = gainwood.read_table(EXAMPLES / "penguins.csv")
WEATHER = gainwood.read_table(EXAMPLES / "weather.csv")


def on_penguins(estimator):
    return estimator.fit(PENGUINS.drop("species"), PENGUINS["species"])


@pytest.fixture(scope="module")
def penguins():
    return on_penguins(gainwood.C45Classifier())


def words(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def svg_words(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def boxes(figure):
    return [patch for patch in figure.axes[0].patches if isinstance(patch, FancyBboxPatch)]


def wordy_tree(n_leaves):
    rng = np.random.default_rng(n_leaves)
    X = pd.DataFrame(
        {
            "the district in which the applicant last lived": rng.choice(
                [f"Upper Wolverhampton {index}" for index in range(30)], 500
            ),
            "W" * 40: rng.normal(size=500) * 1e6,
            "i": np.where(rng.random(500) < 0.2, np.nan, rng.random(500)),
        }
    )
    y = rng.choice(["a", "referred to the regional committee for review", "refused"], 500)
    return gainwood.CARTClassifier(max_leaf_nodes=n_leaves).fit(X, y), (X, y)


@pytest.mark.parametrize(
    ("n_leaves", "size", "charts"), [(5, None, False), (5, "16:9", True), (20, None, True), (60, None, False)]
)
def test_no_two_labels_overlap(n_leaves, size, charts):
    tree, data = wordy_tree(n_leaves)
    figure = plot(tree, size=size, **({"data": data, "row": 0} if charts else {}))
    assert size or len(boxes(figure)) == 2 * n_leaves - 1
    renderer = figure.canvas.get_renderer()
    for artists in (figure.axes[0].texts, boxes(figure)):
        extents = np.array([artist.get_window_extent(renderer).extents for artist in artists])
        assert (extents[:, :2] >= 0).all() and (extents[:, 2:] <= figure.bbox.size).all()
        for a, b in combinations(extents.tolist(), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_counts_are_rows_whatever_the_class_weights():
    tree = gainwood.CARTClassifier(class_weight={"p": 5, "q": 1}).fit([[0]] * 10, ["p"] * 2 + ["q"] * 8)
    assert words(plot(tree))[-2:] == ["p", "#0 · 20% of 10 rows"]


def test_every_edge_has_a_condition_and_every_leaf_a_class():
    said = words(plot(gainwood.ID3Classifier().fit(WEATHER.drop("play"), WEATHER["play"])))
    assert {"outlook", "sunny", "overcast", "rainy", "high", "normal", "true", "false"} <= set(said)
    assert (said.count("yes"), said.count("no")) == (3 + 1, 2 + 1)  # the legend has one of each


def test_a_forced_first_split_is_at_the_root():
    tree = gainwood.ID3Classifier(first_split="windy").fit(WEATHER.drop("play"), WEATHER["play"])
    said = words(plot(tree))
    assert said[said.index("#0 · 14 rows") - 1] == "windy"


def test_an_edge_says_where_missing_values_go():
    tree = gainwood.CARTClassifier().fit([[1], [2], [np.nan], [8], [9]], list("aaabb"))
    assert {"≤ 5 or missing", "> 5"} <= set(words(plot(tree)))


@pytest.mark.parametrize("other", ["awful", "good"])
def test_a_colour_follows_its_class(other):
    tree = gainwood.CARTClassifier().fit([[0], [1]], ["bad", other])
    _, bad, rest = (to_hex(box.get_edgecolor()) for box in boxes(plot(tree, colours={"bad": "red"})))
    assert bad == "#ff0000" != rest


@pytest.mark.parametrize(("suffix", "start"), [("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_the_name_chooses_the_format(penguins, tmp_path, suffix, start):
    plot(penguins, tmp_path / f"tree.{suffix}", max_depth=1)
    assert (tmp_path / f"tree.{suffix}").read_bytes().startswith(start)


def test_odd_names_stay_text(tmp_path):
    X = pd.DataFrame({r"$\frac$": ["<script>", "a&b\x00"] * 4, "_$x$": range(8), "$y$": range(8)})
    y = ["$1$", "_]]"] * 4
    tree = gainwood.ID3Classifier().fit(X, y)
    with matplotlib.rc_context({"text.usetex": True}):
        plot(tree, tmp_path / "tree.svg", data=(X, y))
        plot_curve("importances", tmp_path / "bars.svg", model=tree)
        plot_curve("regions", tmp_path / "plane.svg", model=tree, data=(X, y))
    assert {r"$\frac$", '"<script>"', r'"a&b\u0000"', "$1$"} <= set(svg_words(tmp_path / "tree.svg"))
    assert {r"$\frac$", "_$x$"} <= set(svg_words(tmp_path / "bars.svg"))
    assert {"$1$", "_]]", "$y$"} <= set(svg_words(tmp_path / "plane.svg"))


def test_folding_accounts_for_every_leaf(penguins):
    folded = [int(text.split()[1]) for text in words(plot(penguins, max_depth=1)) if "folded" in text]
    assert len(folded) == 2 and sum(folded) == penguins.get_n_leaves()


def test_a_slide_folds_until_it_is_legible():
    figure = plot(wordy_tree(60)[0], size="16:9")
    assert figure.get_figwidth() / figure.get_figheight() == pytest.approx(16 / 9)
    assert min(text.get_fontsize() for text in figure.axes[0].texts) >= 6.5


def test_a_rows_path_is_marked_and_never_folded(penguins):
    row = dict.fromkeys(PENGUINS.schema.names) | {"flipper_length_mm": 220, "island": "Biscoe"}
    figure = plot(penguins, row=row, max_depth=1)
    assert [text for text in words(figure) if "this row" in text] == ["this row: 220", "this row: Biscoe"]
    assert sum(box.get_linewidth() > 2 for box in boxes(figure)) == 3


def test_a_histogram_parts_the_classes_at_the_cut():
    X, y = np.arange(40.0)[:, None], ["low"] * 13 + ["top"] * 27
    axes = plot(gainwood.C45Classifier().fit(X, y), data=(X, y), colours={"low": "red"}).axes[0]
    cut = next(patch for patch in axes.patches if patch.get_zorder() == 3.5).get_path().vertices
    bars = [p for p in axes.patches if isinstance(p, Rectangle) and cut[0, 1] < p.get_y() + 2 < cut[1, 1]]
    red = np.array([to_hex(bar.get_facecolor()) == "#ff0000" for bar in bars])
    assert red.tolist() == [bar.get_x() < cut[0, 0] for bar in bars]
    assert np.average(red, weights=[bar.get_height() for bar in bars]) == pytest.approx(13 / 40)


def test_a_regression_leaf_gives_its_value():
    X, y = [[0], [0], [1]], [1.0, 2.0, 7.25]
    assert {"1.5", "7.25"} <= set(words(plot(gainwood.CARTRegressor().fit(X, y), data=(X, y))))


def test_a_formula_has_a_line_for_each_term():
    X = np.random.default_rng(0).random((80, 2))
    said = words(plot(gainwood.CARTRegressor(leaf="linear", max_depth=1).fit(X, X @ [3, -2])))
    assert any(text.startswith("- ") and text.endswith(" * x1") for text in said)


def test_an_ensemble_says_which_member_is_drawn():
    assert "tree 2 of 3" in words(plot(on_penguins(gainwood.C50Classifier(trials=3)), member=2))[0]


def test_a_rule_set_is_drawn_as_a_table():
    rules = on_penguins(gainwood.C50Classifier(rules=True))
    assert {"If", "no rule applies", str(rules.model_.n_rules)} <= set(words(plot(rules)))


def test_derived_columns_need_no_more_from_the_user():
    tree = on_penguins(gainwood.CARTClassifier(projection="lda", max_depth=2))
    row = dict.fromkeys(PENGUINS.schema.names)
    assert "this row: missing" in words(plot(tree, data=PENGUINS, row=row))
    assert plot_curve("regions", model=tree, data=PENGUINS).axes[0].images


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colours": {"Emperor": "red"}}, "no class 'Emperor'"),
        ({"colours": {"Adelie": "reddish"}}, "not a colour"),
        ({"size": "big"}, "size must be"),
        ({"max_depth": -1}, "max_depth must be"),
        ({"member": 2}, "from 1 to 1"),
        ({"row": 3}, "needs data"),
        ({"row": 344, "data": PENGUINS}, "from 0 to 343"),
        ({"row": {"island": "Dream"}}, "the row lacks"),
        ({"data": PENGUINS.drop("species")}, "species"),
    ],
)
def test_bad_options_are_refused_and_leave_the_file(penguins, tmp_path, options, message):
    (tmp_path / "tree.svg").write_text("old")
    with pytest.raises(GainwoodError, match=message):
        plot(penguins, tmp_path / "tree.svg", **options)
    assert (tmp_path / "tree.svg").read_text() == "old"


def test_too_many_leaves_are_refused():
    rng = np.random.default_rng(0)
    tree = gainwood.CARTRegressor().fit(rng.random((500, 1)), rng.random(500))
    with pytest.raises(GainwoodError, match="at most 400 leaves"):
        plot(tree, max_depth=500)


def test_the_measures_have_their_known_values():
    entropy, gini = plot_curve("entropy").axes[0].lines
    assert (entropy.get_ydata().max(), gini.get_ydata().max()) == pytest.approx((1, 0.5))
    predicted, loss = plot_curve("cross_entropy").axes[0].lines[0].get_data()
    assert loss == pytest.approx(-np.log(predicted))


def test_the_pruning_curve_marks_the_size_kept(penguins):
    model = on_penguins(gainwood.CARTClassifier(cp_rule="1se")).model_
    assert plot_curve("pruning", model=model).axes[0].lines[-1].get_xdata()[0] == model.n_leaves
    with pytest.raises(GainwoodError, match="no pruning curve"):
        plot_curve("pruning", model=penguins)


def test_the_gain_curve_marks_the_choice():
    curve, mark = plot_gain([1, 2, 3], [0.1, 0.4, 0.2], "$x", chosen=2).axes[0].lines
    assert curve.get_ydata().tolist() == [0.1, 0.4, 0.2] and mark.get_xdata()[0] == 2


def test_a_notebook_shows_models_and_pictures(penguins):
    shown = []
    penguins.model_._repr_pretty_(SimpleNamespace(text=shown.append), False)
    assert shown == [str(penguins.model_)]
    assert plot(penguins, max_depth=0)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ("model.json --data rows.csv --row 1 --histograms --colour Adelie=red", 0, "this row: 181"),
        (
            "model.json --curve regions --data rows.csv --column body_mass_g --column bill_depth_mm",
            0,
            "Adelie",
        ),
        ("--curve entropy --size 16:9", 0, "Gini impurity"),
        ("model.json --data rows.csv --row 345", 1, "the last is 344"),
        ("model.json -o tree.jpg", 1, "must end in"),
        ("model.json --row 1", 2, "need --data"),
        ("", 2, "give a MODEL"),
    ],
)
def test_the_plot_command_draws_or_names_its_error(
    penguins, tmp_path, monkeypatch, capsys, arguments, status, expected
):
    monkeypatch.chdir(tmp_path)
    penguins.model_.save("model.json")
    Path("rows.csv").write_bytes((EXAMPLES / "penguins.csv").read_bytes())
    with pytest.raises(SystemExit) as stop:
        main(["plot", "-o", "out.svg", *arguments.split()])
    assert stop.value.code == status
    assert expected in (capsys.readouterr().err if status else svg_words("out.svg"))
