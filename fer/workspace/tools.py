"""Running git and DVC."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from fer.runtime.errors import FerError
from fer.workspace.params import Params

PREPROCESSING = ("ingest", "align", "frontal", "features", "labels", "split", "augment")


def git(*arguments: str, cwd: Path | None = None) -> str:
    done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise FerError(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout


def tracked_note(paths: list[Path], root: Path) -> list[str]:
    """.gitignore does nothing about raw data that git has already."""
    listing = ["git", "--literal-pathspecs", "ls-files", "--error-unmatch", "--"]
    return [
        f"  git tracks {path}: `git rm -r --cached {shlex.quote(str(path))}` stops that, though "
        "earlier commits keep it"
        for path in paths
        if not subprocess.run(
            [*listing, path], cwd=root, capture_output=True, check=False
        ).returncode
    ]


def dvc(*arguments: str) -> None:
    """Stages call `python`, which must be this one even if its environment is not activated."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, "-m", "dvc", *arguments]
    if subprocess.run(command, env=os.environ | {"PATH": path}, check=False).returncode:
        raise FerError(f"dvc {arguments[0]} failed, for the reason above")


def is_up_to_date(stage: str) -> bool:
    command = [sys.executable, "-m", "dvc", "status", "--json", "--with-deps", stage]
    done = subprocess.run(command, capture_output=True, check=False)
    return not done.returncode and json.loads(done.stdout) == {"check": ["always changed"]}


def preprocess(stage: str | None, dataset: str | None) -> None:
    params = Params.load()
    if stage not in (None, *PREPROCESSING):
        raise FerError(f"{stage!r} is not one of {', '.join(PREPROCESSING)}")
    if dataset:
        params.dataset(dataset)
    if not params.datasets:
        raise FerError("there is nothing to preprocess: `fer add` registers datasets and runs")
    stages = [stage] if stage else PREPROCESSING
    dvc("repro", *(f"{name}@{dataset}" if dataset else name for name in stages))
