"""Input past the real limits, read in a process that has little memory to spare."""

import io
import os
import subprocess
import sys
import zipfile

import av
import openpyxl
import pytest
from PIL import Image

from fer.datasets import limits
from fer.media.frame import MAX_FRAMES
from tests.conftest import REPOSITORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
import openpyxl
from fer.datasets.formats.fer2013 import read_faces
from fer.datasets.sheets import read_rows
from fer.media.clips import Clip, read_frames

cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 200 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
readers = {
    "labels": lambda path: read_rows(path, {"path": [], "label": []}),
    "fer2013": read_faces,
    "clip": lambda path: read_frames(Clip(path)),
}
for path in map(Path, sys.argv[1:]):
    try:
        next(readers[path.stem](path))
        print("accepted")
    except Exception as error:
        print(type(error).__name__, error)
"""
LABELS, FACES = b"path,label\n", b"emotion,pixels,Usage\n"
ROWS = limits.MAX_ROWS + 1


def text(header, piece=b"", times=0, size=None):
    def write(path):
        path.write_bytes(header + piece * times)
        if size:
            os.truncate(path, size)

    return write


def workbook(piece, times, start=b"", end=b""):
    def write(path):
        book = openpyxl.Workbook()
        book.active.append(["path", "label"])
        book.save(saved := io.BytesIO())
        rows = start + piece * times + end + b"</sheetData>"
        with (
            zipfile.ZipFile(saved) as small,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as large,
        ):
            for name in small.namelist():
                large.writestr(name, small.read(name).replace(b"</sheetData>", rows))

    return write


def video(side, frames):
    def write(path):
        Image.new("1", (side, side)).save(png := io.BytesIO(), "PNG")
        with av.open(str(path), "w") as container:
            stream = container.add_stream("png", 25, width=side, height=side, pix_fmt="monob")
            packet = av.Packet(png.getvalue())
            packet.stream, packet.pts, packet.dts = stream, 0, 0
            container.mux(packet)
        avi = bytearray(path.read_bytes())
        length = avi.index(b"strh") + 40
        avi[length : length + 4] = frames.to_bytes(4, "little")
        path.write_bytes(avi)

    return write


CELL = b'<row><c t="inlineStr"><is><t>', b"</t></is></c></row>"
CASES = {
    "picture": ("clip.pgm", text(b"P5 9000 9000 255\n", size=81_000_017), "80,000,000 pixels"),
    "video frame": ("clip.avi", video(9000, 1), "80,000,000 pixels"),
    "video length": ("clip.avi", video(8, MAX_FRAMES + 1), "1,000,000 frames"),
    "CSV size": ("labels.csv", text(LABELS, size=limits.MAX_TABLE_BYTES + 1), "200 MB"),
    "CSV rows": ("labels.csv", text(LABELS, b"a,b\r", ROWS), "1,100,000 rows"),
    "CSV cells": ("labels.csv", text(LABELS, b"," * 100 + b"\n", 200_001), "20,000,000 cells"),
    "CSV cell": ("labels.csv", text(LABELS, size=50_000_000), "100 kB"),
    "CSV wide header": ("labels.csv", text(LABELS.strip(), b",ab", 5_000_000), "100 kB"),
    "CSV row of many lines": ("labels.csv", text(LABELS, b'ab,ab,"\n",', 50_000), "100 kB"),
    "XLSX size": ("labels.xlsx", workbook(b" ", limits.MAX_TABLE_BYTES), "200 MB"),
    "XLSX rows": ("labels.xlsx", workbook(b"<row><c><v>1</v></c></row>", ROWS), "1,100,000 rows"),
    "XLSX cell": ("labels.xlsx", workbook(b"a", 200_000, *CELL), "100 kB"),
    "XLSX wide row": ("labels.xlsx", workbook(b"<c/>", 3_000_000, b"<row>", b"</row>"), "100 kB"),
    "FER2013 size": ("fer2013.csv", text(FACES, size=limits.MAX_PIXEL_TABLE_BYTES + 1), "1,000 MB"),
    "FER2013 rows": ("fer2013.csv", text(FACES, b"\n", ROWS), "1,100,000 rows"),
    "FER2013 cell": ("fer2013.csv", text(FACES, size=500_000_000), "100 kB"),
    "FER2013 wide row": ("fer2013.csv", text(FACES, b"12,", 5_000_000), "100 kB"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    paths = []
    for name, write, _ in CASES.values():
        paths.append(tmp_path_factory.mktemp("large") / name)
        write(paths[-1])
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *paths]
    lines = subprocess.check_output(command, cwd=REPOSITORY, text=True).splitlines()
    for path in paths:
        path.unlink()
    return dict(zip(CASES, lines, strict=True))


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_by_name_in_little_memory(outcomes, case):
    name, _, limit = CASES[case]
    assert outcomes[case].startswith(("FerError", "MediaError"))
    assert name in outcomes[case]
    assert f"past the limit of {limit}" in outcomes[case]
