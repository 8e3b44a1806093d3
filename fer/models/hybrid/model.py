"""Landmark geometry and a frozen network's features, under a head that is solved in closed form."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import field_validator
from torch import Tensor, nn

from fer import builtin
from fer.models.base import Batch, Examples, Model, Task
from fer.models.hybrid.backbone import Backbone, BackboneSettings
from fer.models.hybrid.expression import ExpressionBackbone, ExpressionSettings
from fer.models.hybrid.measures import MEASURES, MeasuresAndCloseUps
from fer.models.registry import register_model
from fer.runtime.settings import Settings

_SURVEY_ROWS = 4000  # enough for means, scales and principal axes, in bounded memory
_FORMAT_1_MEASURES = 113


class HybridSettings(Settings):
    backbone: ExpressionSettings | BackboneSettings | None
    person_calibration: bool

    @field_validator("backbone", mode="before")
    @classmethod
    def _by_name(cls, given: Any) -> Any:
        """So that a mistake is told of the kind that was meant."""
        if not isinstance(given, dict):
            return given
        kind = ExpressionSettings if given.get("name") == builtin.NAME else BackboneSettings
        return kind.model_validate(given)


class Head(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.empty(0, classes))
        self.register_buffer("bias", torch.zeros(classes))

    def forward(self, features: Tensor) -> Tensor:
        return (features @ self.weight + self.bias).softmax(-1)


@register_model("hybrid")
class Hybrid(Model):
    settings: HybridSettings
    recipe = "hybrid"
    frozen: Backbone | ExpressionBackbone
    centre: Tensor

    def __init__(self, settings: HybridSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.register_buffer("centre", torch.empty(0))
        outputs = {"emotion": task.classes, "level": task.levels}
        self.heads = nn.ModuleDict({n: Head(len(names)) for n, names in outputs.items() if names})
        self.person_heads = deepcopy(self.heads) if settings.person_calibration else nn.ModuleDict()
        self._views: list[tuple[str, ...]] = [MEASURES]
        if backbone := settings.backbone:
            self.frozen = (
                Backbone(backbone)
                if isinstance(backbone, BackboneSettings)
                else ExpressionBackbone(backbone)
            )
            self._views.append(self.frozen.names)

    @property
    def input(self) -> MeasuresAndCloseUps:  # type: ignore[override]
        backbone = self.settings.backbone
        return MeasuresAndCloseUps(
            close_ups=isinstance(backbone, BackboneSettings),
            crops=isinstance(backbone, ExpressionSettings),
            colour=isinstance(backbone, BackboneSettings),
            size_px=backbone.size_px if backbone else 16,
            count=backbone.frames if backbone and self.task.shape != "still" else 1,
            format_1_centre=self.centre[:_FORMAT_1_MEASURES].tolist()
            if self.format_version == 1
            else None,
        )

    def initialise(self, training: Examples) -> None:
        if self.settings.backbone:
            self.frozen.load_pretrained()

    def embed(self, inputs: Batch) -> Batch:
        embedded = {name: inputs[name] for name in MEASURES}
        return embedded | (self.frozen.describe(inputs["frames"]) if self.settings.backbone else {})

    def predict(self, inputs: Batch) -> Batch:
        features = self._centred(inputs)
        return {name: head(features) for name, head in self.heads.items()}

    def predict_calibrated(self, inputs: Batch, baseline: Batch) -> Batch:
        features = self._centred(inputs) - _person_offset(self._centred(baseline))
        return {name: head(features) for name, head in self.person_heads.items()}

    def fit(self, training: Examples) -> None:
        # Imported late, so that prediction is spared scikit-learn.
        from fer.models.hybrid.discriminant import fit_logits, principal_axes

        table, survey = training.table, self._survey(training)
        self.centre = self._side_by_side(survey).nanmean(0).nan_to_num()
        axes = [principal_axes([survey[name] for name in view]) for view in self._views]
        joint, groups = torch.block_diag(*axes), _groups(table)
        features = torch.cat([(self._centred(batch) @ joint).cpu() for batch in training.inputs()])

        def fit_heads(heads: nn.ModuleDict) -> None:
            views = [view.numpy() for view in features.split([a.shape[1] for a in axes], 1)]
            for name, head in heads.items():
                assert isinstance(head, Head)
                weight, bias = fit_logits(views, table[name].to_numpy(), groups, len(head.bias))
                head.weight, head.bias = joint @ joint.new_tensor(weight), joint.new_tensor(bias)

        fit_heads(self.heads)
        for rows in table.groupby(["dataset", "subject"]).indices.values():
            features[rows] -= _person_offset(features[rows])
        fit_heads(self.person_heads)

    def _side_by_side(self, inputs: Batch) -> Tensor:
        return torch.cat([inputs[name] for view in self._views for name in view], 1)

    def _centred(self, inputs: Batch) -> Tensor:
        """What is unknown counts as average."""
        features = self._side_by_side(inputs) - self.centre
        return torch.where(features.isnan(), 0, features)

    def _survey(self, training: Examples) -> Batch:
        """A share of the rows."""
        kept = []
        for batch in training.inputs():
            chosen = torch.rand(len(batch[MEASURES[0]])) < _SURVEY_ROWS / len(training.table)
            kept.append({name: values[chosen] for name, values in batch.items()})
        return {name: torch.cat([batch[name] for batch in kept]) for name in kept[0]}


def _groups(table: pd.DataFrame) -> np.ndarray:
    """Numbers the rows' people; or their clips, where people are unknown or there is only one."""
    by_person = table["subject"].notna() & (table["subject"].nunique() > 1)
    names = table["clip"].mask(by_person, table["subject"].astype(str))
    return table.groupby(["dataset", names]).ngroup().to_numpy()


def _person_offset(features: Tensor) -> Tensor:
    """The mean of one person's centred rows and one average row: few rows are trusted less."""
    return features.sum(0) / (len(features) + 1)
