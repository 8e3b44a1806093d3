"""Decoding one picture."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from fer.media.frame import MediaError
from fer.media.limits import MAX_PIXELS, check_size

# Left to itself, Pillow hands PostScript under any file name to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "GIF", "AVIF")


def read_picture(path: Path, data: bytes | None = None) -> np.ndarray:
    """Upright 8-bit RGB from the file, or from `data` if given."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of odd EXIF data, and sizes refused below
            Image.open(path if data is None else io.BytesIO(data), formats=_FORMATS) as image,
        ):
            check_size(path, *image.size)
            ImageOps.exif_transpose(image, in_place=True)
            return np.array(_as_rgb(image))
    except Image.DecompressionBombError as error:
        raise MediaError(f"{path}: past the limit of {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise MediaError(f"{path}: damaged, or not a picture") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise MediaError(f"{path}: damaged or truncated ({error})") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit gray, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
