"""What every model offers to training, evaluation and prediction.

A sample travels `prepare` (on the CPU), `render` (a batch, on the device), `embed`, `predict`.
"""

from collections.abc import Iterator
from typing import ClassVar, Protocol, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from fer.faces.track import Track
from fer.features.lbp_cache import LbpFrames
from fer.recipes.augment import Variant
from fer.runtime.settings import Settings

type Batch = dict[str, Tensor]
UNKNOWN_LEVEL = -100  # the target that torch's losses ignore


class Task(Settings):
    """What a model must know of its data."""

    classes: list[str]
    levels: list[str]
    shape: str  # of its samples: "still", "onset", "arc" or "free"
    lbp_px: int | None = None  # for a model that reads the features stage


class Schedule(Settings):
    """The settings of a model that the training loop fits."""

    epochs: PositiveInt
    batch_size: int = Field(ge=2)  # batch norm needs two
    learning_rate: PositiveFloat
    decay_every: PositiveInt | None = None  # epochs between tenfold drops of the rate


class Examples(Protocol):
    """One side of a fold."""

    # A row per example: the sample's columns, its variant, and its `emotion` and `level` targets.
    table: pd.DataFrame

    def tracks(self) -> Iterator[Track]:
        """Each sample once."""

    def batches(self) -> Iterator[Batch]:
        """Embedded inputs, in the table's order."""


class Model[S: Settings](nn.Module):
    settings_type: ClassVar[type[Settings]]
    recipe: ClassVar[str]
    reads: ClassVar[str] = "align"  # the last stage whose pixels it takes; or "features"
    needs_clips: ClassVar[bool] = False
    neural: ClassVar[bool] = True
    starts_from: ClassVar[str | None] = None  # the model whose same fold `start` is given
    draws_frames: ClassVar[bool] = False  # `prepare` uses its `rng`

    # Weights that never learn. They are saved once for all folds, and `embed` alone uses them.
    frozen: nn.Module

    def __init__(self, settings: S, task: Task) -> None:
        super().__init__()
        self.settings = settings
        self.task = task

    @property
    def device(self) -> torch.device:
        return next(iter(self.state_dict().values())).device

    @property
    def embedding_key(self) -> object | None:
        """Every setting that `prepare`, `render` and `embed` read, to have their result cached."""
        return None

    @property
    def reads_lbp_cache(self) -> bool:
        return False

    @property
    def calibrates_to_people(self) -> bool:
        return False

    def start(self, training: Examples, parent: Model | None) -> None:
        """Sets the state that fitting starts from, such as pretrained weights."""

    def solve(self, training: Examples, validation: Examples) -> None:
        """Fits a model whose settings are no Schedule, and which so needs no training loop."""
        raise NotImplementedError

    def prepare(
        self, track: Track, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        """Chooses and decodes frames. The shapes do not depend on the track's length."""
        raise NotImplementedError

    def render(self, prepared: Batch, variants: Tensor) -> Batch:
        """Augments and normalises; see `apply_variants`."""
        raise NotImplementedError

    def render_cached(self, frames: LbpFrames) -> Batch:
        """What `prepare` and `render` give for one plain sample, from the LBP cache."""
        raise NotImplementedError

    def embed(self, inputs: Batch) -> Batch:
        return inputs

    def loss(self, inputs: Batch, emotion: Tensor, level: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(inputs), emotion)

    def predict(self, inputs: Batch) -> Batch:
        """`emotion` and, if the model has it, `level`: probabilities that add up to 1.

        A multilabel model adds `labels`: an independent score for each class, then each level.
        """
        return {"emotion": self(inputs).softmax(-1)}

    def predict_calibrated(self, inputs: Batch, baseline: Batch) -> Batch:
        """`predict` for one person, given the embedded inputs of their unlabelled footage."""
        raise NotImplementedError

    def render_plain(self, samples: list[dict[str, np.ndarray]]) -> Batch:
        """Prepared samples, unaugmented."""
        plain = torch.zeros(len(samples), len(Variant._fields))
        return self.render(collate(samples, self.device), plain)

    def infer(self, samples: list[dict[str, np.ndarray]]) -> Batch:
        with torch.inference_mode():
            return self.predict(self.embed(self.render_plain(samples)))

    def load_weights(self, weights: Batch) -> None:
        for name, buffer in self.named_buffers():
            if buffer.numel() == 0 and name in weights:  # its size follows from the training data
                buffer.resize_(weights[name].shape)
        self.load_state_dict(weights)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if hasattr(self, "frozen"):
            self.frozen.eval()
        return self


def collate(samples: list[dict[str, np.ndarray]], device: torch.device) -> Batch:
    return {
        name: torch.from_numpy(np.stack([sample[name] for sample in samples])).to(device)
        for name in samples[0]
    }
