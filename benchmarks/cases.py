"""What is measured: each case is a task, and the peers that gainwood is set beside."""

from dataclasses import dataclass, replace

import programs
from programs import Task
from workloads import CLASS_COUNTS, TABLES, one_hot


@dataclass(frozen=True)
class Peer:
    name: str
    program: type | None = None  # by default the case's own
    task: Task | None = None  # by default the case's own; another has one step
    is_rival: bool = True  # or else a yardstick, which is never "the fastest peer"


@dataclass(frozen=True)
class Case:
    task: Task
    peers: list
    program: type = programs.Gainwood


OLDER = Peer("older", is_rival=False)  # another checkout of gainwood
SCIKIT_LEARN = Peer("scikit-learn", programs.ScikitLearn)
SCIKIT_LEARN_FOREST = Peer("scikit-learn", programs.ScikitLearnForest)
YDF = Peer("YDF", programs.YDF)
RPART = Peer("rpart", programs.Rpart)
J48 = Peer("J48", programs.J48)
C50 = Peer("C5.0", programs.C50)
BINNED = [Peer("LightGBM", programs.LightGBM), Peer("XGBoost", programs.XGBoost)]

ENTROPY = {"criterion": "entropy"}
DEPTH_8 = {"max_depth": 8}
STUMP = {"max_depth": 1}


def _yardstick(name, program=None, task=None):
    return Peer(name, program, task, is_rival=False)


def _forest(table, n_trees=100, steps=("fit",)):
    return Task(table, "Forest", {"n_estimators": n_trees, "random_state": 0}, steps)


def _full_tree(table):
    if table.is_multiclass and table.has_categories:  # rpart would try every grouping of the levels
        return Case(Task(table), [SCIKIT_LEARN])
    return Case(Task(table), [SCIKIT_LEARN, RPART])


def _c50_tree(table):
    if table.n_rows < 10_000:  # C5.0 gives its time in tenths of a second
        return Case(Task(table, "C50"), [OLDER])
    return Case(Task(table, "C50"), [C50, OLDER])


def _default(table):
    """The small tree stands in for a forest, so that is the wait to compare it with."""
    return Case(Task(table, "AutoTree"), [replace(SCIKIT_LEARN_FOREST, task=_forest(table)), OLDER])


def groups(real, most_rows):
    """Return the cases by group and name. One that needs a kind of table that `real` lacks is None."""
    real = {name: table.at_most(most_rows) for name, table in real.items()}
    tables = {name: table.at_most(most_rows) for name, table in TABLES.items()}
    with_classes = {name: table for name, table in real.items() if not table.is_regression}
    forests = [Peer("oneDAL", programs.OneDAL), SCIKIT_LEARN_FOREST, Peer("ranger", programs.Ranger), YDF]
    return {
        "real-default": {name: _default(table) for name, table in real.items()},
        "real-stump": {name: Case(Task(table, settings=STUMP), [OLDER]) for name, table in real.items()},
        "real-tree": {name: _full_tree(table) for name, table in real.items()},
        "real-forest": {
            name: Case(_forest(table, steps=("fit", "predict")), forests) for name, table in real.items()
        },
        "real-depth-8": {name: Case(Task(table, settings=DEPTH_8), BINNED) for name, table in real.items()},
        "real-c45": {name: Case(Task(table, "C45"), [J48, OLDER]) for name, table in with_classes.items()},
        "real-c50": {name: _c50_tree(table) for name, table in with_classes.items()},
        "made-up": _beside_older(_made_up(tables)),
        "hard": _beside_older(_hard_and_real(real.values()) | _hard_and_made_up(tables)),
        "files": _beside_older(_files(tables)),
        "stability": _stability(tables),
    }


def _beside_older(cases):
    return {name: case and replace(case, peers=[*case.peers, OLDER]) for name, case in cases.items()}


def _made_up(tables):
    numeric, mixed, multiclass = tables["numeric"], tables["mixed"], tables["multiclass"]
    entropy = Task(numeric, settings=ENTROPY)
    contree = [Peer("ConTree", programs.ConTree)]
    exact = [Peer("XGBoost-exact", programs.ExactXGBoost), YDF, _yardstick("sorting", programs.Sorting)]
    one_number = Task(tables["one-number"], settings=DEPTH_8)
    return {
        "entropy": Case(entropy, [SCIKIT_LEARN, YDF, RPART]),
        "gini": Case(Task(numeric), [SCIKIT_LEARN]),
        "weights": Case(replace(entropy, weighted=True), [SCIKIT_LEARN]),
        "multiclass": Case(Task(multiclass, settings=ENTROPY), [SCIKIT_LEARN]),
        "regression": Case(Task(tables["regression"]), [SCIKIT_LEARN]),
        "wide": Case(Task(tables["wide"], settings=ENTROPY), [SCIKIT_LEARN]),
        "mixed": Case(Task(mixed, settings=ENTROPY), [SCIKIT_LEARN]),
        "depth-8": Case(Task(numeric, settings=ENTROPY | DEPTH_8), BINNED + exact),
        "c45": Case(Task(numeric, "C45"), [J48]),
        "c45-mixed": Case(Task(mixed, "C45"), [J48]),
        "c50": Case(Task(numeric, "C50"), [C50]),
        "c50-multiclass": Case(Task(multiclass, "C50"), [C50]),
        "c50-mixed": Case(Task(mixed, "C50"), [C50]),
        "forest": Case(_forest(numeric, 4), [SCIKIT_LEARN_FOREST]),
        "optimal": Case(Task(tables["two-classes"], "OptimalTree", {"max_depth": 3}), contree),
        "optimal-multiclass": Case(Task(tables["four-classes"], "OptimalTree", {"max_depth": 3}), contree),
        "predict": Case(replace(entropy, steps=("predict",)), [SCIKIT_LEARN]),
        "predict-one": Case(replace(entropy, steps=("predict",), predicted_rows=1), [SCIKIT_LEARN]),
        "150-rows": Case(Task(tables["small"]), [SCIKIT_LEARN]),
        "2m-rows": _beside_a_tenth(Task(tables["numeric-2m"], settings=ENTROPY)),
        "5000-levels": Case(
            Task(tables["levels"], settings=DEPTH_8), [_yardstick("a numeric column", task=one_number)]
        ),
        "one-number": Case(one_number, []),
    }


def _beside_a_tenth(task):
    tenth = replace(task, table=task.table.at_most(task.table.n_rows // 10))
    return Case(task, [_yardstick("a tenth of the rows", task=tenth)])


def _largest(tables):
    return max(tables, key=lambda table: table.n_rows, default=None)


def _hard_and_real(real):
    classes = _largest(table for table in real if table.has_categories and not table.is_regression)
    numbers = _largest(table for table in real if table.is_regression)

    def command(fit, *words):
        task = Task(classes, steps=("run",), command=words)
        return Case(task, [_yardstick("the fit alone", programs.Gainwood, fit)], programs.Command)

    def contributions(table):
        settings = {"n_estimators": 100, "max_depth": 12, "random_state": 0}
        task = Task(table, "Forest", settings, ("contribute",), predicted_rows=200)
        return table and Case(task, [Peer("shap", programs.Shap)], programs.Contributions)

    return {
        "contributions": contributions(classes),
        "contributions-number": contributions(numbers),
        "one-hot-forest": classes and Case(_forest(one_hot(classes)), [SCIKIT_LEARN_FOREST]),
        "one-row": classes and Case(Task(classes, steps=("predict",), predicted_rows=1), [SCIKIT_LEARN]),
        "forest-command": classes and command(_forest(classes, 10), "fit", "-a", "forest", "--trees", "10"),
        "working-command": classes and command(Task(classes, "C50"), "working", "-a", "c50"),
        "rules": classes and _beside_a_tenth(Task(classes, "C50", {"rules": True})),
        "model-file": numbers
        and Case(
            _forest(numbers, 20, ("save", "load")),
            [SCIKIT_LEARN_FOREST, _yardstick("the fit alone", task=_forest(numbers, 20))],
        ),
    }


def _hard_and_made_up(tables):
    depth_4 = Task(tables["numeric-1m"], settings={"max_depth": 4})
    explaining = Task(tables["levels"], steps=("explain",), predicted_rows=1_000)
    return {
        "wide-forest": Case(_forest(tables["5000-columns"]), [SCIKIT_LEARN_FOREST]),
        "sparse": Case(Task(tables["sparse"]), [SCIKIT_LEARN]),
        "small-on-threads": Case(Task(tables["small"]), [_yardstick("one thread", programs.OneThread)]),
        "rules-numeric": _beside_a_tenth(Task(tables["numeric"].at_most(50_000), "C50", {"rules": True})),
        "explain-levels": Case(explaining, []),
        "editing": Case(
            replace(depth_4, steps=("candidates", "split", "grow", "prune")),
            [_yardstick("fitting to depth 4", programs.Gainwood, depth_4)],
            programs.Editing,
        ),
        "1000-classes": Case(Task(tables["1000-classes"]), [SCIKIT_LEARN]),
    } | {
        f"default-{count}-classes": Case(
            Task(tables[f"{count}-of-5000"], "AutoTree"),
            [_yardstick("two classes", task=Task(tables["2-of-5000"], "AutoTree"))],
        )
        for count in CLASS_COUNTS[1:]
    }


def _stability(tables):
    def beside_its_fit(fit, *steps):
        return Case(replace(fit, steps=steps), [_yardstick("one fit", task=fit)])

    def command(*words):
        fit = Task(tables["loans"], steps=("run",), command=("fit",))
        return Case(replace(fit, command=words), [_yardstick("gainwood fit", task=fit)], programs.Command)

    eight_leaves = {"max_leaf_nodes": 8}
    return {
        "8-leaves": beside_its_fit(Task(tables["numeric"], settings=eight_leaves), "stability"),
        "8-leaves-loans": beside_its_fit(Task(tables["loans"], settings=eight_leaves), "stability"),
        "default-loans": beside_its_fit(Task(tables["loans"], "AutoTree"), "stability", "alternatives"),
        "stability-command": command("stability"),
        "alternatives-command": command("stability", "--alternatives"),
    }


def _files(tables):
    # No algorithm is named: beside an older checkout, each runs its own default.
    start = Task(tables["penguins"], steps=("run",), command=("fit",))
    arrow = [_yardstick("pyarrow", programs.ArrowReader)]
    report = Task(tables["loans"], steps=("run",), command=("report", "-o", "{folder}/report.html"))
    return (
        {"report": Case(report, [], programs.Command)}
        | {"start": Case(start, [_yardstick("imports", programs.Imports)], programs.Command)}
        | {
            f"read-{name}": Case(Task(tables[name], steps=("read",)), arrow, programs.Reader)
            for name in ("numeric-1m", "mixed-1m", "texts", "10000-columns")
        }
    )
