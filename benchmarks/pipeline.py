"""Times every stage through `dvc repro` on many clips, then with 10 more, then with nothing to do.

python -m benchmarks.pipeline --clips 1000

The clips are the demo's, repeated under other subjects with other hashes, so none is cached.
"""

import os
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import typer

from benchmarks.commands import measure
from fer.demo.generate import generate
from fer.demo.settings import DemoSettings
from fer.workspace.tools import PER_DATASET, PER_RECIPE

CLIPS_PER_SUBJECT = 80


def write_clips(drawn: Path, folder: Path, count: int) -> None:
    table = pd.read_csv(drawn / "labels.csv").query("not path.str.contains('bad_')")
    rows = table.iloc[[number % len(table) for number in range(count)]].reset_index(drop=True)
    folder.mkdir(exist_ok=True)
    for number, source in rows["path"].items():
        if not (copy := folder / f"{number}.mp4").exists():
            padding = struct.pack(">I4sI", 12, b"free", number)  # a box that players skip
            copy.write_bytes((drawn / source).read_bytes() + padding)
    subjects = rows.index // min(CLIPS_PER_SUBJECT, count // 8)
    rows.assign(path=rows.index.astype(str) + ".mp4", subject=subjects).to_csv(
        folder / "labels.csv", index=False
    )


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def main(clips: int = 1000, model: str = "hybrid_fast") -> None:
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        work, raw = root / "work", root / "raw"
        generate(DemoSettings(people=20, seed=1), root / "drawn")
        write_clips(root / "drawn", raw, clips)
        os.environ["DVC_SITE_CACHE_DIR"] = str(root / "dvc")
        measure(["fer", "init", work], root)

        def timed(name: str, *command: str | Path) -> float:
            seconds, peak_mb = measure(command, work)
            print(f"{name:22} {seconds:6.1f} s {peak_mb:6,.0f} MB", flush=True)
            return seconds

        print(f"{clips:,} clips, {model}")
        measure(["fer", "remove", "demo"], work)
        timed("fer add", "fer", "add", "many", raw / "labels.csv", "--models", model)
        first = sum(timed(s, "dvc", "repro", s) for s in ("check", *PER_DATASET, *PER_RECIPE))
        for stage in "train", "evaluate", "report":
            timed(stage, "dvc", "repro", stage)
        timed("nothing to do", "dvc", "repro")

        frames = pd.read_parquet(work / "data/align/many/clips.parquet")["frames"].sum()
        outputs = megabytes(work / "data")
        print(f"{frames:,} frames; {outputs:,.0f} MB, {1000 * outputs / frames:.1f} KB a frame")
        print(f"with .cache and DVC's cache: {megabytes(work):,.0f} MB")
        write_clips(root / "drawn", raw, clips + 10)
        print(
            f"{timed('10 more clips', 'fer', 'preprocess') / first:.0%} of the first preprocessing"
        )


if __name__ == "__main__":
    typer.run(main)
