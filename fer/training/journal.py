"""How far each model of a run has come, in files, as it may train in any process or on any host."""

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from fer.runtime.files import read_json, write_json
from fer.training.run import Fit


@dataclass
class Journal:
    started: float  # Unix time; after a break, as if there had been none
    seconds: list[float] = field(default_factory=list)  # from the start to each epoch's end
    history: dict[str, Any] = field(default_factory=dict)  # as much of history.json as is known

    @property
    def epochs(self) -> list[dict[str, float]]:
        return self.history.get("epochs", [])

    @property
    def is_finished(self) -> bool:
        return "seconds" in self.history

    @property
    def steps(self) -> int:
        """Its epochs so far; a model that has none takes one step."""
        return len(self.epochs) or int(self.is_finished)

    @property
    def worked_s(self) -> float:
        return self.history.get("seconds", max(self.seconds, default=0))

    @classmethod
    def of(cls, history: dict[str, Any]) -> Self:
        """For a finished model whose own journal is gone."""
        seconds = history["seconds"]
        return cls(time.time() - seconds, [seconds] * len(history["epochs"]), history)

    @classmethod
    def read(cls, work: Path, fit: Fit) -> Self | None:
        try:
            return cls(**read_json(_file(work, fit)))
        except FileNotFoundError:
            return None


class Recorder:
    def __init__(self, work: Path, fit: Fit) -> None:
        seconds = earlier.seconds if (earlier := Journal.read(work, fit)) else []
        self._file = _file(work, fit)
        self._journal = Journal(time.time() - max(seconds, default=0), seconds)
        self._write({})

    def epochs(self, so_far: list[dict[str, float]]) -> None:
        self._journal.seconds[len(so_far) - 1 :] = [self._elapsed()]
        self._write({"epochs": so_far})

    def finish(self, facts: dict[str, Any]) -> dict[str, Any]:
        """Returns the whole history."""
        self._write(facts | {"seconds": self._elapsed()})
        return self._journal.history

    def _elapsed(self) -> float:
        return round(time.time() - self._journal.started, 2)

    def _write(self, history: dict[str, Any]) -> None:
        self._journal.history = history
        write_json(self._file, asdict(self._journal))


def _file(work: Path, fit: Fit) -> Path:
    return work / f".journal-{fit.fold}-{fit.seed}.json"
