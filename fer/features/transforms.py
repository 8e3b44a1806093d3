"""Augmentation of a batch, on whichever device it lies."""

import torch
from torch import Tensor
from torch.nn import functional

from fer.features.pictures import centre


def apply_variants(pictures: Tensor, variants: Tensor, size_px: int) -> Tensor:
    """Flips, turns and brightens pictures that have their margin, and cuts out `size_px`.

    `pictures` is (batch, ..., side, side) uint8 and `variants` is (batch, 3): flip, angle in
    degrees anticlockwise, brightness. The plain variant gives exactly the central pixels.
    """
    if not variants.any():
        return centre(pictures, size_px)
    flip, angle_deg, brightness = variants.to(pictures.device).unbind(1)
    cos, sin = angle_deg.deg2rad().cos(), angle_deg.deg2rad().sin()
    mirror, zero = 1 - 2 * flip, torch.zeros_like(flip)
    to_source = torch.stack([mirror * cos, -mirror * sin, zero, sin, cos, zero], 1).view(-1, 2, 3)
    planes = pictures.flatten(1, -3).float()
    grid = functional.affine_grid(
        to_source * (size_px / pictures.shape[-1]), [len(planes), 1, size_px, size_px], False
    )
    turned = functional.grid_sample(planes, grid, padding_mode="reflection", align_corners=False)
    levels = turned.add_(brightness.view(-1, 1, 1, 1)).round_().clamp_(0, 255)
    return levels.to(torch.uint8).view(*pictures.shape[:-2], size_px, size_px)
