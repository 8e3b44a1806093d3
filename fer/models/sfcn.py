"""The still-frame network (SFCN), and the frame-sequence network that starts from it (DFSCN)."""

import copy
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from fer.faces.pose import normalise_shape
from fer.features.inputs import Frames, PeakFrame, Segments
from fer.features.pictures import SizePx
from fer.models.base import Examples, Model, Schedule, Task
from fer.models.layers import Dropout, channels_last, dense_layers, he_init
from fer.models.pretrained import vgg16_weights
from fer.models.registry import register_model
from fer.runtime.errors import FerError

FRAME_LAYERS = 3  # convolutions that DFSCN runs on each frame apart

# The first convolution of each of VGG-16's blocks, then its hidden layers.
_VGG_LAYERS = [f"features.{n}" for n in (0, 5, 10, 17, 24)] + ["pre_logits.fc1", "pre_logits.fc2"]
_VGG_SHAPE = (224, [64, 128, 256, 512, 512], [4096, 4096])
_GRAY: dict[str, Any] = {"colour": False, "mean": 0.449, "std": 0.226}  # ImageNet's scale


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


class _Network(Model):
    recipe = "sfcn"

    def __init__(self, settings: SfcnSettings, task: Task) -> None:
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
        channels_last(self)


@register_model("sfcn")
class Sfcn(_Network):
    settings: SfcnSettings
    mean_face: Tensor

    def __init__(self, settings: SfcnSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.register_buffer("mean_face", torch.zeros(68, 2))

    @property
    def input(self) -> Frames:  # type: ignore[override]
        mean_face = None if self.task.shape == "onset" else self.mean_face.tolist()
        return PeakFrame(size_px=self.settings.size_px, mean_face=mean_face, **_GRAY)

    def forward(self, frames: Tensor) -> Tensor:  # (batch, 1, 1, side, side)
        return self.late(self.early(frames[:, 0]))

    def initialise(self, training: Examples) -> None:
        faces = [normalise_shape(track.points).mean(0) for track in training.tracks()]
        self.mean_face.copy_(torch.from_numpy(np.mean(faces, 0)))
        if self.settings.vgg_start:
            self._copy_vgg(vgg16_weights())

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


@register_model("dfscn")
class Dfscn(_Network):
    settings: DfscnSettings
    needs_clips = True
    continues = "sfcn"
    early: WeightedFusion

    def __init__(self, settings: DfscnSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.input = Segments(size_px=settings.size_px, count=settings.segments, **_GRAY)
        channels = settings.widths[FRAME_LAYERS - 1]
        self.early = WeightedFusion(self.early, settings.segments, channels)

    def forward(self, frames: Tensor) -> Tensor:  # (batch, segments, 1, side, side)
        return self.late(self.early(frames))

    def start_from(self, parent: Model) -> None:
        if parent.task.classes != self.task.classes:
            raise FerError("its classes are others, so the two could not be fused")
        still = Sfcn(self.settings, self.task)
        still.start_from(parent)
        self.late.load_state_dict(still.late.state_dict())
        for layers in self.early.copies:
            layers.load_state_dict(still.early.state_dict())
