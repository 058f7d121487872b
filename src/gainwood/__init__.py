"""Fast, exact decision trees for tables as they are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gainwood.errors import GainwoodError, GainwoodWarning

if TYPE_CHECKING:
    from gainwood.analysis.evaluation.evaluating import evaluate
    from gainwood.analysis.evaluation.validating import validate
    from gainwood.analysis.leaves.tabulating import leaf_table
    from gainwood.analysis.reasons.explaining import explain
    from gainwood.analysis.shapley.contributing import contributions
    from gainwood.analysis.stability.comparing import alternatives
    from gainwood.analysis.stability.resampling import stability
    from gainwood.analysis.working.tree import working
    from gainwood.editing.editor import edit
    from gainwood.estimators import (
        AutoTreeClassifier,
        AutoTreeRegressor,
        AutoTreeSurvival,
        C45Classifier,
        C50Classifier,
        CARTClassifier,
        CARTRegressor,
        CARTSurvival,
        CTreeClassifier,
        CTreeRegressor,
        ForestClassifier,
        ForestRegressor,
        ForestSurvival,
        ID3Classifier,
        OptimalTreeClassifier,
    )
    from gainwood.estimators.importing import from_sklearn
    from gainwood.exporters import export
    from gainwood.exporters.scikit_learn import to_sklearn
    from gainwood.io.files import read_table
    from gainwood.measures import (
        binary_cross_entropy,
        binary_entropy,
        conditional_entropy,
        cross_entropy,
        entropy,
        gain_ratio,
        gini,
        information_gain,
        label_entropy,
    )
    from gainwood.model.model import Model
    from gainwood.model.storage.file import load
    from gainwood.pictures.curves import plot_curve
    from gainwood.pictures.plotting import plot
    from gainwood.pictures.report import report

__version__ = "0.2.0"

__all__ = [
    "AutoTreeClassifier",
    "AutoTreeRegressor",
    "AutoTreeSurvival",
    "C45Classifier",
    "C50Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CARTSurvival",
    "CTreeClassifier",
    "CTreeRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "ForestSurvival",
    "GainwoodError",
    "GainwoodWarning",
    "ID3Classifier",
    "Model",
    "OptimalTreeClassifier",
    "alternatives",
    "binary_cross_entropy",
    "binary_entropy",
    "conditional_entropy",
    "contributions",
    "cross_entropy",
    "edit",
    "entropy",
    "evaluate",
    "explain",
    "export",
    "from_sklearn",
    "gain_ratio",
    "gini",
    "information_gain",
    "label_entropy",
    "leaf_table",
    "load",
    "plot",
    "plot_curve",
    "read_table",
    "report",
    "stability",
    "to_sklearn",
    "validate",
    "working",
]

# Each name loads its module on first use, so that only the estimators pay for scikit-learn's import.
_NAMES_BY_MODULE = {
    "analysis.reasons.explaining": "explain",
    "analysis.evaluation.evaluating": "evaluate",
    "analysis.evaluation.validating": "validate",
    "analysis.leaves.tabulating": "leaf_table",
    "analysis.stability.comparing": "alternatives",
    "analysis.stability.resampling": "stability",
    "analysis.working.tree": "working",
    "editing.editor": "edit",
    "analysis.shapley.contributing": "contributions",
    "estimators.importing": "from_sklearn",
    "exporters.scikit_learn": "to_sklearn",
    "io.files": "read_table",
    "estimators": "AutoTreeClassifier AutoTreeRegressor CTreeClassifier CTreeRegressor "
    "ForestClassifier ForestRegressor "
    "AutoTreeSurvival CARTSurvival ForestSurvival "
    "OptimalTreeClassifier C45Classifier C50Classifier CARTClassifier CARTRegressor ID3Classifier",
    "exporters": "export",
    "measures": "binary_cross_entropy binary_entropy conditional_entropy cross_entropy entropy gain_ratio "
    "gini information_gain label_entropy",
    "model.storage.file": "load",
    "model.model": "Model",
    "pictures.report": "report",
    "pictures.curves": "plot_curve",
    "pictures.plotting": "plot",
}

if not TYPE_CHECKING:  # a type checker would take this to mean that every misspelt name exists

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
