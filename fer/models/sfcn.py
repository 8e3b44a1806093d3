"""The still-frame network (SFCN), and the frame-sequence network that starts from it (DFSCN)."""

import copy
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from fer.faces.pose import normalise_shape
from fer.faces.track import Track
from fer.features import sampling
from fer.features.pictures import decode
from fer.features.settings import SizePx
from fer.features.variants import apply_variants
from fer.models.base import Batch, Examples, Model, Schedule, Task
from fer.models.layers import Dropout, dense_layers, he_init
from fer.models.pretrained import vgg16_weights

FRAME_LAYERS = 3  # convolutions that DFSCN runs on each frame apart

# The first convolution of each of VGG-16's blocks, then its hidden layers.
_VGG_LAYERS = [f"features.{n}" for n in (0, 5, 10, 17, 24)] + ["pre_logits.fc1", "pre_logits.fc2"]
_VGG_SHAPE = (224, [64, 128, 256, 512, 512], [4096, 4096])


class SfcnSettings(Schedule):
    size_px: SizePx
    widths: Annotated[list[PositiveInt], Field(min_length=5, max_length=5)]
    hidden: Annotated[list[PositiveInt], Field(min_length=1)]
    dropout: Dropout
    vgg_start: bool

    @model_validator(mode="after")
    def _vgg_fits(self) -> Self:
        if self.vgg_start and (self.size_px, self.widths, self.hidden) != _VGG_SHAPE:
            raise ValueError("vgg_start needs size_px {}, widths {}, hidden {}".format(*_VGG_SHAPE))
        return self


class DfscnSettings(SfcnSettings):
    segments: PositiveInt
    fusion_weight: Annotated[float, Field(ge=0, le=1)]


class _Network[S: SfcnSettings](Model[S]):
    recipe = "sfcn"

    def __init__(self, settings: S, task: Task) -> None:
        super().__init__(settings, task)
        blocks = [
            nn.Sequential(
                he_init(nn.Conv2d(channels, width, 3, padding=1)),
                nn.MaxPool2d(2, ceil_mode=True),
                nn.ReLU(),
            )
            for channels, width in pairwise([1, *settings.widths])
        ]
        flat = settings.widths[-1] * (-(-settings.size_px // 2 ** len(blocks))) ** 2
        self.early: nn.Module = nn.Sequential(*blocks[:FRAME_LAYERS])
        self.late = nn.Sequential(
            *blocks[FRAME_LAYERS:],
            nn.Flatten(),
            dense_layers(flat, settings.hidden, settings.dropout),
            nn.Linear(settings.hidden[-1], len(task.classes)),
        )

    def render(self, prepared: Batch, variants: Tensor) -> Batch:
        pictures = apply_variants(prepared["pictures"], variants, self.settings.size_px)
        return {"frames": (pictures / 255 - 0.449) / 0.226}  # ImageNet's scale, in gray


class Sfcn(_Network[SfcnSettings]):
    settings_type = SfcnSettings
    mean_face: Tensor

    def __init__(self, settings: SfcnSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.register_buffer("mean_face", torch.zeros(68, 2))

    def forward(self, inputs: Batch) -> Tensor:
        return self.late(self.early(inputs["frames"][:, 0]))

    def start(self, training: Examples, parent: Model | None) -> None:
        faces = [normalise_shape(track.points).mean(0) for track in training.tracks()]
        self.mean_face.copy_(torch.from_numpy(np.mean(faces, 0)))
        if self.settings.vgg_start:
            self._copy_vgg(vgg16_weights())

    def prepare(
        self, track: Track, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        peak = len(track) - 1
        if self.task.shape != "onset":
            offsets = normalise_shape(track.points) - self.mean_face.numpy(force=True)
            peak = int((offsets**2).sum((1, 2)).argmax())
        return {"pictures": decode([track.crops[peak]], self.settings.size_px)}

    @torch.no_grad()
    def _copy_vgg(self, vgg: dict[str, Tensor]) -> None:
        *layers, _ = (m for m in self.modules() if isinstance(m, nn.Conv2d | nn.Linear))
        for layer, name in zip(layers, _VGG_LAYERS, strict=True):
            weight = vgg[f"{name}.weight"]
            if layer is layers[0]:
                weight = weight.sum(1)  # what RGB kernels do to a gray picture
            layer.load_state_dict(
                {"weight": weight.reshape(layer.weight.shape), "bias": vgg[f"{name}.bias"]}
            )


class WeightedFusion(nn.Module):
    """A copy of the early layers for each frame, and a learned weight for each copy's channels."""

    def __init__(self, early: nn.Module, frames: int, channels: int) -> None:
        super().__init__()
        self.copies = nn.ModuleList(copy.deepcopy(early) for _ in range(frames))
        # At 1/N, equal frames give what the still-frame network gives.
        self.weight = nn.Parameter(torch.full((frames, channels), 1 / frames))

    def forward(self, frames: Tensor) -> Tensor:  # (batch, time, 1, height, width)
        parts = zip(self.copies, frames.unbind(1), self.weight.unbind(), strict=True)
        first, *rest = (layers(frame) * weight[:, None, None] for layers, frame, weight in parts)
        return sum(rest, first)


class Dfscn(_Network[DfscnSettings]):
    settings_type = DfscnSettings
    needs_clips = True
    starts_from = "sfcn"
    draws_frames = True
    early: WeightedFusion

    def __init__(self, settings: DfscnSettings, task: Task) -> None:
        super().__init__(settings, task)
        channels = settings.widths[FRAME_LAYERS - 1]
        self.early = WeightedFusion(self.early, settings.segments, channels)

    def forward(self, inputs: Batch) -> Tensor:
        return self.late(self.early(inputs["frames"]))

    def start(self, training: Examples, parent: Model | None) -> None:
        assert isinstance(parent, Sfcn)
        self.late.load_state_dict(parent.late.state_dict())
        for layers in self.early.copies:
            layers.load_state_dict(parent.early.state_dict())

    def prepare(
        self, track: Track, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        rows = sampling.segments(len(track), self.settings.segments, rng)
        return {"pictures": decode([track.crops[row] for row in rows], self.settings.size_px)}
