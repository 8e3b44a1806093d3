"""The multilabel CNN for emotion and ordinal intensity, alone and on a frozen VGG-16.

Ekundayo and Viriri, PeerJ Computer Science 7:e736, 2021.
"""

from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fer.models import pretrained
from fer.models.base import UNKNOWN_LEVEL, Batch, Examples, Schedule, Task
from fer.models.island import IslandLoss
from fer.models.layers import Dropout, channels_last
from fer.models.multilabel import MultilabelModel, PictureSettings
from fer.models.registry import register_model


class HeadSettings(Schedule, PictureSettings):
    hidden: PositiveInt
    dropout: Dropout
    island_weight: NonNegativeFloat
    spread_weight: NonNegativeFloat
    centre_rate: NonNegativeFloat


class MlcnnSettings(HeadSettings):
    widths: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]
    conv_dropout: Dropout


class VggMlcnnSettings(HeadSettings):
    size_px: Annotated[int, Field(ge=32, multiple_of=8)]  # VGG-16 halves it five times
    vgg_start: bool


class _Network(MultilabelModel):
    settings: HeadSettings

    def __init__(self, settings: HeadSettings, task: Task, body: nn.Module, flat: int) -> None:
        super().__init__(settings, task)
        self.body = body
        hidden = settings.hidden
        self.dense = nn.Sequential(
            nn.Flatten(), nn.Linear(flat, hidden), nn.ReLU(), nn.BatchNorm1d(hidden)
        )
        scores = nn.Linear(hidden, self.label_count)
        # Each label starts at its share, or the first epochs would go into learning just that.
        groups = task.classes, task.levels
        scores.bias.data = torch.tensor([1 / len(g) for g in groups for _ in g]).logit(0.01)
        self.classifier = nn.Sequential(nn.Dropout(settings.dropout), scores)
        self.island = IslandLoss(
            len(task.classes), hidden, settings.spread_weight, settings.centre_rate
        )
        channels_last(self)

    def forward(self, frames: Tensor) -> Tensor:
        """The features that the classifier and the island loss share, a row per frame."""
        return self.dense(self.body(frames.flatten(0, 1)))

    def loss(self, inputs: Batch, targets: Batch) -> Tensor:
        features = self(**inputs)
        errors = functional.binary_cross_entropy_with_logits(
            self.classifier(features), self.one_hot(targets), reduction="none"
        )
        emotion, level = (
            targets[name].repeat_interleave(self.input.count) for name in ("emotion", "level")
        )
        classes = len(self.task.classes)
        level_errors = errors[:, classes:] * (level != UNKNOWN_LEVEL)[:, None]
        with torch.autocast(features.device.type, enabled=False):
            island = self.island(features.float(), emotion)
            self.island.move_centres(features.float(), emotion)
        # Both losses are sums over the batch, so that island_weight means the same at any size.
        total = (
            errors[:, :classes].sum() + level_errors.sum() + self.settings.island_weight * island
        )
        return total / len(features)

    def predict(self, inputs: Batch) -> Batch:
        return self.answer(self.classifier(self(**inputs)).sigmoid())


@register_model("mlcnn")
class Mlcnn(_Network):
    settings: MlcnnSettings

    def __init__(self, settings: MlcnnSettings, task: Task) -> None:
        body = nn.Sequential()
        for (channels, width), count in zip(
            pairwise([3, *settings.widths]), (1, 2, 2), strict=True
        ):
            for inputs in [channels, width][:count]:
                body.extend(
                    [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(width)]
                )
            body.extend([nn.MaxPool2d(2), nn.Dropout(settings.conv_dropout)])
        super().__init__(settings, task, body, settings.widths[-1] * (settings.size_px // 8) ** 2)


@register_model("vggmlcnn")
class VggMlcnn(_Network):
    settings: VggMlcnnSettings

    def __init__(self, settings: VggMlcnnSettings, task: Task) -> None:
        super().__init__(settings, task, nn.Identity(), 512 * (settings.size_px // 32) ** 2)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # random or not, all folds share frozen weights
            # mlp_ratio shrinks the dense layers, which are thrown away.
            vgg = pretrained.create(pretrained.VGG16, pretrained=False, mlp_ratio=1 / 4096)
        self.frozen = vgg.get_submodule("features").requires_grad_(False)
        channels_last(self.frozen)

    def initialise(self, training: Examples) -> None:
        if self.settings.vgg_start:
            vgg = pretrained.vgg16_weights()
            self.frozen.load_state_dict({n: vgg[f"features.{n}"] for n in self.frozen.state_dict()})

    def embed(self, inputs: Batch) -> Batch:
        frames = inputs["frames"]
        mean, deviation = frames.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        scaled = (frames.flatten(0, 1) - mean[:, None, None]) / deviation[:, None, None]
        return {"frames": self.frozen(scaled).unflatten(0, (-1, self.input.count))}
