"""Times `fer preprocess`, 10 added files, and every stage through `dvc repro`, on many files.

python -m benchmarks.pipeline --files 1000 [--table path/to/labels.csv]

The table's files are repeated under other subjects. Without a table, they are the demo's clips.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import typer

from benchmarks.commands import measure, new_workspace
from benchmarks.inputs import repeated
from fer.demo.generate import generate
from fer.demo.settings import DemoSettings
from fer.workspace.tools import PREPROCESSING


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def main(
    files: int = 1000,
    table: Path | None = None,
    model: str = "hybrid_fast",
    preset: str = "quick",
    by_stage: bool = True,
) -> None:
    """`--no-by-stage` preprocesses in one command, and compares that with adding 10 files."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ["DVC_SITE_CACHE_DIR"] = str(root / "dvc")
        if not table:
            generate(DemoSettings(people=20, seed=1), root / "drawn")
            table = root / "drawn/labels.csv"
        many, work = repeated(table, root / "raw", files), new_workspace(root / "work")
        measure(["fer", "preset", preset], work)

        def timed(name: str, *command: str | Path) -> float:
            seconds, peak_mb = measure(command, work)
            print(f"{name:16} {seconds:6.1f} s {peak_mb:6,.0f} MB", flush=True)
            return seconds

        timed("fer add", "fer", "add", "many", many, "--models", model)
        if by_stage:
            for stage in "check", *PREPROCESSING, "fingerprint", "train", "evaluate", "report":
                timed(stage, "dvc", "repro", stage)
            timed("nothing to do", "dvc", "repro")
        else:
            first_s = timed("fer preprocess", "fer", "preprocess")

        frames = pd.read_parquet(work / "data/align/many/clips.parquet")["frames"].sum()
        outputs = megabytes(work / "data")
        print(f"{frames:,} frames; {outputs:,.0f} MB, {1000 * outputs / frames:.1f} KB a frame")
        print(f"with .cache and DVC's cache: {megabytes(work):,.0f} MB")
        if not by_stage:
            repeated(table, root / "raw", files + 10)
            print(f"{timed('10 more files', 'fer', 'preprocess') / first_s:.1%} of the first time")


if __name__ == "__main__":
    typer.run(main)
