"""Time `fer add`'s look at 50,000 stills and their ingest, beside hashing the files and no more.

Run as `python -m benchmarks.ingest`. The files are freshly written, so the disk cache is warm.
"""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from fer.datasets.manifest import ingest
from fer.datasets.recognise import recognise
from fer.runtime.files import file_sha256

STILLS = 50_000
LABELS = ("anger", "fear", "happiness", "sadness", "surprise")


def write_stills(root: Path) -> list[Path]:
    """Class folders of 13 kB JPEG files, each with its own hash, and a table that lists them."""
    noise = np.random.default_rng(0).integers(256, size=(144, 144, 3), dtype=np.uint8)
    Image.fromarray(noise).save(jpeg := io.BytesIO(), "JPEG")
    files, lines = [], ["path,label,subject"]
    for label in LABELS:
        (root / label).mkdir()
        for number in range(STILLS // len(LABELS)):
            files.append(root / label / f"{number}.jpg")
            files[-1].write_bytes(jpeg.getvalue() + f"{label}{number}".encode())
            lines.append(f"{label}/{number}.jpg,{label},{number % 500}")
    (root / "labels.csv").write_text("\n".join(lines))
    return files


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what:24}{time.perf_counter() - wall:6.1f} s {time.process_time() - cpu:6.1f} CPU s")


def main() -> None:
    with TemporaryDirectory() as raw, TemporaryDirectory() as out:
        files = write_stills(Path(raw))
        with timed("hashing alone"):
            hashes = set(map(file_sha256, files))
        for form in ("table", "folders"):
            with timed(f"recognise {form}"):
                source = recognise(Path(raw), form)
            with timed(f"ingest {form}"):
                manifest = ingest(source, Path(out))
            assert set(manifest.clips["sha256"]) == hashes


if __name__ == "__main__":
    main()
