"""Random changes of framing, light and picture quality, for a batch on any device."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def random_views(pictures: Tensor, size_px: int, strength: float) -> Tensor:
    """From uint8 (batch, time, channels, side, side) with a margin, to uint8 of `size_px`.

    A clip's frames all change alike. At strength 1, the ranges cover other people's cameras.
    """
    views = _reframe(pictures.flatten(1, 2) / 255, size_px, strength)
    views = _soften_or_sharpen(views, strength).unflatten(1, pictures.shape[1:3])
    views = _erase(_add_noise(_relight(views, strength), strength), strength)
    return views.mul_(255).round_().clamp_(0, 255).to(torch.uint8)


def _reframe(planes: Tensor, size_px: int, strength: float) -> Tensor:
    """Turns, zooms, squeezes, shifts and mirrors."""
    turn, zoom, squeeze, x, y, flip = torch.rand(6, len(planes), device=planes.device) * 2 - 1
    turn, squeeze = turn * math.radians(12) * strength, (0.1 * strength * squeeze).exp()
    scale = size_px / planes.shape[-1] * (0.15 * strength * zoom).exp()
    width, height = torch.copysign(scale * squeeze, flip), scale / squeeze
    top = width * turn.cos(), -height * turn.sin(), 0.08 * strength * x
    bottom = width * turn.sin(), height * turn.cos(), 0.08 * strength * y
    to_source = torch.stack(top + bottom, 1).view(-1, 2, 3)
    grid = functional.affine_grid(to_source, [len(planes), 1, size_px, size_px], False)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)


def _soften_or_sharpen(planes: Tensor, strength: float) -> Tensor:
    places = torch.linspace(0, 1, planes.shape[-1], device=planes.device)
    for sigma, least, most, chance in (1 / 64, -2, 1, 0.6), (1 / 36, 0, 1, 0.15):
        kernel = (-((places[:, None] - places) ** 2) / (2 * sigma**2)).softmax(1)
        kernel = kernel * (kernel > 1e-6)  # a CPU is very slow on the tiniest numbers
        amount = _uniform(planes, least, most) * _sometimes(planes, chance * strength)
        planes = planes.lerp(kernel @ planes @ kernel.T, amount)
    return planes


def _relight(views: Tensor, strength: float) -> Tensor:
    """Gamma, light that falls unevenly, a colour cast and faded colours."""
    batch, _, channels, side, _ = views.shape
    light = torch.randn(batch, 1, 3, 3, device=views.device)
    light = functional.interpolate(light, side, mode="bilinear", align_corners=True)[:, None]
    light = light * _uniform(views, 0, 0.4)
    if channels > 1:
        light = light + 0.06 * torch.randn(batch, 1, channels, 1, 1, device=views.device)
        views = views.lerp(views.mean(2, keepdim=True), _sometimes(views, 0.2 * strength))
    gamma = (_uniform(views, -0.6, 0.6) * strength).exp()
    return ((views.clamp(1e-3, 1).log() * gamma) + light * strength).exp().clamp_(max=1)


def _add_noise(views: Tensor, strength: float) -> Tensor:
    level = _uniform(views, 0, 0.025) * strength * _sometimes(views, 0.3)
    return views + torch.randn_like(views) * level


def _erase(views: Tensor, strength: float) -> Tensor:
    """A flat patch, as a hand or hair would cover."""
    places = torch.linspace(-1, 1, views.shape[-1], device=views.device)
    rows, columns = (
        (axis - _uniform(views, -1, 1)).abs() < _uniform(views, 0.15, 0.5)
        for axis in (places[:, None], places)
    )
    is_erased = rows & columns & _sometimes(views, 0.25 * strength).bool()
    return torch.where(is_erased, _uniform(views, 0, 1), views)


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One number for each sample."""
    return like.new_empty(len(like), *[1] * (like.ndim - 1)).uniform_(low, high)


def _sometimes(like: Tensor, chance: float) -> Tensor:
    return (_uniform(like, 0, 1) < chance).float()
