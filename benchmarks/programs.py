"""How each program does the steps of a task. A fit includes the program's own preparation of the frame."""

import compileall
import math
import os
import pickle
import re
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from measure import peak_megabytes
from sklearn import ensemble, tree
from workloads import Table

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
TARGET = "the_target"


@dataclass(frozen=True)
class Task:
    table: Table
    algorithm: str = "CART"
    settings: dict = field(default_factory=dict, hash=False)
    steps: tuple = ("fit",)  # the methods of a program that are timed
    weighted: bool = False
    predicted_rows: int | None = None  # all by default
    command: tuple = ()


class Program:
    """Only the steps are timed. A step may return figures of its own: seconds, megabytes or size."""

    module = None  # imported as `self.library`
    is_threaded = False
    is_external = False  # whether another process does the work

    def __init__(self, task, frame, target, n_threads, folder):
        self.task, self.target, self.n_threads = task, target, n_threads
        self.library = self.module and import_module(self.module)
        self.path, self.model = folder / "table.csv", None
        self.is_regression, self.is_forest = task.table.is_regression, task.algorithm == "Forest"
        self.kind = "Regressor" if self.is_regression else "Classifier"
        self.weights = np.random.default_rng(0).uniform(0.1, 2.0, len(target)) if task.weighted else None
        self.frame = self.prepare(frame)
        self.rows = self.frame[: task.predicted_rows] if task.predicted_rows else self.frame

    @classmethod
    def lacks(cls):
        """Return what must be installed first, if anything."""
        return f"the Python package {cls.module}" if cls.module and not find_spec(cls.module) else None

    def prepare(self, frame):
        return frame

    def predict(self):
        self.model.predict(self.rows)

    def leaves(self):
        return None

    def close(self):
        pass

    def n_candidates(self):
        """The columns that a node of a forest draws, by gainwood's and scikit-learn's default."""
        return self.frame.shape[1] if self.is_regression else math.isqrt(self.frame.shape[1])

    def labelled(self, frame):
        return frame.assign(**{TARGET: self.target if self.is_regression else [f"c{k}" for k in self.target]})


def _plainly_named(frame):
    """Other programs refuse some names, or take levels such as 1 and 2 for numbers."""
    frame = frame.set_axis([f"x{position}" for position in range(frame.shape[1])], axis=1)
    for name, column in frame.select_dtypes("category").items():
        frame[name] = column.cat.rename_categories([f"v{k}" for k in range(len(column.cat.categories))])
    return frame


def _run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Gainwood(Program):
    module, is_threaded = "gainwood", True

    def fit(self):
        estimator = getattr(self.library, self.task.algorithm + self.kind)
        self.model = estimator(n_jobs=self.n_threads, **self.task.settings)
        self.model.fit(self.frame, self.target, self.weights)

    def leaves(self):
        return self.model.get_n_leaves()

    def save(self):
        path = self.path.with_name("model.json")
        self.model.model_.save(path)
        return {"size": path.stat().st_size}

    def load(self):
        self.library.load(self.path.with_name("model.json"))

    def stability(self):
        self.library.stability(self.model, self.frame, self.target)

    def alternatives(self):
        self.library.alternatives(self.model, self.frame, self.target)

    def explain(self):
        for reason in self.library.explain(self.model, self.rows):
            str(reason)  # a reason is worded only when it is asked for


class OneThread(Gainwood):
    is_threaded = False


class Editing(Gainwood):
    """Steps at the node whose rows are nearest to a tenth of all. Each makes the new model, and is undone."""

    def fit(self):
        super().fit()
        self.editor = self.library.edit(self.model, self.frame, self.target)
        nodes = [node for node in self.editor.nodes.values() if node.children]
        self.node = min(nodes, key=lambda node: abs(node.rows - len(self.target) / 10)).number
        self.column = self.editor.candidates(self.node)[1].feature

    def candidates(self):
        self.editor.candidates(self.node)

    def split(self):
        self.editor.split(self.node, self.column)
        self.undo()

    def grow(self):
        self.editor.grow(self.node, max_depth=1)
        self.undo()

    def prune(self):
        self.editor.prune(self.node)
        self.undo()

    def undo(self):
        assert self.editor.model.n_leaves
        self.editor.undo()


class Command(Program):
    """Gainwood's command on a CSV file, with Python's start. It uses every core."""

    module, is_external = "gainwood", True

    def prepare(self, frame):
        self.labelled(frame).to_csv(self.path, index=False)
        package = Path(self.library.__file__).parent
        compileall.compile_dir(package, quiet=2)
        self.environment = os.environ | {"PYTHONPATH": str(package.parent)}
        command = [word.format(folder=self.path.parent) for word in self.task.command]
        self.arguments = ["-m", "gainwood", *command, self.path, f"--target={TARGET}"]
        self.arguments += [f"--categorical={name}" for name in frame.select_dtypes("category")]
        return frame

    def run(self):
        output = self.python(*self.arguments)
        return {"size": output.count("\n"), "megabytes": None}

    def python(self, *arguments):
        return _run(sys.executable, "-P", *arguments, env=self.environment, stderr=subprocess.STDOUT)


class Imports(Command):
    """The floor under the command: importing what it cannot do without."""

    def run(self):
        self.python("-c", "import numpy, pyarrow.csv")
        return {"megabytes": None}


class Reader(Program):
    """Gainwood's reading of a CSV file. It uses every core."""

    module = "gainwood"

    def prepare(self, frame):
        table = pa.Table.from_pandas(self.labelled(frame.round(6)))
        pyarrow.csv.write_csv(table, self.path, pyarrow.csv.WriteOptions(quoting_style="none"))
        return frame

    def read(self):
        self.library.read_table(self.path)


class ArrowReader(Reader):
    def read(self):
        pyarrow.csv.read_csv(self.path)


class Sorting(Program):
    """The floor under a presort: NumPy's sort of each column's values, without their row numbers."""

    def fit(self):
        for name in self.frame:
            np.sort(self.frame[name].to_numpy())


class ScikitLearn(Program):
    def prepare(self, frame):
        if not self.task.table.has_categories:
            return frame
        categories = frame.select_dtypes("category").items()
        return frame.assign(**{name: column.cat.codes.replace(-1, np.nan) for name, column in categories})

    def fit(self):
        self.model = getattr(tree, "DecisionTree" + self.kind)(random_state=0, **self.task.settings)
        self.model.fit(self.frame, self.target, self.weights)

    def leaves(self):
        return self.model.get_n_leaves()


class ScikitLearnForest(ScikitLearn):
    is_threaded = True

    def fit(self):
        estimator = getattr(ensemble, "RandomForest" + self.kind)
        self.model = estimator(n_jobs=self.n_threads, **self.task.settings).fit(self.frame, self.target)

    def leaves(self):
        return sum(member.get_n_leaves() for member in self.model.estimators_)

    def save(self):
        with self.path.with_name("model.pickle").open("wb") as file:
            pickle.dump(self.model, file)
            return {"size": file.tell()}

    def load(self):
        with self.path.with_name("model.pickle").open("rb") as file:
            pickle.load(file)


class OneDAL(ScikitLearnForest):
    """Intel's forest, from scikit-learn-intelex. It bins each column, and takes no missing values."""

    module = "sklearnex"

    def prepare(self, frame):
        return super().prepare(frame).fillna(-1)

    def fit(self):
        estimator = getattr(import_module("sklearnex.ensemble"), "RandomForest" + self.kind)
        self.model = estimator(n_jobs=self.n_threads, **self.task.settings).fit(self.frame, self.target)


class Contributions(ScikitLearnForest):
    """Of scikit-learn's own forest, so that shap can be given the very same one."""

    module = "gainwood"

    def fit(self):
        super().fit()
        self.converted = self.library.from_sklearn(self.model)

    def contribute(self):
        self.library.contributions(self.converted, self.rows, n_threads=self.n_threads)


class Shap(ScikitLearnForest):
    module, is_threaded = "shap", False

    def fit(self):
        super().fit()
        self.explainer = self.library.TreeExplainer(self.model)

    def contribute(self):
        self.explainer.shap_values(self.rows, check_additivity=False)


class ConTree(Program):
    module = "pycontree"

    def fit(self):
        self.model = self.library.ConTree(**self.task.settings).fit(self.frame.to_numpy(), self.target)

    def leaves(self):
        return self.model.get_num_leaf_nodes()


class Booster(Program):
    """One round. It would grow a tree for each of many classes, so those are merged into two."""

    is_threaded = True

    def prepare(self, frame):
        self.depth = self.task.settings["max_depth"]
        if not self.is_regression:
            self.target = (self.target > self.target.max() / 2).astype(int)
        return _plainly_named(frame)


class XGBoost(Booster):
    module, method, matrix = "xgboost", "hist", "QuantileDMatrix"

    def fit(self):
        settings = {"objective": "reg:squarederror" if self.is_regression else "binary:logistic"}
        settings |= {"tree_method": self.method, "max_depth": self.depth, "nthread": self.n_threads}
        settings |= {"reg_lambda": 0, "min_child_weight": 0}
        matrix = getattr(self.library, self.matrix)
        rows = matrix(self.frame, self.target, nthread=self.n_threads, enable_categorical=True)
        self.model = self.library.train(settings, rows, 1)

    def leaves(self):
        return self.model.get_dump()[0].count("leaf=")


class ExactXGBoost(XGBoost):
    method, matrix = "exact", "DMatrix"


class LightGBM(Booster):
    module = "lightgbm"

    def fit(self):
        settings = {"objective": "regression" if self.is_regression else "binary", "verbose": -1}
        settings |= {"max_depth": self.depth, "num_leaves": 2**self.depth, "num_threads": self.n_threads}
        settings |= {"min_data_in_leaf": 1, "min_data_per_group": 1}
        self.model = self.library.train(settings, self.library.Dataset(self.frame, self.target), 1)

    def leaves(self):
        return self.model.dump_model()["tree_info"][0]["num_leaves"]


class YDF(Program):
    module, is_threaded = "ydf", True

    def prepare(self, frame):
        self.library.verbose(0)
        frame = _plainly_named(frame)
        for name, column in frame.select_dtypes("category").items():
            frame[name] = column.cat.add_categories("").fillna("")  # its mark for a gap
        return frame

    def fit(self):
        ydf, asked = self.library, self.task.settings
        settings = {"task": ydf.Task.REGRESSION if self.is_regression else ydf.Task.CLASSIFICATION}
        settings |= {"max_depth": asked.get("max_depth", -2) + 1}  # it counts the root, and -1 is no limit
        settings |= {"min_examples": 1, "min_vocab_frequency": 1, "num_threads": self.n_threads}
        if self.is_forest:
            settings |= {"num_trees": asked["n_estimators"], "num_candidate_attributes": self.n_candidates()}
            learner = ydf.RandomForestLearner(TARGET, compute_oob_performances=False, **settings)
        else:
            learner = ydf.CartLearner(TARGET, validation_ratio=0.0, **settings)
        self.model = learner.train(self.frame.assign(**{TARGET: self.target}))

    def predict(self):
        self.model.predict(self.rows, num_threads=self.n_threads)

    def leaves(self):
        return (self.model.num_nodes() + self.model.num_trees()) // 2


class R(Program):
    """One R process reads the table and then runs each line that it is sent. Its memory is all counted."""

    package, is_external = None, True

    @classmethod
    @cache
    def lacks(cls):
        if not shutil.which("Rscript"):
            return "Rscript on the path"
        is_there = _run("Rscript", "-e", f"cat(system.file(package = '{cls.package}'))")
        return None if is_there else f"the R package {cls.package}"

    def prepare(self, frame):
        self.labelled(_plainly_named(frame)).to_csv(self.path, index=False)
        script = (
            f"library({self.package}); input <- file('stdin', 'r');"
            " rows <- read.csv(commandArgs(TRUE)[1], na.strings = '', stringsAsFactors = TRUE);"
            f" x <- rows[-ncol(rows)]; y <- rows${TARGET};"
            " while (length(line <- readLines(input, 1))) writeLines(format(eval(str2expression(line))))"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(["Rscript", "-e", script, self.path], text=True, **pipes)
        self.ask("nrow(rows)")  # so that it has finished reading before anything is timed
        return frame

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def timed(self, call, seconds="as.numeric(Sys.time()) - start"):
        seconds = self.ask(f"start <- as.numeric(Sys.time()); {call}; {seconds}")
        return {"seconds": seconds, "megabytes": peak_megabytes(self.process.pid)}

    def close(self):
        self.process.communicate()


class Ranger(R):
    package, is_threaded = "ranger", True

    def fit(self):
        return self.timed(
            f"model <- ranger(x = x, y = y, num.trees = {self.task.settings['n_estimators']},"
            f" mtry = {self.n_candidates()}, min.node.size = 1, respect.unordered.factors = 'order',"
            f" oob.error = FALSE, num.threads = {self.n_threads}, seed = 1, verbose = FALSE)"
        )

    def predict(self):
        return self.timed(f"predict(model, x, num.threads = {self.n_threads}, verbose = FALSE)")

    def leaves(self):
        return self.ask("sum(sapply(model$forest$child.nodeIDs, function(sides) sum(sides[[1]] == 0)))")


class Rpart(R):
    package = "rpart"

    def fit(self):
        split = "information" if self.task.settings.get("criterion") == "entropy" else "gini"
        return self.timed(
            f"model <- rpart({TARGET} ~ ., rows, parms = list(split = '{split}'), cp = -1, minsplit = 2,"
            " minbucket = 1, maxdepth = 30, xval = 0, maxsurrogate = 0, maxcompete = 0)"
        )

    def leaves(self):
        return self.ask("sum(model$frame$var == '<leaf>')")


class C50(R):
    package = "C50"

    def fit(self):
        return self.timed("model <- C5.0(x, y)", "sub(' secs.*', '', sub('.*Time: ', '', model$output))")

    def leaves(self):
        return self.ask("model$size")


class J48(Program):
    is_external = True

    @classmethod
    def lacks(cls):
        return None if shutil.which("java") and Path(WEKA_JAR).exists() else "java, and Weka at WEKA_JAR"

    def prepare(self, frame):
        table = self.labelled(_plainly_named(frame)).astype({TARGET: "category"})
        kinds = [
            "{" + ",".join(column.cat.categories) + "}" if column.dtype == "category" else "numeric"
            for _, column in table.items()
        ]
        header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(table, kinds, strict=True))
        self.path = self.path.with_suffix(".arff")
        rows = table.to_csv(header=False, index=False, na_rep="?")
        self.path.write_text(f"@relation table\n{header}@data\n{rows}")
        return frame

    def fit(self):
        weka = "java", "-Xmx8g", "-cp", WEKA_JAR, "weka.classifiers.trees.J48"
        self.model = _run(*weka, "-t", self.path, "-no-cv")
        return {
            "seconds": float(re.search(r"build model: ([\d.]+) seconds", self.model)[1]),
            "megabytes": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6,
        }

    def leaves(self):
        return int(re.search(r"Number of Leaves\s*:\s*(\d+)", self.model)[1]) - self.model.count("(0.0)")
