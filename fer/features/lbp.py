"""Local binary patterns and z-scores, for NumPy arrays and torch tensors alike."""

from typing import Any

import numpy as np

# Clockwise from the top left, which is the lowest bit.
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))

LBP_BORDER_PX = 2  # a pixel on each side has no code


def lbp[Array: Any](pictures: Array) -> Array:
    """uint8 codes of uint8 pictures: a bit for each 3x3 neighbour that is strictly brighter."""
    height, width = (side - LBP_BORDER_PX for side in pictures.shape[-2:])
    middle = pictures[..., 1:-1, 1:-1]
    codes = middle * 0
    for top, left in reversed(_NEIGHBOURS):
        codes += codes
        codes += (pictures[..., top : top + height, left : left + width] > middle).view(codes.dtype)
    return codes


def mirror_codes(codes: np.ndarray) -> np.ndarray:
    """The codes of the mirrored pictures: each bit moves to its neighbour's mirror image."""
    places = [_NEIGHBOURS.index((top, 2 - left)) for top, left in _NEIGHBOURS]
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little")
    return np.packbits(bits[:, places], bitorder="little")[codes[..., ::-1]]


def moments[Array: Any](pictures: Array) -> tuple[Array, Array]:
    """Each float picture's mean and standard deviation."""
    mean = pictures.mean((-2, -1))
    return mean, ((pictures - mean[..., None, None]) ** 2).mean((-2, -1)) ** 0.5


def zscore[Array: Any](pictures: Array, mean: Array, deviation: Array) -> Array:
    """A flat picture gives zeros."""
    return (pictures - mean[..., None, None]) / deviation[..., None, None].clip(1e-3)
