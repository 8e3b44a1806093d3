"""Features on one scale and in few dimensions, so that any amount of data fits in memory."""

import torch
from torch import Tensor

_COMPONENTS = 512
_ROUNDING = 1e-5  # a feature that varies less is constant
_LEAST_DEVIATION = 0.05  # of its block's mean: a unit that hardly fired in training must not swamp


def principal_axes(blocks: list[Tensor]) -> Tensor:
    """(features, components) for (rows, features) blocks side by side.

    Features are standardised, and then each block weighs the same however many it has.
    NaN counts as average.
    """
    blocks = [(block - block.nanmean(0)).nan_to_num() for block in blocks]
    scales = []
    for block in blocks:
        deviation = block.std(0)
        scale = 1 / deviation.clamp(min=_LEAST_DEVIATION * deviation.mean())
        scales.append(torch.where(deviation > _ROUNDING, scale, 0) / block.shape[1] ** 0.5)
    scale = torch.cat(scales)
    scaled = torch.cat(blocks, 1) * scale
    axes = torch.pca_lowrank(scaled.cpu(), min(_COMPONENTS, *scaled.shape))[2]
    return scale[:, None] * axes.to(scale.device)
