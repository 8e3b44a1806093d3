"""5x5 convolutions with 4 multiplications per output instead of 25: Winograd's F(4x4, 5x5).

Maps are cut into 8x8 tiles that overlap by 4. After a change of basis, convolving a tile is one
product per position, which over channels and tiles is a batch of 64 matrix products.
"""

from functools import cache

import numpy as np
from torch import Tensor

_OUTPUTS, _TAPS, _TILE = 4, 5, 8
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # and infinity; small, to keep float32's rounding small


def _evaluation(terms: int) -> np.ndarray:
    """(8, terms): a polynomial's values at the points, from its coefficients."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


@cache
def _both_axes(terms: int) -> np.ndarray:
    return np.kron(_evaluation(terms), _evaluation(terms))


@cache
def _tiling(side: int) -> np.ndarray:
    """(8 * tiles, side): along one axis it pads, cuts tiles and changes their basis."""
    starts = range(0, side, _OUTPUTS)
    basis = np.zeros((_TILE, len(starts), side + _TAPS - 1))
    for tile, start in enumerate(starts):
        basis[:, tile, start : start + _TILE] = np.linalg.inv(_evaluation(_TILE)).T
    return basis[..., 2:-2].reshape(-1, side)


def pays_off(channels: int, side: int) -> bool:
    """Below these sizes, the changes of basis cost more than they save."""
    return channels >= 16 and side >= _TILE and side % _OUTPUTS == 0


def transform_kernel(weight: Tensor) -> Tensor:
    """(width, channels, 5, 5) to (64, channels, width)."""
    basis = weight.new_tensor(_both_axes(_TAPS))
    columns_first = weight.permute(3, 2, 1, 0)
    return (basis @ columns_first.reshape(_TAPS**2, -1)).unflatten(1, columns_first.shape[2:])


def transform_maps(maps: Tensor) -> Tensor:
    """(batch, channels, side, side) to (64, tiles * batch, channels)."""
    _, channels, side, _ = maps.shape
    basis = maps.new_tensor(_tiling(side))
    along_rows = basis.expand(side, -1, -1).bmm(maps.permute(2, 3, 0, 1).reshape(side, side, -1))
    by_position = along_rows.view(side, _TILE, -1).transpose(0, 1)
    return basis.expand(_TILE, -1, -1).bmm(by_position).view(_TILE**2, -1, channels)


def restore_maps(products: Tensor, side: int) -> Tensor:
    """(64, tiles * batch, width) to (batch, width, side, side), channels last."""
    tiles, width = side // _OUTPUTS, products.shape[-1]
    basis = products.new_tensor(_both_axes(_OUTPUTS).T)
    outputs = (basis @ products.flatten(1)).view(_OUTPUTS, _OUTPUTS, tiles, tiles, -1, width)
    return outputs.permute(4, 2, 1, 3, 0, 5).reshape(-1, side, side, width).permute(0, 3, 1, 2)
