"""Running jobs on a model, in this process or in several."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import cv2

from fer.inference.jobs import cost_s
from fer.inference.network import Network, load_network
from fer.inference.sources import File, Source
from fer.media.decoder import start_decoder
from fer.models.card import CARD, Card
from fer.runtime.errors import FerError
from fer.runtime.parallel import run_jobs, worker_count
from fer.runtime.progress import progress

_WORKER_START_S = 3.0

_LOADING = Lock()  # building a model uses the plugins and random numbers of the whole process
_POOL = Lock()  # a process has one, which a call resizes, and ends if it fails


class StoredModel:
    """A model that is loaded where it is first needed, in this process or in a worker."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._loaded: Network | None = None

    @property
    def network(self) -> Network:
        if not self._loaded:
            start_decoder()
            with _LOADING:
                self._loaded = self._loaded or load_network(self.path)
        return self._loaded

    @property
    def card(self) -> Card:
        is_at_hand = not self._loaded and (self.path / CARD).is_file()
        return Card.read(self.path) if is_at_hand else self.network.card

    def run[Result](
        self, jobs: Sequence[Callable[[Network], Result]], workers: int, description: str
    ) -> list[Result]:
        """Without a `description`, there is no progress bar."""
        if workers > 1 and len(jobs) > 1:
            with _POOL:
                worker = _Worker(self.path, self.card.model_dump_json())
                return list(run_jobs(worker, jobs, description, workers))
        network = self.network
        shown = progress(jobs, description) if description and len(jobs) > 1 else jobs
        return [job(network) for job in shown]


@dataclass(frozen=True)
class _Worker:
    path: Path
    card: str  # of the model that the caller means

    def __call__[Result](self, job: Callable[[Network], Result]) -> Result:
        cv2.setNumThreads(1)  # the other cores have files of their own
        network = _kept_network(self)
        if self.card != network.card.model_dump_json():
            raise FerError(f"{self.path} has changed since it was loaded; load it again")
        return job(network)


@lru_cache(maxsize=1)
def _kept_network(worker: _Worker) -> Network:
    return StoredModel(worker.path).network


def worthwhile_workers(sources: Sequence[Source]) -> int:
    if not all(isinstance(source, File) for source in sources):
        return 1  # each job would be sent its own copy
    if os.environ.get("FER_SCHEDULER"):
        return 1  # a cluster's workers could not reach this machine's scratch folder
    repaid = math.floor(sum(map(cost_s, sources)) / _WORKER_START_S)
    return max(1, min(worker_count(), len(sources), repaid))
