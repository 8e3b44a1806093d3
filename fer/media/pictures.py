"""Decoding picture files: stills, animations and the pages of a TIFF."""

import io
import re
import struct
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from errno import EINVAL
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base as Tag
from PIL.Image import Transpose
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from fer.media.frame import (
    ASSUMED_FRAMES_PER_S,
    MAX_PIXELS,
    MediaError,
    Timed,
    check_length,
    check_size,
    intact_file,
)
from fer.media.tones import HLG, PQ, as_8_bit, as_srgb, hdr_as_sdr, likely_white

pillow_heif.register_heif_opener()

# Left to itself, Pillow hands PostScript under any file name to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "GIF", "AVIF", "HEIF")
_ANIMATED = ("PNG", "WEBP", "GIF", "AVIF")  # further pictures in MPO and HEIF are depth or previews
# Pillow's words for damage
_DAMAGE = (
    OSError,
    EOFError,
    LookupError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    ValueError,
    struct.error,
)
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
_PREVIEW_OR_MASK = 0b101  # in a TIFF page's NewSubfileType
_WHITE_IS_ZERO = 0
_PAGES_FOR_RANGE = 8

type _Decoded = tuple[float, Image.Image]  # upright, with 8 bits a channel and its `info`


def read_picture(path: Path, data: bytes | None = None) -> np.ndarray:
    """The first picture in the file, or in `data` if given."""
    with closing(read_pictures(path, data)) as pictures:
        return next(pictures)[1]


def read_pictures(path: Path, data: bytes | None = None) -> Generator[Timed]:
    with path.open("rb") if data is None else io.BytesIO(data) as file:
        decoded = _pages(path, file) if _is_tiff(file) else _frames(path, file)
        while True:
            with _blaming(path):
                time_s, image = next(decoded, (0, None))
            if image is None:
                return
            yield time_s, _as_rgb(image)


def from_pillow(image: Image.Image) -> np.ndarray:
    """As its file would be read: upright, and in sRGB."""
    image.load()
    return _as_rgb(_upright(_in_8_bits(image), image))


def is_picture(content: bytes) -> bool:
    """Going by its first bytes."""
    Image.init()
    start = content[:16]
    return any(accepts and accepts(start) for _, accepts in map(Image.OPEN.__getitem__, _FORMATS))


def has_frames(path: Path) -> bool:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if _is_tiff(file):
                return len(_full_pages(path, file)) > 1
            return len(_frame_numbers(Image.open(file, formats=_FORMATS))) > 1
    except (*_DAMAGE, Image.DecompressionBombError, MediaError):
        return False


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd EXIF data, and sizes refused here
            yield
    except Image.DecompressionBombError as error:
        raise MediaError(f"{path}: past the limit of {MAX_PIXELS:,} pixels") from error
    except (*_DAMAGE, cv2.error) as error:
        if isinstance(error, OSError) and error.errno not in (None, EINVAL):
            raise  # the system's; EINVAL is a seek to an impossible offset
        next(_frames(path, intact_file()))
        if isinstance(error, UnidentifiedImageError):
            raise MediaError(f"{path}: damaged, or not a picture") from error
        raise MediaError(f"{path}: damaged or truncated ({str(error).strip()})") from error


def _as_rgb(image: Image.Image) -> np.ndarray:
    transfer = image.info.get("nclx_profile", {}).get("transfer_characteristics")
    if transfer in (PQ, HLG):
        return hdr_as_sdr(as_srgb(image, None).astype(np.uint16) * 257, transfer)
    return as_srgb(image, image.info.get("icc_profile"))


def _frames(path: Path, file: BinaryIO) -> Iterator[_Decoded]:
    is_deep_png = re.match(rb"(?s)\x89PNG.{20}\x10", file.read(25))
    image = Image.open(file, formats=_FORMATS)
    check_size(path, *image.size)
    numbers, time_s = _frame_numbers(image), 0.0
    check_length(path, len(numbers))
    for number in numbers:
        image.seek(number)
        image.load()
        is_deep = is_deep_png and len(numbers) == 1
        yield time_s, _upright(_deep_png(file, image) if is_deep else _in_8_bits(image), image)
        time_s += image.info.get("duration", 0) / 1000 or 1 / ASSUMED_FRAMES_PER_S


def _in_8_bits(image: Image.Image) -> Image.Image:
    if not image.mode.startswith(("I", "F")):
        return image
    gray = np.asarray(image)  # Pillow has scaled integers to 16 bits
    return Image.fromarray(as_8_bit(gray, likely_white(gray) if image.mode == "F" else 65535))


def _upright(shown: Image.Image, tagged: Image.Image) -> Image.Image:
    turn = _UPRIGHT.get(tagged.getexif().get(Tag.Orientation, 1))
    return shown if turn is None else shown.transpose(turn)


def _frame_numbers(image: Image.Image) -> range:
    count = getattr(image, "n_frames", 1) if image.format in _ANIMATED else 1
    if count == 1:
        return range(image.tell(), image.tell() + 1)
    return range(bool(image.info.get("default_image")), count)  # an APNG's poster is no frame


def _deep_png(file: BinaryIO, image: Image.Image) -> Image.Image:
    file.seek(0)
    data, profile = file.read(), image.info.get("icc_profile")
    pixels = _deep_pixels(np.frombuffer(data, np.uint8), 0)
    stated = re.search(rb"(?s)\0\0\0[\1-\4]sBIT(.)", data[: data.find(b"IDAT")])
    from_editor = profile or "srgb" in image.info
    bits = 16 if from_editor else stated[1][0] if stated else 8
    return _shallow(pixels, likely_white(np.atleast_3d(pixels)[..., :3], bits), profile)


def _deep_pixels(data: np.ndarray, page: int) -> np.ndarray:
    """Pillow keeps only the top 8 bits of colour, and knows no float colour."""
    _, pages = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not pages:
        raise ValueError("its pixels cannot be decoded")
    pixels = pages[0]
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def _shallow(pixels: np.ndarray, white: float, profile: bytes | None) -> Image.Image:
    image = Image.fromarray(as_8_bit(pixels, white))
    image.info["icc_profile"] = profile
    return image


def _is_tiff(file: BinaryIO) -> bool:
    start = file.read(4)
    file.seek(0)
    return start in TiffImagePlugin.PREFIXES


def _pages(path: Path, file: BinaryIO) -> Iterator[_Decoded]:
    pages = _full_pages(path, file)
    tags = next(iter(pages.values()))
    in_planes = tags.get(Tag.PlanarConfiguration) == 2 and tags.get(Tag.SamplesPerPixel, 1) != 1
    is_cmyk_or_lab = tags.get(Tag.PhotometricInterpretation) in (5, 8)
    is_deep = _bits(tags) > 8 and not in_planes and not is_cmyk_or_lab  # OpenCV garbles those
    for number, image in enumerate((_deep_pages if is_deep else _plain_pages)(file, pages)):
        yield number / ASSUMED_FRAMES_PER_S, image


def _plain_pages(file: BinaryIO, pages: dict[int, Tags]) -> Iterator[Image.Image]:
    image = Image.open(file, formats=["TIFF"])
    for page in pages:
        image.seek(page)
        image.load()  # turns it upright
        yield image


def _deep_pages(file: BinaryIO, pages: dict[int, Tags]) -> Iterator[Image.Image]:
    """All pages get one range, or a clip would flicker."""
    file.seek(0)
    data = np.frombuffer(file.read(), np.uint8)
    judged = list(pages)[:: len(pages) // _PAGES_FOR_RANGE + 1]
    white = max(_white(_deep_pixels(data, page), pages[page]) for page in judged)
    for page, tags in pages.items():
        pixels = _deep_pixels(data, page)
        if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
            pixels = white - pixels.astype(np.float32)
        yield _shallow(pixels, white, tags.get(Tag.InterColorProfile))


def _white(pixels: np.ndarray, tags: Tags) -> float:
    bits, colours = _bits(tags), np.atleast_3d(pixels)[..., :3]
    if bits < 16:  # OpenCV has scaled it up
        return 65535
    stated = np.max(tags.get(Tag.SMaxSampleValue) or tags.get(Tag.MaxSampleValue) or 0)
    if stated > 0 and stated >= np.nanmax(colours):  # some programs always write 255
        return float(stated)
    return likely_white(colours, bits if Tag.InterColorProfile in tags else 8)


def _bits(tags: Tags) -> int:
    return int(np.max(tags.get(Tag.BitsPerSample, 1)))


def _full_pages(path: Path, file: BinaryIO) -> dict[int, Tags]:
    """A TIFF's pages by their place, without previews, which not every program marks as such."""
    header = file.read(8)
    header += file.read(8) if b"+" in header[:4] else b""  # BigTIFF
    offset, chain = Tags(header).next, dict[int, Tags]()
    while offset:
        file.seek(offset)
        tags = Tags(header)
        tags.load(file)  # leaves `next` at the first page if the file ends here
        size = tags.get(Tag.ImageWidth), tags.get(Tag.ImageLength)
        if offset in chain or not all(isinstance(side, int) for side in size):
            raise ValueError(f"page {len(chain) + 1} is missing")
        check_size(path, tags[Tag.ImageWidth], tags[Tag.ImageLength])
        check_length(path, len(chain) + 1)
        chain[offset], offset = tags, tags.next
    widest = max(tags[Tag.ImageWidth] for tags in chain.values())
    pages = {
        page: tags
        for page, tags in enumerate(chain.values())
        if tags[Tag.ImageWidth] > widest / 2
        and not int(np.max(tags.get(Tag.NewSubfileType, 0))) & _PREVIEW_OR_MASK
    }
    return pages or {0: next(iter(chain.values()))}
