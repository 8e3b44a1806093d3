"""Runs every benchmark, each in a process of its own. docs/speed.md has the current figures.

python -m benchmarks clips/labels.csv stills/labels.csv [--peer-python peer/bin/python]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.commands import measure, new_workspace
from benchmarks.inputs import joined, repeated


def run(name: str, *arguments: str | Path) -> None:
    print(f"\n== {name}", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


def run_predictions(clips: Path, stills: Path, peer_python: Path | None, scratch: Path) -> None:
    work = new_workspace(scratch / "work")
    measure(["fer", "add", "real", clips.absolute(), "--models", "hybrid,hybrid_fast"], work)
    print("\n== raw clips to report: {:.0f} s, {:,.0f} MB".format(*measure(["dvc", "repro"], work)))
    models = work / "models/real/hybrid_fast", work / "models/real/hybrid"
    peer = ["--peer-python", peer_python] if peer_python else []
    run("predict", *models, clips.parent, *peer)
    run("predict", *models, joined(clips, scratch / "1080p.mp4", 600, (1920, 1080)), *peer)
    run("predict", *models, repeated(stills, scratch / "stills", 500).parent, *peer)
    for minutes in 1, 10:
        run("predict", models[0], joined(clips, scratch / f"{minutes}min.mp4", minutes * 60 * 30))


def main(clips: Path, stills: Path, peer_python: Path | None = None) -> None:
    """The tables list real MP4 and JPEG files. benchmarks/predict.py says how to get the peer."""
    for name in "lbp", "ingest", "training":
        run(name)
    run("align", clips)
    with TemporaryDirectory() as scratch:
        run_predictions(clips, stills, peer_python, Path(scratch))
    run("pipeline", "--files", "1000", "--table", clips, "--preset", "paper", "--no-by-stage")
    run("pipeline", "--files", "744")
    run("pipeline", "--files", "7442")
    run("pipeline", "--files", "50000", "--table", stills)


if __name__ == "__main__":
    typer.run(main)
