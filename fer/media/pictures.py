"""Decoding one picture."""

import io
import warnings
from errno import EINVAL
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.Image import Transpose

from fer.media.control import intact_file
from fer.media.frame import MediaError
from fer.media.limits import MAX_PIXELS, check_size

# Left to itself, Pillow hands PostScript under any file name to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "GIF", "AVIF")
# By EXIF orientation. `exif_transpose` would also write the other tags back, and fail on odd ones.
_UPRIGHT = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}


def read_picture(path: Path, data: bytes | None = None) -> np.ndarray:
    """Upright 8-bit RGB from the file, or from `data` if given."""
    try:
        image, turn = _decode(path, path if data is None else io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise MediaError(f"{path}: past the limit of {MAX_PIXELS:,} pixels") from error
    except (OSError, RuntimeError, SyntaxError, ValueError) as error:  # Pillow's words for damage
        if isinstance(error, OSError) and error.errno not in (None, EINVAL):
            raise  # the system's; EINVAL is a seek to an impossible offset
        _decode(path, intact_file())
        if isinstance(error, UnidentifiedImageError):
            raise MediaError(f"{path}: damaged, or not a picture") from error
        raise MediaError(f"{path}: damaged or truncated ({error})") from error
    return np.array(_as_rgb(image if turn is None else image.transpose(turn)))


def has_frames(path: Path) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            return image.format != "MPO" and getattr(image, "is_animated", False)
    except OSError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError:
        return False


def _decode(path: Path, file: Path | io.BytesIO) -> tuple[Image.Image, Transpose | None]:
    with (
        warnings.catch_warnings(action="ignore"),  # of odd EXIF data, and sizes refused below
        Image.open(file, formats=_FORMATS) as image,
    ):
        check_size(path, *image.size)
        image.load()
        return image, _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit gray, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
