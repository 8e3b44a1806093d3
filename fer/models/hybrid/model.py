"""Landmark geometry and a frozen network's features, under a head that is solved in closed form."""

from itertools import chain

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fer.faces.track import Track
from fer.features import sampling
from fer.features.variants import apply_variants
from fer.models.base import Batch, Examples, Model, Task
from fer.models.hybrid.backbone import Backbone, BackboneSettings
from fer.models.hybrid.closeup import close_up
from fer.models.hybrid.measures import MEASURES, measure
from fer.models.hybrid.reduction import principal_axes
from fer.runtime.settings import Settings

_SURVEY_ROWS = 4000  # enough for means, scales and principal axes, in bounded memory


class HybridSettings(Settings):
    backbone: BackboneSettings | None
    person_calibration: bool


class Head(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weight", torch.empty(0))
        self.register_buffer("bias", torch.empty(0))

    def forward(self, features: Tensor) -> Tensor:
        return (features @ self.weight + self.bias).softmax(-1)


class Hybrid(Model[HybridSettings]):
    settings_type = HybridSettings
    recipe = "hybrid"
    frozen: Backbone
    centre: Tensor

    def __init__(self, settings: HybridSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.register_buffer("centre", torch.empty(0))
        outputs = ["emotion", "level"] if task.levels else ["emotion"]
        self.heads = nn.ModuleDict({name: Head() for name in outputs})
        self.person_heads = nn.ModuleDict(
            {name: Head() for name in outputs if settings.person_calibration}
        )
        self._views: list[tuple[str, ...]] = [MEASURES]
        if settings.backbone:
            self.frozen = Backbone(settings.backbone)
            self._views.append(("appearance",))

    @property
    def embedding_key(self) -> object | None:
        return self.settings.model_dump()["backbone"], self.task.shape == "still"

    @property
    def calibrates_to_people(self) -> bool:
        return self.settings.person_calibration

    def start(self, training: Examples, parent: Model | None) -> None:
        if self.settings.backbone:
            self.frozen.load_pretrained()

    def prepare(
        self, track: Track, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        prepared = measure(track.points, track.times_s)
        if backbone := self.settings.backbone:
            count = 1 if self.task.shape == "still" else backbone.frames
            rows = sampling.centres(len(track), count)
            faces = {
                r: close_up(track.crops[r], track.points[r], backbone.size_px) for r in {*rows}
            }
            prepared["pictures"] = np.stack([faces[row] for row in rows])
        return prepared

    def render(self, prepared: Batch, variants: Tensor) -> Batch:
        inputs = {name: prepared[name] for name in MEASURES}
        if backbone := self.settings.backbone:
            inputs["frames"] = (
                apply_variants(prepared["pictures"], variants, backbone.size_px) / 255
            )
        return inputs

    def embed(self, inputs: Batch) -> Batch:
        embedded = {name: inputs[name] for name in MEASURES}
        if self.settings.backbone:
            embedded["appearance"] = self.frozen(inputs["frames"])
        return embedded

    def predict(self, inputs: Batch) -> Batch:
        features = self._centred(inputs)
        return {name: head(features) for name, head in self.heads.items()}

    def predict_calibrated(self, inputs: Batch, baseline: Batch) -> Batch:
        features = self._centred(inputs) - _person_offset(self._centred(baseline))
        return {name: head(features) for name, head in self.person_heads.items()}

    def solve(self, training: Examples, validation: Examples) -> None:
        """Learns from both sides, and holds out each of their people in turn to calibrate."""
        table = pd.concat([training.table, validation.table], ignore_index=True)
        axes = self._survey(training, validation)
        joint = torch.block_diag(*axes)
        batches = chain(training.batches(), validation.batches())
        features = torch.cat([(self._centred(batch) @ joint).cpu() for batch in batches])
        self._fit(self.heads, features, axes, table)
        if self.calibrates_to_people:
            for rows in table.groupby(["dataset", "subject"]).indices.values():
                features[rows] -= _person_offset(features[rows])
            self._fit(self.person_heads, features, axes, table)

    def _side_by_side(self, inputs: Batch) -> Tensor:
        return torch.cat([inputs[name] for view in self._views for name in view], 1)

    def _centred(self, inputs: Batch) -> Tensor:
        """What is unknown counts as average."""
        features = self._side_by_side(inputs) - self.centre
        return torch.where(features.isnan(), 0, features)

    def _survey(self, *sides: Examples) -> list[Tensor]:
        """Sets `centre` and gives each view's principal axes, from a share of the rows."""
        total = sum(len(side.table) for side in sides)
        kept = []
        for batch in chain.from_iterable(side.batches() for side in sides):
            chosen = torch.rand(len(batch[MEASURES[0]])) < _SURVEY_ROWS / total
            kept.append({name: values[chosen] for name, values in batch.items()})
        survey = {name: torch.cat([batch[name] for batch in kept]) for name in kept[0]}
        self.centre = self._side_by_side(survey).nanmean(0).nan_to_num()
        return [principal_axes([survey[name] for name in view]) for view in self._views]

    def _fit(
        self, heads: nn.ModuleDict, features: Tensor, axes: list[Tensor], table: pd.DataFrame
    ) -> None:
        from fer.models.hybrid.discriminant import fit_logits  # prediction is spared scikit-learn

        views = [view.numpy() for view in features.split([a.shape[1] for a in axes], 1)]
        groups = _groups(table)
        counts = {"emotion": len(self.task.classes), "level": len(self.task.levels)}
        for name, head in heads.items():
            weight, bias = fit_logits(views, table[name].to_numpy(), groups, counts[name])
            head.weight = torch.block_diag(*axes) @ self.centre.new_tensor(weight)
            head.bias = self.centre.new_tensor(bias)


def _groups(table: pd.DataFrame) -> np.ndarray:
    """Numbers the rows' people; or their clips, where people are unknown or there is only one."""
    by_person = table["subject"].notna() & (table["subject"].nunique() > 1)
    names = table["clip"].mask(by_person, table["subject"].astype(str))
    return table.groupby(["dataset", names]).ngroup().to_numpy()


def _person_offset(features: Tensor) -> Tensor:
    """The mean of one person's centred rows and one average row: few rows are trusted less."""
    return features.sum(0) / (len(features) + 1)
