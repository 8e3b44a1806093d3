"""Sharing sources out among processes. Only a process that runs the model imports torch."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from fer.inference.options import Options
from fer.inference.sources import Pixels, Source
from fer.runtime.errors import FerError
from fer.runtime.parallel import worker_count

if TYPE_CHECKING:
    from fer.inference.analyser import Analyser

type Arrays = dict[str, np.ndarray]

# Rough costs. They decide only how the work is divided.
_STILL_S = 0.02
_VIDEO_S = 0.2
_VIDEO_S_PER_BYTE = 1e-6
_JOB_S = 0.5
_WORKER_START_S = 3.0


@dataclass(frozen=True)
class Job:
    sources: list[Source]
    options: Options
    baseline: Arrays | None
    predictions: Path
    landmarks: Path | None
    counts_frames: bool

    def __str__(self) -> str:
        return " or ".join(source.name for source in self.sources)


class ModelFolder:
    """A model that is loaded where it is first needed, in this process or in a worker."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._loaded: Analyser | None = None

    @property
    def analyser(self) -> Analyser:
        from fer.inference.analyser import Analyser

        self._loaded = self._loaded or Analyser(self.path)
        return self._loaded

    def for_workers(self) -> Worker:
        return Worker(self.path, self._loaded.card.model_dump_json() if self._loaded else None)


@dataclass(frozen=True)
class Worker:
    folder: Path
    card: str | None  # of the model that the caller holds, if it holds one

    def __call__(self, job: Job) -> None:
        cv2.setNumThreads(1)  # the other cores have files of their own
        analyser = _kept_model(self).analyser
        if self.card not in (None, analyser.card.model_dump_json()):
            raise FerError(f"{self.folder} has changed since it was loaded; load it again")
        analyser.run(job)


@lru_cache(maxsize=1)
def _kept_model(worker: Worker) -> ModelFolder:
    return ModelFolder(worker.folder)


def in_groups(sources: Sequence[Source]) -> Iterator[list[Source]]:
    """Neighbours that together are worth a job."""
    group, cost_s = [], 0.0
    for source in sources:
        group.append(source)
        if (cost_s := cost_s + _cost_s(source)) >= _JOB_S:
            yield group
            group, cost_s = [], 0.0
    if group:
        yield group


def worthwhile_workers(sources: Sequence[Source]) -> int:
    if any(isinstance(source, Pixels) for source in sources):
        return 1  # each job would be sent its own copy
    if os.environ.get("FER_SCHEDULER"):
        return 1  # a cluster's workers could not reach this machine's scratch folder
    repaid = math.floor(sum(map(_cost_s, sources)) / _WORKER_START_S)
    return max(1, min(worker_count(), len(sources), repaid))


def _cost_s(source: Source) -> float:
    if isinstance(source, Pixels) or source.is_still:
        return _STILL_S
    size = source.path.stat().st_size if os.access(source.path, os.R_OK) else 0
    return max(_VIDEO_S, size * _VIDEO_S_PER_BYTE)
