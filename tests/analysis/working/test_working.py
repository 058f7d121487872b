import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from tables import data_of, random_data

import gainwood
from gainwood import GainwoodError
from gainwood.analysis.inputs import Training
from gainwood.analysis.working.tree import working_of
from gainwood.cli import main
from gainwood.data import Column, Target
from gainwood.learners import C45, C50, CART, ID3
from gainwood.model.text.conditions import edge_conditions

pytestmark = pytest.mark.slow

# Quinlan, "Induction of decision trees" (1986), table 1, a letter a day.
DAYS = {
    "outlook": ("ssorrrossrsoor", ["sunny", "overcast", "rainy"]),
    "temperature": ("hhhmcccmcmmmhm", ["hot", "mild", "cool"]),
    "humidity": ("hhhhnnnhnnnhnh", ["high", "normal"]),
    "windy": ("nynnnyynnnyyny", ["no", "yes"]),
    "play": ("nnyyynynyyyyyn", ["no", "yes"]),
}
LEARNERS = [
    ID3(),
    C45(),
    C50(),
    C50(group_levels=False, winnow=True),
    CART(),
    CART(criterion="entropy", max_leaf_nodes=6),
    CART(missing="surrogate", cp=0.02),
    CART(ccp_alpha=0.01, max_features=2, random_state=0),
]


@pytest.fixture
def weather_file(tmp_path):
    columns = [[{word[0]: word for word in words}[day] for day in days] for days, words in DAYS.values()]
    path = tmp_path / "weather.csv"
    path.write_text("\n".join(map(",".join, [DAYS, *zip(*columns, strict=True)])))
    return path


@pytest.fixture
def weather(weather_file):
    table = gainwood.read_table(weather_file)
    return table.drop(["play"]), table["play"]


def worked(data, learner, **options):
    return working_of(Training(learner, data.table, data.target, data.weights), **options)


def verdicts(node):
    return [candidate.verdict for candidate in node.candidates]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["working", *map(str, arguments)])
    return stop.value.code


def check_sums(node):
    """What is written out as a sum must add up to the engine's figure."""
    for candidate in node.candidates:
        if candidate.branches:
            gain = candidate.known_share * (candidate.impurity_before - candidate.impurity_after)
            # C5.0 merges levels whose class rates are within 0.001 as if that lost no gain.
            assert candidate.gain == pytest.approx(max(gain, 0), abs=1e-5 * node.impurity)
            if node.criterion == "entropy":
                sizes = [branch.weight for branch in candidate.branches]
                sizes.append(node.weight * max(0, 1 - candidate.known_share))
                assert candidate.split_info == pytest.approx(gainwood.entropy(sizes), abs=1e-7)


def check_working(result):
    grown, final, schema = result._tree_trace.grown, result.model.predictor, result.model.schema
    for node in result.nodes:
        check_sums(node)
        assert str(node)
        assert (node.winner is None) == (not grown.children(node.index))
        if node.winner:
            assert node.winner.feature == edge_conditions(grown, schema, node.index)[0].column.name
            assert len(node.winner.branches) == len(node.children)
            if node.winner.known_share == 1:
                sizes = [result.nodes[child].weight for child in node.children]
                assert [branch.weight for branch in node.winner.branches] == pytest.approx(sizes)
    for index in final.nodes["n_children"].nonzero()[0]:
        node, test = result.node_for(index), final.tests[final.nodes["first_test"][index]]
        assert node or result.model.learner == "c50"
        if node:
            assert node.removed_by is None
            assert node.winner.feature == schema.names[test["feature"]]
            assert node.winner.threshold in (None, test["threshold"])


@pytest.mark.parametrize("estimator", [gainwood.ID3Classifier(), gainwood.C45Classifier()])
@pytest.mark.parametrize(
    ("path", "entropy", "figures"),
    [
        (
            (),
            0.9403,
            [
                (0.2467, 1.5774, 0.1564),
                (0.0292, 1.5567, 0.0188),
                (0.1518, 1, 0.1518),
                (0.0481, 0.9852, 0.0488),
            ],
        ),
        (
            ("outlook = sunny",),
            0.971,
            [(None,) * 3, (0.571, 1.5219, 0.3751), (0.971, 0.971, 1), (0.02, 0.971, 0.0206)],
        ),
        (
            ("outlook = rainy",),
            0.971,
            [(None,) * 3, (0.02, 0.971, 0.0206), (0.02, 0.971, 0.0206), (0.971, 0.971, 1)],
        ),
    ],
)
def test_the_weather_working_has_the_textbook_figures(weather, estimator, path, entropy, figures):
    (node,) = (node for node in gainwood.working(estimator, *weather).nodes if node.path == path)
    assert node.entropy == pytest.approx(entropy, abs=5e-5)
    assert [candidate.feature for candidate in node.candidates] == list(DAYS)[:4]
    for candidate, expected in zip(node.candidates, figures, strict=True):
        assert (candidate.gain, candidate.split_info, candidate.gain_ratio) == pytest.approx(
            expected, abs=5e-5
        )
    assert not hasattr(estimator, "model_")


def test_the_weather_working_is_written_out(weather):
    result = gainwood.working(gainwood.C45Classifier(), *weather)
    root = result.nodes[0]
    assert verdicts(root) == ["chosen", "below_average", "outscored", "below_average"]
    for text in (str(root), root.markdown(), str(result), result._repr_markdown_()):
        assert "entropy = -(5/14) log2(5/14) - (9/14) log2(9/14) = 0.9403 bits" in text
        assert "gain = 0.9403 - 0.6935 = 0.2467" in text
        assert "gain ratio = 0.2467 / 1.5774 = 0.1564" in text
    assert [(step.stage, step.action) for step in root.pruning] == [("local", "kept")]
    assert root.pruning[0].figures["as_tree"] < root.pruning[0].figures["as_leaf"]


@pytest.mark.parametrize("learner", [ID3(), C45(), C50(), CART()])
def test_the_working_says_that_identical_columns_tie(learner):
    column = [0] * 6 + [1] * 6
    root = worked(data_of([column, column], [2, 2], column), learner).nodes[0]
    assert verdicts(root) == ["chosen", "tied"]
    assert "earlier column" in root.candidates[1].reason


def test_the_working_says_that_first_split_forced_the_root(weather):
    result = gainwood.working(gainwood.ID3Classifier(first_split="windy"), *weather)
    root = result.nodes[0]
    assert root.winner.feature == "windy"
    assert root.candidates[0].gain > root.winner.gain
    assert all("first_split" in candidate.reason for candidate in root.candidates)
    assert result.nodes[1].winner.reason == "chosen: best gain"


def test_reasons_for_having_no_chance():
    labels = [0, 1] * 5 + [1, 1]
    data = data_of([[1] * 12, [0] * 11 + [1], range(12), labels], [0, 2, 0, 2], labels)
    assert verdicts(worked(data, C45()).nodes[0]) == ["constant", "too_few", "penalised", "chosen"]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", range(6))
def test_working_is_that_of_the_model(learner, seed):
    data = random_data(seed, 70)
    result, model = worked(data, learner), learner.fit(data.table, data.target, data.weights)
    check_working(result)
    assert str(result.model) == str(model)
    rows = data.shuffled_cells(seed)
    assert np.array_equal(result.model.predict_proba(rows), model.predict_proba(rows))
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "absolute_error"])
def test_the_working_of_a_regression_tree(criterion):
    data = random_data(1, 50, "ntc", gaps=0.1, weights="whole")
    target = Target(Column("y", "number"), data.labels + np.linspace(1, 2, 50))
    result = working_of(Training(CART(criterion=criterion, max_depth=3), data.table, target, data.weights))
    check_working(result)
    assert (result.nodes[0].entropy, result.nodes[0].criterion) == (None, criterion)


@pytest.mark.parametrize(("learner", "action"), [(C45(), "raised"), (C50(), "regrown")])
def test_final_nodes_are_traced_through_pruning(learner, action):
    for seed in range(50):
        result = worked(random_data(seed, 150), learner)
        if any(ruling.action == action for ruling in result._tree_trace.decisions):
            break
    assert action in [step.action for node in result.nodes for step in node.pruning]
    check_working(result)


@pytest.mark.parametrize("learner", [C45(), C50(group_levels=False)])
def test_full_raising_trials_leave_no_trace(learner):
    for seed in range(25):
        data = random_data(seed, 200, "cccnc")
        recorded = worked(data, learner).model.predictor
        plain = learner.fit(data.table, data.target, data.weights).predictor
        assert recorded.levels.tolist() == plain.levels.tolist()


def test_gain_curve_matches_the_measure():
    data = random_data(2, 60, "ntc", gaps=0, weights="unit")
    result = worked(data, ID3())
    thresholds, gains = result.gain_curve(0, "x1")
    assert gains == pytest.approx(
        [gainwood.information_gain(data.labels, data.values[:, 1], cut) for cut in thresholds]
    )
    assert gains.max() == pytest.approx(result.nodes[0].candidates[1].gain)
    for node, column, message in [(0, "x2", "category"), (0, "x9", "no column"), (-1, "x0", "node must be")]:
        with pytest.raises(GainwoodError, match=message):
            result.gain_curve(node, column)


def test_the_working_of_boosted_trees_and_rule_sets():
    data = random_data(3, 120, "nnc", 2, 0, "unit")
    learner = C50(trials=3, early_stopping=False)
    first, second = (worked(data, learner, trial=trial) for trial in (1, 2))
    assert first.nodes[0].counts == pytest.approx(second.nodes[0].counts)
    assert first.nodes[0].class_weights != second.nodes[0].class_weights
    assert "tree 2 of 3" in str(second)
    with pytest.raises(GainwoodError, match="trial must be from 1 to 3"):
        worked(data, learner, trial=4)
    assert worked(data, C50(rules=True)).nodes[0].candidates == first.nodes[0].candidates


def test_a_learner_without_a_trace():
    @dataclass(frozen=True)
    class Silent(ID3):
        def learn(self, training_set, pool):
            return super().learn(replace(training_set, trace=None), pool)

    with pytest.raises(GainwoodError, match="no working to show"):
        worked(random_data(0, 20), Silent())


def test_names_stay_text_in_markdown(tmp_path, capsys):
    path = tmp_path / "marked.csv"
    path.write_text("<b>|*,y\n" + "[a](b),p\nc,q\n" * 3)
    assert run(path, "-t", "y", "--format", "markdown") == 0
    prose = [line for line in capsys.readouterr().out.splitlines() if not line.startswith("    ")]
    assert r"\<b>\|\*" in "\n".join(prose)
    assert not any("<b>|" in line or "[a](b)" in line for line in prose)


def test_the_command_prints_the_working(weather_file, tmp_path, capsys):
    output = tmp_path / "root.json"
    assert run(weather_file, "-t", "play", "--node", 0, "--format", "json", "-o", output) == 0
    assert json.loads(output.read_text())["entropy"] == pytest.approx(0.9403, abs=5e-5)
    assert run(weather_file, "-t", "play", "--node", 99) == 1
    assert "there is no node 99" in capsys.readouterr().err
    assert run(weather_file, "-t", "play", "--plot", tmp_path / "gain.svg") == 2


def test_the_command_plots_the_gain_curve(tmp_path):
    path, picture = tmp_path / "numbers.csv", tmp_path / "gain.svg"
    path.write_text("x,y\n" + "".join(f"{x},{'pq'[x > 4]}\n" for x in range(10)))
    assert run(path, "-t", "y", "--plot", picture, "--column", "x") == 0
    assert "<svg" in picture.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    "learner",
    [
        ID3(max_depth=2),
        C45(max_depth=2),
        C50(max_depth=2),
        CART(max_depth=2),
        CART(max_depth=2, missing="surrogate"),
    ],
    ids=lambda learner: learner.name,
)
def test_gain_curve_passes_through_each_columns_best_test(learner, gaps):
    result = worked(random_data(5, 900, "nt", 2, gaps, "fractional"), learner)
    offers = [(node.index, each) for node in result.nodes[:2] for each in node.candidates]
    offers = [(node, each) for node, each in offers if each.threshold is not None]
    assert offers
    for node, best in offers:
        thresholds, gains = result.gain_curve(node, best.feature)
        assert len(thresholds) <= 400
        assert (np.diff(thresholds) > 0).all()
        assert gains[thresholds == best.threshold] == pytest.approx([best.gain])
        assert learner.name != "cart" or gains.max() == pytest.approx(best.gain)
