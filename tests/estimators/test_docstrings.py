import doctest
import inspect
import re
from dataclasses import fields

import pytest

import gainwood
from gainwood.analysis.evaluation.results import Evaluation
from gainwood.analysis.evaluation.validating import Validation
from gainwood.analysis.leaves.table import LeafTable
from gainwood.analysis.reasons.explaining import Reason
from gainwood.analysis.shapley.contributing import Contributions
from gainwood.analysis.working.steps import Branch, Candidate, PruningStep
from gainwood.analysis.working.text import NodeWorking
from gainwood.model.nodes import Node

WITH_EXAMPLES = [
    *("ID3Classifier", "C45Classifier", "C50Classifier", "CARTClassifier", "CARTRegressor"),
    *("AutoTreeClassifier", "ForestClassifier", "OptimalTreeClassifier"),
    pytest.param("AutoTreeRegressor", marks=pytest.mark.slow),
    *("entropy", "binary_entropy", "label_entropy", "conditional_entropy", "gini"),
    *("information_gain", "gain_ratio", "cross_entropy", "binary_cross_entropy"),
    *("explain", "export"),
]
RESULTS = [gainwood.Model, Node, Evaluation, Validation, LeafTable, Contributions, Reason]
RESULTS += [NodeWorking, Candidate, Branch, PruningStep]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_docstring_example_runs(name):
    if name == "export":
        pytest.importorskip("onnxruntime")
    text = getattr(gainwood, name).__doc__
    examples = doctest.DocTestParser().get_doctest(text, {"gainwood": gainwood}, name, None, None)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("result", RESULTS)
def test_a_result_describes_each_of_its_fields(result):
    text = "\n".join(inspect.cleandoc(kind.__doc__) for kind in result.__mro__)
    described = {
        name for names in re.findall(r"^([\w, ]+) : ", text, re.MULTILINE) for name in names.split(", ")
    }
    assert {item.name for item in fields(result) if not item.name.startswith("_")} <= described
