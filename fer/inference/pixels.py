"""Pictures as Python programs hold them."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL.Image import Image

from fer.media.frame import MediaError
from fer.media.pictures import from_pillow, is_picture, read_picture
from fer.runtime.errors import FerError

type ColourOrder = Literal["rgb", "bgr", "gray"]
type Picture = np.ndarray | Image | bytes

_TO_RGB = {"rgb": None, "bgr": cv2.COLOR_BGR2RGB, "gray": cv2.COLOR_GRAY2RGB}


def is_one_picture(item: object, colour_order: ColourOrder | None) -> bool:
    if isinstance(item, bytes):
        return is_picture(item)
    axes = 2 if colour_order == "gray" else 3
    return isinstance(item, Image) or (isinstance(item, np.ndarray) and item.ndim <= axes)


def check_picture(name: str, picture: object, colour_order: ColourOrder | None) -> None:
    if isinstance(picture, Image | bytes):
        return
    if not isinstance(picture, np.ndarray):
        raise FerError(f"{name}: expected an array or a Pillow image, got {type(picture).__name__}")
    if colour_order not in _TO_RGB:
        raise FerError(f"{name}: state its colour_order: 'rgb', 'bgr' (OpenCV's) or 'gray'")
    channels = () if colour_order == "gray" else (3,)
    fits = picture.ndim >= 2 and picture.size and picture.shape[2:] == channels
    if picture.dtype != np.uint8 or not fits:
        shape = f"([frames,] height, width{', 3' * len(channels)})"
        raise FerError(
            f"{name}: expected uint8 of shape {shape}, got {picture.dtype} {picture.shape}"
        )


def as_rgb(name: str, picture: Picture, colour_order: ColourOrder | None) -> np.ndarray:
    check_picture(name, picture, colour_order)
    if isinstance(picture, bytes):
        return read_picture(Path(name), picture)
    if isinstance(picture, Image):
        try:
            return from_pillow(picture)
        except OSError as error:  # Pillow reads a file only now
            raise MediaError(f"damaged or truncated ({error})") from error
        except (AssertionError, ValueError) as error:
            raise FerError(f"{name}: its file was closed before Pillow had read it") from error
    conversion, picture = _TO_RGB[str(colour_order)], np.ascontiguousarray(picture)
    return picture if conversion is None else cv2.cvtColor(picture, conversion)
