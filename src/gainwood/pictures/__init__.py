"""Pictures and the report. They read a Model, and never ask which learner made it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gainwood.pictures.curves import plot_gain as plot_gain
else:

    def __getattr__(name: str) -> Any:
        if name != "plot_gain":  # it loads matplotlib, which the report does without
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.curves").plot_gain
