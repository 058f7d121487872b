"""The algorithms, and the learner that a command's options ask for.

To add an algorithm, name its learner in `learners.LEARNERS`. Its options come from `learners.params`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, cast

from gainwood import learners
from gainwood.cli.command import Option, Options
from gainwood.cli.options.params import annotation_of, param_values
from gainwood.data import Column
from gainwood.data.matching import class_position
from gainwood.data.table import Costs
from gainwood.errors import GainwoodError, warn
from gainwood.learners import params
from gainwood.learners.cart.settings import rpart_settings
from gainwood.model.roles import Roles, WeightsAre
from gainwood.model.targets import kind_of

ALGORITHMS = learners.LEARNERS
# The default is the first that predicts the target and takes every option given. Any others come after these.
PREFERRED = ("auto", "c50", "cart", "c45", "forest", "optimal")
MIN_ROWS = 50  # of classes; fewer are a textbook's, whose tree cross-validation could not confirm
CART_EXTRAS = {"preset", "prune"}  # no parameters of CART: `_cart_settings` turns them into some
ANY_ALGORITHM = {"weights_are"}  # evaluation takes it, whatever the learner
# The option that any algorithm takes if it can, and the name that some have for the same wish.
SYNONYMS = {"max_leaves": "max_leaf_nodes", "min_samples_leaf": "min_cases"}
CART_PRUNING = {"cp", "cp_rule", "cv", "ccp_alpha"}
CART_SIZES = {
    "max_depth",
    "max_leaves",
    "max_leaf_nodes",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
}


# Each flag, with its parameter. It goes by that one's name, or by its own if the parameter has several.
FLAGS = {
    param.name if len(param.flags) == 1 else param.spelling(flag)[2:].replace("-", "_"): (param, flag)
    for param in params.PARAMS.values()
    for flag in param.flags
    if any(param.name in learner.parameters() for learner in ALGORITHMS.values())
}


def _own_names(algorithm: str) -> set[str]:
    names = {name for name, (param, _) in FLAGS.items() if param.name in ALGORITHMS[algorithm].parameters()}
    return names | CART_EXTRAS if algorithm == "cart" else names


def setting_names(algorithm: str) -> set[str]:
    """The options that the algorithm takes."""
    names = _own_names(algorithm)
    return names | {usual for usual, own in SYNONYMS.items() if own in names}


def algorithms_for(target: Column, roles: Roles | None = None) -> list[str]:
    return [algorithm for algorithm, learner in ALGORITHMS.items() if learner.predicts(target, roles)]


def _flag(name: str) -> str:
    return FLAGS[name][0].spelling(FLAGS[name][1]) if name in FLAGS else f"--{name}"


def _options() -> Options:
    taken = {algorithm: setting_names(algorithm) for algorithm in ALGORITHMS}
    annotations = {}
    for name, (param, flag) in FLAGS.items():
        takers = [algorithm for algorithm in ALGORITHMS if name in taken[algorithm]]
        annotations[name] = annotation_of(param, flag, "" if takers == [*ALGORITHMS] else ", ".join(takers))
    preset = Option(
        help="cart: start from the defaults of R's rpart. Implies --algorithm cart.",
        panel="CART",
        metavar="rpart",
    )
    return Options(annotations | {"preset": Annotated[str, preset]})


@dataclass(frozen=True)
class Settings:
    algorithm: Annotated[
        str | None,
        Option(
            "--algorithm",
            "-a",
            help=(
                "The algorithm; by default auto, which picks a small tree by cross-validation,"
                " unless the table is tiny or an option needs another."
            ),
            panel="Tree",
            metavar="|".join(ALGORITHMS),
        ),
    ] = None
    given: Annotated[Mapping[str, Any], _options()] = field(default_factory=dict)
    positive: Annotated[
        str | None,
        Option(
            metavar="CLASS",
            help=(
                "The class of interest, for metrics, --increasing and --decreasing; or the value of --event"
                " that marks an event. The model remembers it."
            ),
            panel="Tree",
        ),
    ] = None

    @property
    def weights_are(self) -> str | None:
        return self.given.get("weights_are")

    def roles(self, target: Column, weight_name: str | None) -> Roles:
        positive = None
        if self.positive is not None:
            positive = target.levels[class_position(self.positive, target, "--positive")]
        weights_are = cast(WeightsAre, self.weights_are or "auto")
        return Roles(weight=weight_name, weights_are=weights_are, positive=positive)

    def needs_positive(self, target: Column) -> bool:
        """Whether a monotonic constraint is on a class that nobody has named."""
        is_monotonic = "increasing" in self.given or "decreasing" in self.given
        return is_monotonic and self.positive is None and len(target.levels) == 2

    def __post_init__(self) -> None:
        if self.given.get("preset", "rpart") != "rpart":
            raise GainwoodError(f"there is no preset {self.given['preset']!r}; the only one is rpart")
        for name in ANY_ALGORITHM & self.given.keys():
            params.PARAMS[name].check(self.given[name])
        if self.algorithm is None:
            return
        if self.algorithm not in ALGORITHMS:
            raise GainwoodError(
                f"there is no algorithm {self.algorithm!r}; choose from {', '.join(ALGORITHMS)}"
            )
        self._check_options(self.algorithm)

    def _check_options(self, algorithm: str) -> None:
        for name in self.given:
            if name not in setting_names(algorithm) | ANY_ALGORITHM:
                others = ", ".join(other for other in ALGORITHMS if name in setting_names(other))
                problem = f"--algorithm {algorithm} has no option {_flag(name)}; it is for {others}"
                for usual, own in SYNONYMS.items():
                    if name == own and usual in setting_names(algorithm):
                        problem += f". With {algorithm}, use {_flag(usual)}"
                raise GainwoodError(problem)

    def learner(self, target: Column, file_costs: Costs | None = None, n_rows: int = MIN_ROWS) -> Any:
        algorithm = self.algorithm or self._implied(target, n_rows)
        self._check_task(algorithm, target)
        given = _in_own_terms(self.taken_by(algorithm), algorithm, n_rows)
        settings = param_values(given, target, self.positive)
        if file_costs and "costs" not in settings:
            warn("used the costs in the .costs file; --cost overrides them")
            settings["costs"] = file_costs
        return ALGORITHMS[algorithm](**(_cart_settings(settings) if algorithm == "cart" else settings))

    def _implied(self, target: Column, n_rows: int) -> str:
        ranked = list(dict.fromkeys([*PREFERRED, *ALGORITHMS]))
        if kind_of(target).has_classes and n_rows < MIN_ROWS:
            ranked.remove("auto")
            ranked.append("auto")
        # One that cannot predict the target comes last, so that `_check_task` can say which option needs it.
        ranked.sort(key=lambda algorithm: not ALGORITHMS[algorithm].predicts(target))
        for names_of in (_own_names, setting_names):
            for algorithm in ranked:
                if self.given.keys() <= names_of(algorithm) | ANY_ALGORITHM:
                    return algorithm
        own = [name for name in self.given if any(name not in setting_names(each) for each in ALGORITHMS)]
        takers = (
            f"{_flag(name)} is for {', '.join(each for each in ALGORITHMS if name in setting_names(each))}"
            for name in own
        )
        raise GainwoodError(f"no algorithm takes all these options: {'; '.join(takers)}")

    def taken_by(self, algorithm: str) -> dict[str, Any]:
        return {name: value for name, value in self.given.items() if name in setting_names(algorithm)}

    def for_rival(self, algorithm: str) -> "Settings":
        """Those of the options that the algorithm takes. Of two synonyms, it takes its own."""
        given = self.taken_by(algorithm)
        for usual, own in SYNONYMS.items():
            if own in given:
                given.pop(usual, None)
        for name in ANY_ALGORITHM & self.given.keys():
            given[name] = self.given[name]
        return Settings(algorithm, given, self.positive)

    def _check_task(self, algorithm: str, target: Column) -> None:
        criterion = self.given.get("criterion")
        is_for_other_task = criterion in params.CRITERION.for_task(not kind_of(target).has_classes).words
        if kind_of(target).has_classes:
            if is_for_other_task:
                raise GainwoodError(
                    f"--criterion {criterion} is for a number, and {target.name!r} was read as classes;"
                    " if it is a number, give --task regression"
                )
            return
        for_classes = []
        able = algorithms_for(target)
        if self.algorithm is not None and self.algorithm not in able:
            for_classes.append(f"--algorithm {algorithm}")
        if is_for_other_task:
            for_classes.append(f"--criterion {criterion}")
        if self.positive is not None:
            for_classes.append("--positive")
        for_classes += [_flag(name) for name in ("costs", "balanced", "class_weight") if name in self.given]
        usable = ANY_ALGORITHM.union(*map(setting_names, able))
        for_classes += [_flag(name) for name in self.given if name not in usable]
        if for_classes:
            raise GainwoodError(
                f"{for_classes[0]} is for classes, and {target.name!r} was read as a continuous number;"
                " leave it out, or give --task classification"
            )


def _in_own_terms(given: dict[str, Any], algorithm: str, n_rows: int) -> dict[str, Any]:
    """The options under the algorithm's own names, and in its own units."""
    settings = dict(given)
    for usual, own in SYNONYMS.items():
        if usual not in settings or own not in _own_names(algorithm):
            continue
        if own in settings:
            raise GainwoodError(f"with {algorithm}, {_flag(usual)} means {_flag(own)}; give only one")
        limit = settings.pop(usual)
        params.PARAMS[usual].check(limit)
        if isinstance(limit, float):  # a share of the rows
            limit = math.ceil(limit * n_rows)
        settings[own] = limit
    return settings


def _cart_settings(given: dict[str, Any]) -> dict[str, Any]:
    """CART as grown has a leaf for nearly every row, so it is pruned unless some option decides its size."""
    settings = {name: value for name, value in given.items() if name not in CART_EXTRAS}
    if "preset" in given:
        settings = rpart_settings(settings)
    if "prune" in given:
        if clashes := CART_PRUNING & given.keys():
            raise GainwoodError(f"--no-prune cannot be used with {_flag(min(clashes))}")
        settings["cp"] = None
    elif "cv" in given or not (
        (CART_SIZES | CART_PRUNING) & settings.keys() or given.get("leaf") == "linear"
    ):
        settings.setdefault("cp_rule", "1se")
    if "max_features" in given:
        settings.setdefault("random_state", 0)
    return settings
