"""What a model is. docs/extending.md has a whole one."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Protocol, Self

import pandas as pd
import torch
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from torch import Tensor, nn

from fer.faces.track import Track
from fer.features.inputs import Frames
from fer.models.card import FORMAT_VERSION, Task
from fer.runtime.errors import FerError
from fer.runtime.settings import Settings

type Batch = dict[str, Tensor]
UNKNOWN_LEVEL = -100  # the target that torch's losses ignore

Share = Annotated[float, Field(gt=0, le=1)]


class Schedule(Settings):
    """The settings of a model that the training loop fits."""

    epochs: PositiveInt
    batch_size: int = Field(ge=2)  # batch norm needs two
    learning_rate: PositiveFloat
    optimiser: str = "adam"  # any of timm's
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["step", "cosine", "tanh", "wsd", "rsqrt"] = "step"  # timm's
    decay_every: PositiveInt | None = None  # under `step`: epochs between tenfold drops of the rate
    warmup_epochs: NonNegativeInt = 0
    layer_decay: Share | None = None  # each layer's rate, as a share of the next one's
    clip_norm: PositiveFloat | None = None  # of the gradient
    average_decay: Share | None = None  # a moving average of the weights is scored and kept
    augmentation: Annotated[float, Field(ge=0, le=2)] = 0.0  # random, in place of the recipe's
    teacher_weight: Share = 0.5  # of a teacher's answers in the `votes` target
    best_by: Literal["uar", "loss"] = "uar"  # on the validation side

    @model_validator(mode="after")
    def _decays_one_way(self) -> Self:
        if self.decay_every and self.schedule != "step":
            raise ValueError(f"decay_every must be null under the {self.schedule} schedule")
        return self


class Examples(Protocol):
    """One side of a fold."""

    # A row per example: the sample's columns, its variant, and its `emotion` and `level` targets.
    table: pd.DataFrame

    def tracks(self) -> Iterator[Track]:
        """Each sample once."""

    def inputs(self) -> Iterator[Batch]:
        """Embedded, in the table's order."""


class Model(nn.Module):
    """Annotate `settings` with their type, set `input`, and write `forward`.

    `forward` takes the input's arrays by name, and gives a logit for each of `task.classes`.
    """

    settings: Settings
    input: Frames

    # All that follows is optional.

    recipe: ClassVar[str] = "default"
    needs_clips: ClassVar[bool] = False
    # The model that this one continues: it gives the default `start_from`, and default settings.
    continues: ClassVar[str | None] = None
    # Settings that a run takes from the model that it starts from.
    architecture: ClassVar[tuple[str, ...]] = ()
    # A part that never learns. It is saved once for all folds, and `embed` alone uses it.
    frozen: nn.Module
    format_version = FORMAT_VERSION  # of the folder that it was loaded from

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        self.settings, self.task = settings, task

    def initialise(self, training: Examples) -> None:
        """Runs before training, and never on loading: the place for pretrained weights."""

    def start_from(self, parent: Model) -> None:
        """Takes over a trained model's weights, but for those that depend on its classes."""
        own, theirs = _shapes(self), _shapes(type(parent)(parent.settings, self.task))
        if differing := sorted(own.items() ^ theirs.items()):
            raise FerError(f"it is another network, beginning with {differing[0][0]}")
        fitting = {n: t for n, t in parent.state_dict().items() if t.shape == own.get(n)}
        self.load_state_dict(fitting, strict=False)

    def fit(self, training: Examples) -> None:
        """Replaces the training loop, for a model whose settings are no Schedule."""
        raise FerError(f"{type(self).__name__} needs `fit`, or settings that extend Schedule")

    def embed(self, inputs: Batch) -> Batch:
        """Runs `frozen`. Its results are cached, and take the place of the inputs."""
        return inputs

    def loss(self, inputs: Batch, targets: Batch) -> Tensor:
        """`targets` holds each sample's `emotion` and `level`, and the classes' `votes`."""
        return nn.functional.cross_entropy(self(**inputs), targets["votes"])

    def calibrate(self, validation: Examples) -> None:
        """Runs after training: the place to fit a temperature."""

    def predict(self, inputs: Batch) -> Batch:
        """`emotion` and, if the model has it, `level`: probabilities that add up to 1.

        A multilabel model adds `labels`: an independent score for each class, then each level.
        """
        return {"emotion": self(**inputs).softmax(-1)}

    def predict_calibrated(self, inputs: Batch, baseline: Batch) -> Batch:
        """With a `person_calibration` setting: `predict`, given one person's embedded footage."""
        raise NotImplementedError

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if hasattr(self, "frozen"):
            self.frozen.eval()
        return self


def device_of(model: nn.Module) -> torch.device:
    return next(iter(model.state_dict().values())).device


def _shapes(model: Model) -> dict[str, tuple[int, ...]]:
    return {name: tensor.shape for name, tensor in model.state_dict().items()}
