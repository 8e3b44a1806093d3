"""Pictures as phones, cameras and laboratories save them."""

import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms

from fer.media import kinds
from fer.media.clips import Clip, read_frames
from fer.media.frame import MediaError
from tests.media.encoded import PICTURE, assert_close, drawn_face, read
from tests.media.hdr import HLG, PQ, as_hdr

FACE = drawn_face()
SHADES = [Image.new("RGB", (32, 32), (shade,) * 3) for shade in (40, 120, 200)]


def as_rgb(pixels):
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels


def save(path, pixels, **options):
    if path.suffix == ".tif":
        tifffile.imwrite(
            path, pixels, **{"photometric": "rgb" if 3 in pixels.shape else None} | options
        )
    else:
        cv2.imwrite(path, pixels[..., ::-1] if pixels.ndim == 3 else pixels)
    return path


@pytest.mark.parametrize("orientation", [1, 2, 3, 6, 8])
def test_a_tiled_heic_is_read_upright(tmp_path, monkeypatch, orientation):
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", 64)
    stored = {2: np.fliplr(PICTURE), 3: np.rot90(PICTURE, 2), 6: np.rot90(PICTURE)}
    stored |= {1: PICTURE, 8: np.rot90(PICTURE, -1)}
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    heif = pillow_heif.from_pillow(Image.fromarray(stored[orientation]))
    heif.save(path := tmp_path / "IMG_1.HEIC", exif=exif.tobytes(), quality=90)
    assert b"grid" in path.read_bytes()
    assert kinds.is_image(path)
    assert_close(read(path)[0].rgb)


def test_a_phones_folder_is_read_whole(shared_data):
    files = kinds.frame_files(shared_data / "hard/heic")
    assert [len(read(file)) for file in files] == [1, 1, 1]


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_an_hdr_heif_looks_like_the_ordinary_picture(tmp_path, transfer):
    heif = pillow_heif.from_bytes("RGB;16", FACE.shape[:2], as_hdr(FACE, transfer).tobytes())
    tags = {"transfer_characteristics": transfer, "color_primaries": 9, "matrix_coefficients": 9}
    heif.save(tmp_path / "a.hif", quality=95, **tags)
    assert_close(read(tmp_path / "a.hif")[0].rgb, FACE, within=3)


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.apng", "a.avif", "a.gif", "a.tif"])
def test_an_animation_is_a_clip(tmp_path, name):
    SHADES[0].save(path := tmp_path / name, append_images=SHADES[1:], duration=[100, 300, 50])
    frames = read(path)
    assert [frame.rgb.mean() for frame in frames] == pytest.approx([40, 120, 200], abs=2)
    times_s = [0, 0.04, 0.08] if name == "a.tif" else [0, 0.1, 0.4]
    assert [frame.time_s for frame in frames] == pytest.approx(times_s)
    assert kinds.is_animated(path) or kinds.is_video(path)
    (last,) = read_frames(Clip(path, None, times_s[2]))
    assert np.array_equal(last.rgb, frames[2].rgb)


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.tif"])
def test_a_truncated_animation_is_refused(tmp_path, name):
    noise = np.random.default_rng(0).integers(256, size=(4, 16, 16, 3), dtype=np.uint8)
    first, *others = map(Image.fromarray, noise)
    first.save(path := tmp_path / name, append_images=others)
    whole = path.read_bytes()
    for share in np.linspace(0.3, 0.9, 25):
        path.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(MediaError, match="damaged"):
            read(path)


def test_previews_and_depth_maps_are_no_frames(tmp_path):
    picture, preview = Image.fromarray(PICTURE), PICTURE[::4, ::4]
    picture.save(tmp_path / "a.jpg", "MPO", append_images=[picture.rotate(180)])
    picture.save(tmp_path / "a.mpo", append_images=[picture.rotate(180)])
    heif = pillow_heif.from_pillow(picture.rotate(180))
    heif.add_from_pillow(picture)
    heif.save(tmp_path / "a.heic", primary_index=1, quality=90)
    for name, marked in (("marked.tif", 1), ("unmarked.tif", 0)):
        with tifffile.TiffWriter(tmp_path / name) as tiff:
            tiff.write(preview, subfiletype=marked)
            tiff.write(PICTURE)
            tiff.write(PICTURE[::-1] if marked else preview, subfiletype=marked)
    for path in tmp_path.iterdir():
        (frame,) = read(path)
        assert_close(frame.rgb)
        assert not kinds.is_animated(path)


@pytest.mark.parametrize("picture", [FACE, FACE[..., 0]], ids=["colour", "gray"])
@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [
        *(("a.png", "u2", white) for white in (255, 1023, 4095, 16383, 65535)),
        *(("a.tif", "u2", white) for white in (4095, 65535)),
        *(("a.tif", "i4", white) for white in (255, 65535, 2**31 - 1)),
        *(("a.tif", "f4", white) for white in (1, 255, 65535)),
        ("a.tif", "i2", 32767),
        ("a.tif", "u4", 2**32 - 1),
        ("a.tif", "f8", 1),
        ("a.tif", ">u2", 4095),
    ],
)
def test_any_depth_gives_the_8_bit_picture(tmp_path, picture, name, dtype, white):
    path = save(tmp_path / name, (picture / 255 * white).astype(dtype))
    assert_close(read(path)[0].rgb, as_rgb(picture), within=1)


@pytest.mark.parametrize(
    "options", [{"compression": "zlib"}, {"bigtiff": True}, {"tile": (32, 32)}, {"planarconfig": 2}]
)
def test_the_layout_of_a_deep_tiff_does_not_matter(tmp_path, options):
    pixels = np.moveaxis(FACE, 2, 0) if "planarconfig" in options else FACE
    path = save(tmp_path / "a.tif", pixels * np.uint16(256), **options)
    assert_close(read(path)[0].rgb, FACE, within=1)


def test_a_deep_tiff_is_turned_upright_and_made_positive(tmp_path):
    negative = np.rot90(255 - FACE[..., 0]) * np.uint16(257)
    turned = [(ExifTags.Base.Orientation, "H", 1, 6)]
    path = save(tmp_path / "a.tif", negative, photometric="miniswhite", extratags=turned)
    assert_close(read(path)[0].rgb, as_rgb(FACE[..., 0]), within=1)


def test_a_dark_picture_stays_dark_where_the_file_shows_its_range(tmp_path):
    dark = FACE[..., 0] // 20
    in_12_bits, in_16_bits = dark * np.uint16(16) + FACE[..., 0] % 2, dark * np.uint16(257) + 1
    save(tmp_path / "scaled.png", dark * np.uint16(257))
    save(tmp_path / "float.tif", dark / np.float32(255))
    save(tmp_path / "stated.tif", in_12_bits, extratags=[(281, "H", 1, 4095)])
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    save(tmp_path / "edited.tif", as_rgb(in_16_bits), iccprofile=srgb)
    (tmp_path / "a.pgm").write_bytes(b"P5 96 96 4095\n" + in_12_bits.astype(">u2").tobytes())
    png = save(tmp_path / "stated.png", in_12_bits << 4).read_bytes()
    chunk = b"\0\0\0\1sBIT\x0c" + struct.pack(">I", zlib.crc32(b"sBIT\x0c"))
    (tmp_path / "stated.png").write_bytes(png[:33] + chunk + png[33:])
    for path in tmp_path.iterdir():
        assert_close(read(path)[0].rgb, as_rgb(dark), within=0.5)


def test_a_tiff_with_packed_12_bit_samples_has_their_range(tmp_path):
    dark = FACE[..., 0] // 20
    bits = np.unpackbits((dark * np.uint16(16)).astype(">u2").view("u1")).reshape(-1, 16)[:, 4:]
    path = save(tmp_path / "a.tif", np.zeros_like(dark, "u2"))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(12)
        tiff.filehandle.seek(tiff.pages[0].dataoffsets[0])
        tiff.filehandle.write(np.packbits(bits).tobytes())
    assert_close(read(path)[0].rgb, as_rgb(dark), within=0.5)


def test_the_pages_of_a_deep_tiff_share_one_range(tmp_path):
    pages = [FACE[..., 0] // 8, FACE[..., 0]]
    frames = read(save(tmp_path / "a.tif", (np.array(pages) * 16.06).astype("u2")))
    for frame, page in zip(frames, pages, strict=True):
        assert_close(frame.rgb, as_rgb(page), within=1)


@pytest.mark.parametrize(("name", "mode"), [("a.jpg", "CMYK"), ("a.tif", "CMYK"), ("a.tif", "LAB")])
def test_printers_colours_become_rgb(tmp_path, name, mode):
    Image.fromarray(FACE).convert(mode).save(
        tmp_path / name, quality=95 if name == "a.jpg" else None
    )
    assert_close(read(tmp_path / name)[0].rgb, FACE, within=3)


def test_a_colour_profile_is_applied_unless_it_is_broken(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = (
        srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    )
    for stored, profile in [(FACE[..., ::-1], red_for_blue), (FACE, srgb), (FACE, srgb[:200])]:
        Image.fromarray(stored).save(tmp_path / "a.png", icc_profile=profile)
        assert_close(read(tmp_path / "a.png")[0].rgb, FACE, within=0.5)


def test_a_kind_that_is_not_read_is_named(tmp_path):
    (path := tmp_path / "IMG_1.CR3").write_bytes(b"raw")
    assert kinds.is_unsupported_media(path)
    assert not kinds.is_unsupported_media(tmp_path / "a.heic")
    with pytest.raises(MediaError, match=r"\.CR3 files are not read"):
        read(path)
