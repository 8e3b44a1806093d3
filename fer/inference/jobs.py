"""Sharing sources out among processes."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import cv2

from fer.faces.clip import TrackedFrame
from fer.features.inputs import Arrays
from fer.inference import columns
from fer.inference.analyser import Analyser
from fer.inference.samples import Options
from fer.inference.sources import Pixels, Source
from fer.inference.tables import table_writer
from fer.media.decoder import start_decoder
from fer.runtime.errors import FerError
from fer.runtime.parallel import worker_count
from fer.runtime.progress import counter

# Rough costs. They decide only how the work is divided.
_STILL_S = 0.02
_VIDEO_S = 0.2
_VIDEO_S_PER_BYTE = 1e-6
_JOB_S = 0.5
_WORKER_START_S = 3.0

_LOADING = Lock()  # building a model uses the plugins and random numbers of the whole process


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

    def run(self, analyser: Analyser) -> None:
        with ExitStack() as stack:
            add = stack.enter_context(table_writer(self.predictions, analyser.schema))
            count = stack.enter_context(counter("frames", self.counts_frames))
            add_landmarks = self.landmarks and stack.enter_context(
                table_writer(self.landmarks, columns.LANDMARKS)
            )

            def on_frame(source: Source, frame: TrackedFrame) -> None:
                count()
                if add_landmarks:
                    for row in columns.landmark_rows(source.name, frame):
                        add_landmarks(row)

            for one in self.sources:
                for row in analyser.rows(one, self.options, self.baseline, partial(on_frame, one)):
                    add(row)


class ModelFolder:
    """A model that is loaded where it is first needed, in this process or in a worker."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._loaded: Analyser | None = None

    @property
    def analyser(self) -> Analyser:
        if not self._loaded:
            start_decoder()
            with _LOADING:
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
        job.run(analyser)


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
