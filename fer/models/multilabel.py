"""What the multilabel networks and their baselines share: inputs, targets and answers."""

import torch
from pydantic import PositiveInt
from torch import Tensor

from fer.features.inputs import Frames, PeakFrame
from fer.features.pictures import SizePx
from fer.models.base import Batch, Model, Task
from fer.runtime.settings import Settings


class PictureSettings(Settings):
    size_px: SizePx
    frames: PositiveInt  # of a clip that has no known peak


class MultilabelModel(Model):
    """Scores each emotion and each level on its own, frame by frame."""

    recipe = "mlcnn"

    def __init__(self, settings: PictureSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.input = Frames(size_px=settings.size_px, count=settings.frames)
        if task.shape in {"still", "onset"}:
            self.input = PeakFrame(size_px=settings.size_px)
        self.label_count = len(task.classes) + len(task.levels)

    def one_hot(self, targets: Batch) -> Tensor:
        """(batch * frames, labels) of 0 and 1. An unknown level is all zeros."""
        parts = [
            targets[name][:, None] == torch.arange(len(names), device=targets[name].device)
            for name, names in (("emotion", self.task.classes), ("level", self.task.levels))
        ]
        return torch.cat(parts, 1).float().repeat_interleave(self.input.count, 0)

    def answer(self, scores: Tensor) -> Batch:
        """From (batch * frames, labels) scores in [0, 1]."""
        labels = scores.unflatten(0, (-1, self.input.count)).mean(1)
        floored, classes = labels.clamp(min=1e-9), len(self.task.classes)
        parts = {"emotion": floored[:, :classes]}
        if self.task.levels:
            parts["level"] = floored[:, classes:]
        return {name: p / p.sum(1, keepdim=True) for name, p in parts.items()} | {"labels": labels}
