"""What the multilabel networks and their baselines share: inputs, targets and answers."""

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from fer.faces.track import Track
from fer.features import sampling
from fer.features.pictures import decode
from fer.features.settings import SizePx
from fer.features.variants import apply_variants
from fer.models.base import Batch, Model
from fer.runtime.settings import Settings


class PictureSettings(Settings):
    size_px: SizePx
    frames: PositiveInt  # of a clip that has no known peak


class MultilabelModel[S: PictureSettings](Model[S]):
    """Scores each emotion and each level on its own, frame by frame."""

    recipe = "mlcnn"

    @property
    def frame_count(self) -> int:
        return 1 if self.task.shape in {"still", "onset"} else self.settings.frames

    @property
    def label_count(self) -> int:
        return len(self.task.classes) + len(self.task.levels)

    def prepare(
        self, track: Track, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        onset = self.task.shape == "onset"
        rows = [-1] if onset else sampling.centres(len(track), self.frame_count)
        crops = [track.crops[row] for row in rows]
        return {"pictures": decode(crops, self.settings.size_px, colour=True)}

    def render(self, prepared: Batch, variants: Tensor) -> Batch:
        pictures = apply_variants(prepared["pictures"], variants, self.settings.size_px)
        return {"frames": pictures / 255}

    def targets(self, emotion: Tensor, level: Tensor) -> Tensor:
        """(batch * frames, labels) of 0 and 1. An unknown level is all zeros."""
        parts = [
            target[:, None] == torch.arange(len(names), device=target.device)
            for target, names in ((emotion, self.task.classes), (level, self.task.levels))
        ]
        return torch.cat(parts, 1).float().repeat_interleave(self.frame_count, 0)

    def answer(self, scores: Tensor) -> Batch:
        """From (batch * frames, labels) scores in [0, 1]."""
        labels = scores.unflatten(0, (-1, self.frame_count)).mean(1)
        floored, classes = labels.clamp(min=1e-9), len(self.task.classes)
        parts = {"emotion": floored[:, :classes]}
        if self.task.levels:
            parts["level"] = floored[:, classes:]
        return {name: p / p.sum(1, keepdim=True) for name, p in parts.items()} | {"labels": labels}
