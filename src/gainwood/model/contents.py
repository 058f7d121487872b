"""All that a fitted model holds: what its file and its pickle keep."""

from dataclasses import dataclass, field
from typing import Any

from gainwood.arrays import Floats
from gainwood.data.schema import Column, Schema
from gainwood.model.findings import Findings, TrainingRecord
from gainwood.model.predict.voting import Structure
from gainwood.model.roles import Roles


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contents:
    schema: Schema
    target: Column  # its levels are the classes; it has none in regression
    predictor: Structure  # the bare arrays; outside this package, ask `Model.answers`
    learner: str
    settings: dict[str, Any] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)
    roles: Roles = field(default_factory=Roles)
    costs: Floats | None = None  # [true class, predicted class]
    class_weights: Floats | None = None  # the factors that the predictor's weights hold; NaN if unknown

    @property
    def training_record(self) -> TrainingRecord:
        return self.findings.get("training", {})
