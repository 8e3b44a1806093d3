"""Running git and DVC."""

import os
import subprocess
import sys
from pathlib import Path

from fer.runtime.errors import FerError
from fer.workspace.params import Params

PER_DATASET = ("ingest", "align", "frontal", "features")
PER_RECIPE = ("labels", "split", "augment")


def git(*arguments: str, cwd: Path | None = None) -> str:
    done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise FerError(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout


def dvc(*arguments: str) -> None:
    """Stages call `python`, which must be this one even if its environment is not activated."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, "-m", "dvc", *arguments]
    if subprocess.run(command, env=os.environ | {"PATH": path}, check=False).returncode:
        raise FerError(f"dvc {arguments[0]} failed, for the reason above")


def is_up_to_date(stage: str) -> bool:
    command = [sys.executable, "-m", "dvc", "status", "--quiet", stage]
    return not subprocess.run(command, capture_output=True, check=False).returncode


def preprocess(stage: str | None, dataset: str | None) -> None:
    params = Params.load()
    if stage not in (None, *PER_DATASET, *PER_RECIPE):
        raise FerError(f"{stage!r} is not one of {', '.join(PER_DATASET + PER_RECIPE)}")
    if dataset not in (None, *params.datasets):
        raise FerError(f"{dataset!r} is not one of the datasets: {', '.join(params.datasets)}")
    datasets = [name for name in params.datasets if dataset in (None, name)]
    sample_sets = [key for key, used in params.sample_sets.items() if used.dataset in datasets]
    targets = [
        f"{name}@{key}"
        for names, keys in ((PER_DATASET, datasets), (PER_RECIPE, sample_sets))
        for name in names
        for key in keys
        if stage in (None, name)
    ]
    if not targets:
        raise FerError("there is nothing to preprocess: `fer add` registers datasets and runs")
    dvc("repro", *targets)
