"""The built-in model's network as a backbone: it has learned from 25,000 faces."""

from typing import Any, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from fer import builtin
from fer.features.pictures import SizePx
from fer.models import pretrained, storage
from fer.models.base import Batch
from fer.models.card import Card
from fer.models.finetune import standardised
from fer.models.hybrid.backbone import in_bands
from fer.models.layers import channels_last
from fer.runtime.settings import Settings


class Origin(Settings):
    """Kept in each folder, which so outlasts a new built-in model."""

    backbone: str
    arguments: dict[str, Any]
    size_px: SizePx
    sha256: str

    @classmethod
    def of_builtin(cls) -> Origin:
        card = Card.read(builtin.FOLDER)
        (sha256,) = card.weights.values()
        network = {name: card.settings[name] for name in ("backbone", "arguments", "size_px")}
        return cls(**network, sha256=sha256)


class ExpressionSettings(Settings):
    name: Literal["builtin"]
    frames: PositiveInt  # of a clip
    origin: Origin = Field(default_factory=Origin.of_builtin)

    @property
    def size_px(self) -> int:
        return self.origin.size_px


class ExpressionBackbone(nn.Module):
    """An early stage tells one person's faces apart, and the last holds what all people share."""

    names = "appearance", "expression"

    def __init__(self, settings: ExpressionSettings) -> None:
        super().__init__()
        options = {"in_chans": 1, "features_only": True, "out_indices": [2, 4]}
        with torch.random.fork_rng(devices=[]):
            self.network = pretrained.create(
                settings.origin.backbone, False, **options, **settings.origin.arguments
            )
        channels_last(self.requires_grad_(False))

    def load_pretrained(self) -> None:
        weights, _ = storage.read_tensors(*Card.read(builtin.FOLDER).intact_weights(builtin.FOLDER))
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def describe(self, frames: Tensor) -> Batch:
        """From (batch, frames, 1, size, size). Roots even out what units give after a ReLU."""
        early, last = (
            maps.unflatten(0, (-1, frames.shape[1])).mean(1)
            for maps in self.network(standardised(frames.flatten(0, 1)))
        )
        return {"appearance": in_bands(early).sqrt(), "expression": last.mean((2, 3)).sqrt()}
