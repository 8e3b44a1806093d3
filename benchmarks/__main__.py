"""Runs every benchmark, each in a process of its own. docs/speed.md has the current figures.

python -m benchmarks path/to/labels.csv [--peer-python peer/bin/python]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.commands import measure


def run(name: str, *arguments: str | Path) -> None:
    print(f"\n== {name}", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


def main(table: Path, peer_python: Path | None = None) -> None:
    """`table` lists real videos. benchmarks/predict.py says how to install the peer."""
    for name in "lbp", "ingest", "training":
        run(name)
    run("align", table)
    for clips in "1000", "7442":
        run("pipeline", "--clips", clips)
    with TemporaryDirectory() as work:
        measure(["fer", "init", work], work)
        measure(["fer", "remove", "demo"], work)
        measure(["fer", "add", "real", table.absolute(), "--models", "hybrid,hybrid_fast"], work)
        print(
            "\n== raw clips to report: {:.0f} s, {:,.0f} MB".format(
                *measure(["dvc", "repro"], work)
            )
        )
        peer = ["--peer-python", peer_python] if peer_python else []
        for model in "hybrid_fast", "hybrid":
            run("predict", Path(work, "models/real", model), table.parent, *peer)


if __name__ == "__main__":
    typer.run(main)
