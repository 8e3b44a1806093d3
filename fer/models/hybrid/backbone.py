"""A frozen timm network that describes a face, band by band from brows to chin."""

from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from fer.features.pictures import SizePx
from fer.models import pretrained
from fer.models.base import Batch
from fer.models.layers import channels_last
from fer.runtime.errors import FerError
from fer.runtime.settings import Settings

_BANDS = 8
_SIDE_SHARE = 1 / 8  # of the width, left out on each side: hair, clothes and background


class BackboneSettings(Settings):
    name: str  # in timm
    layer: NonNegativeInt  # a transformer's block or a convolutional network's stage
    size_px: SizePx
    frames: PositiveInt  # of a clip


class Backbone(nn.Module):
    names = ("appearance",)
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: BackboneSettings) -> None:
        super().__init__()
        self.settings = settings
        self.network = deepcopy(_network(settings, trained=False)).requires_grad_(False)
        config = _config(settings.name)
        self.register_buffer("mean", torch.tensor(config["mean"]).view(-1, 1, 1))
        self.register_buffer("deviation", torch.tensor(config["std"]).view(-1, 1, 1))
        channels_last(self)

    def load_pretrained(self) -> None:
        self.network.load_state_dict(_network(self.settings, trained=True).state_dict())

    def forward(self, frames: Tensor) -> Tensor:
        """(batch, frames, 3, size, size) in [0, 1] to (batch, channels * bands)."""
        maps = self._maps(frames.flatten(0, 1))
        if getattr(self.network, "output_fmt", None) == "NHWC":
            maps = maps.permute(0, 3, 1, 2)
        return in_bands(maps.unflatten(0, (-1, frames.shape[1])).mean(1))

    def describe(self, frames: Tensor) -> Batch:
        return {"appearance": self(frames)}

    def _maps(self, pictures: Tensor) -> Tensor:
        """A still or a short clip repeats its pictures, and the network sees each only once."""
        chosen: Tensor | slice = slice(None)
        places = chosen
        if not torch.compiler.is_exporting():
            chosen = (pictures != pictures.roll(1, 0)).flatten(1).any(1)
            chosen[0] = True
            places = chosen.cumsum(0) - 1
        (maps,) = self.network((pictures[chosen] - self.mean) / self.deviation)
        return maps[places]


def in_bands(maps: Tensor) -> Tensor:
    """(batch, channels, height, width) to (batch, channels * bands)."""
    height, width = maps.shape[-2:]
    bands = _averages(np.linspace(0, 1, min(_BANDS, height) + 1), height)
    middle = _averages(np.array([_SIDE_SHARE, 1 - _SIDE_SHARE]), width)
    return (maps.new_tensor(bands) @ maps @ maps.new_tensor(middle).T).flatten(1)


def _averages(edges: np.ndarray, cells: int) -> list[list[float]]:
    """Weights that average a row of cells between each two edges, given as shares of the row."""
    overlaps = np.diff((edges[:, None] * cells - np.arange(cells)).clip(0, 1), axis=0)
    return (overlaps / overlaps.sum(1, keepdims=True)).tolist()


@lru_cache(maxsize=2)
@torch.random.fork_rng(devices=[])  # or a fold's random numbers would depend on which came first
def _network(settings: BackboneSettings, trained: bool) -> nn.Module:
    """Built once for all folds."""
    name, layer, size_px = settings.name, settings.layer, settings.size_px
    _config(name)  # refuses a network without weights
    size = pretrained.size_option(name, size_px)
    try:
        network = pretrained.create(name, trained, features_only=True, out_indices=[layer], **size)
        (_,) = network.eval().requires_grad_(False)(torch.zeros(1, 3, size_px, size_px))
    except (AssertionError, IndexError, RuntimeError) as error:
        if trained:  # the same settings have built the untrained network
            raise
        raise FerError(
            f"the backbone {name} gives no layer {layer} for {size_px} px pictures ({error})"
        ) from error
    return network


def _config(name: str) -> dict[str, Any]:
    import timm  # takes seconds, which a model without a backbone need not spend

    if not timm.is_model_pretrained(name):
        raise FerError(f"timm has no pretrained model called {name!r}")
    return dict(vars(timm.get_pretrained_cfg(name)))
