"""The command, the estimators and the learners keep to one declaration of each parameter."""

import inspect
import math
import re
from dataclasses import fields, replace
from pathlib import Path

import click
import pytest

import gainwood
from gainwood import GainwoodError, estimators
from gainwood.cli.command import command
from gainwood.cli.options.algorithms import ALGORITHMS, Settings
from gainwood.data import Column
from gainwood.errors import command_wording
from gainwood.estimators.base import Classifier
from gainwood.estimators.survival import Survival
from gainwood.learners import params
from gainwood.learners.forest import SURVIVAL_FOREST
from gainwood.learners.params.param import params_of
from gainwood.learners.params.ranges import Objects

ESTIMATORS = [getattr(estimators, name) for name in estimators.__all__]
NO_LEARNERS = {"categorical_features", "n_jobs", "warm_start", "verbose"}
CLASSES, NUMBER = Column("y", "category", ("bad", "good")), Column("y")
REFUSED = "refused"


def declared(estimator):
    """A regressor has no parameters about classes, and a classifier none about its leaves' numbers."""
    has_classes = issubclass(estimator, Classifier)
    lacking = {"leaf", "shrink"} if has_classes else {"costs", "class_weight", "objective"}
    own = params_of(estimator._learner)
    defaults = {}
    if issubclass(estimator, Survival):
        lacking.add("leaf")
        defaults = {"criterion": "poisson", **(SURVIVAL_FOREST if "n_estimators" in own else {})}
    own = {name: param.for_task(has_classes) for name, param in own.items() if name not in lacking}
    return {name: replace(param, default=defaults.get(name, param.default)) for name, param in own.items()}


def check_signature_and_docs(estimator, others):
    signature = inspect.signature(estimator).parameters
    defaults = {name: repr(each.default) for name, each in signature.items() if name not in others}
    assert defaults == {name: repr(param.default) for name, param in declared(estimator).items()}
    section = estimator.__doc__.split("Parameters\n----------\n")[1].split("\n\n")[0]
    documented = dict(re.findall(r"^(\w+) : .*, default=(.*)$", section, re.MULTILINE))
    assert documented == {name: repr(each.default).replace("'", '"') for name, each in signature.items()}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_estimator_has_its_learners_parameters_and_documents_them(estimator):
    check_signature_and_docs(estimator, NO_LEARNERS)


@pytest.mark.parametrize("name", ["DaskCARTClassifier", "DaskCARTRegressor"])
def test_so_has_an_estimator_on_a_cluster(name):
    pytest.importorskip("distributed")
    from gainwood.distributed import estimators

    check_signature_and_docs(getattr(estimators, name), NO_LEARNERS | {"client"})


@pytest.mark.parametrize("learner", ALGORITHMS.values())
def test_a_learners_fields_are_declared_and_have_flags(learner):
    own = params_of(learner)
    # These are set by an estimator, by a learner that is built on this one, or for a refit.
    internal = {"by_row", "level_noise", "known_size"}
    assert {item.name for item in fields(learner)} - own.keys() <= internal
    assert all(param.name == name for name, param in own.items())
    assert all(param.flags or len(param.values) == 1 for param in own.values())


def options(settings: Settings) -> None:
    click.get_current_context().obj.append(settings)


OPTIONS = command(options)


def by_command(estimator, words):
    made = []
    with command_wording():
        OPTIONS(["-a", estimator._learner.name, *words], standalone_mode=False, obj=made)
        return made[0].learner(CLASSES if issubclass(estimator, Classifier) else NUMBER)


def outcome(name, make, *arguments):
    """The value that a learner ends up with. 1 and 1.0 differ only for a count or a fraction."""
    try:
        value = getattr(make(*arguments), name)
    except (GainwoodError, click.UsageError):
        return REFUSED
    return (value, type(value)) if len(params.PARAMS[name].ranges) > 1 else value


def trial_values(param):
    """Each kind of value, and those at and beyond each bound."""
    values = [None, -1, 0, 0.0, 0.02, 0.5, 1, 1.0, 1.5, 2, 7, math.nan, math.inf, "sqrt", "nonsense"]
    for each in param.ranges:
        if not isinstance(each, Objects):
            values += [bound + step for bound in (each.least, each.most) for step in (-1, 0, 1)]
    return values + param.words


WITH_ONE_VALUE = [
    pytest.param(estimator, param, id=f"{estimator.__name__}-{name}")
    for estimator in ESTIMATORS
    for name, param in declared(estimator).items()
    if name not in ("costs", "class_weight", "monotonic_cst", "first_split") and param.flags
]


@pytest.mark.parametrize(("estimator", "param"), WITH_ONE_VALUE)
def test_the_command_and_the_estimator_take_and_refuse_the_same_values(estimator, param):
    def in_python(value):
        return estimator(**{param.name: value})._new_learner()

    flag = param.spelling(param.flags[0])
    if isinstance(param.default, bool):
        assert by_command(estimator, [flag]).__dict__[param.name] is (not param.default)
        assert outcome(param.name, in_python, not param.default) is (not param.default)
        assert outcome(param.name, in_python, "yes") == REFUSED
        return
    outcomes = []
    for value in trial_values(param):
        outcomes.append(outcome(param.name, in_python, value))
        assert outcome(param.name, by_command, estimator, [f"{flag}={value}"]) == outcomes[-1], value
    assert 0 < outcomes.count(REFUSED) < len(outcomes)


@pytest.mark.parametrize(
    ("words", "estimator"),
    [
        (
            "-a cart --max-features sqrt --no-prune",
            gainwood.CARTClassifier(max_features="sqrt", random_state=0),
        ),
        ("-a cart --min-samples-leaf 0.02", gainwood.CARTClassifier(min_samples_leaf=0.02)),
        ("-a c45 --min-cases 1.5", gainwood.C45Classifier(min_cases=1.5)),
        ("-a c45 --cost a:b=3 --cost b=2", gainwood.C45Classifier(costs={"a": {"b": 3}, "b": 2})),
        ("-a c50 --class-weight a=3", gainwood.C50Classifier(class_weight={"a": 3})),
        (
            "-a id3 --balanced --first-split z",
            gainwood.ID3Classifier(class_weight="balanced", first_split="z"),
        ),
        (
            "-a forest --trees 3 --increasing x --decreasing z --max-samples 0.5 --positive b",
            gainwood.ForestClassifier(
                n_estimators=3, monotonic_cst={"x": 1, "z": -1}, max_samples=0.5, random_state=0
            ),
        ),
    ],
)
def test_the_command_fits_the_estimators_model(run, words, estimator):
    X = {"x": [row % 13 for row in range(120)], "z": [row * 5 % 7 for row in range(120)]}
    y = ["ab"[x - z + row % 5 > 4] for row, (x, z) in enumerate(zip(*X.values(), strict=True))]
    lines = (f"{x},{z},{label}\n" for x, z, label in zip(*X.values(), y, strict=True))
    Path("t.csv").write_text("x,z,y\n" + "".join(lines))
    run(f"fit t.csv -t y {words} -o m.json")
    model = gainwood.load("m.json")
    assert model.n_leaves > 1
    assert (model.predict_proba(X) == estimator.fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize(
    ("words", "given"),
    [
        ("--cost bad=-1", {"costs": {"bad": -1}}),
        ("--class-weight bad=inf", {"class_weight": {"bad": math.inf}}),
        ("--first-split nothing", {"first_split": "nothing"}),
        ("--increasing nothing", {"monotonic_cst": {"nothing": 1}}),
    ],
)
def test_both_refuse_a_bad_entry_or_column_in_their_own_words(run, words, given):
    Path("t.csv").write_text("x,y\n1,bad\n2,good\n")
    assert words.split()[0] in run(f"fit t.csv -t y -a cart {words}", 1).err
    with pytest.raises(GainwoodError, match=next(iter(given))):
        gainwood.CARTClassifier(**given).fit({"x": [1, 2]}, ["bad", "good"])


def test_a_refusal_names_the_flag_and_the_learners_own_range(run):
    assert (
        "--trees must be a whole number from 1"
        in run("fit penguins.csv -t species -a forest --trees 0", 1).err
    )
    said = run("fit penguins.csv -t species -a optimal --max-depth 11", 1).err
    assert "--max-depth must be a whole number from 1 to 10, not 11" in said
    assert "sqrt or log2" in run("fit penguins.csv -t species -a cart --max-features many", 2).err
    assert "--balanced" in run("fit penguins.csv -t species --balanced --class-weight Adelie=2", 1).err
