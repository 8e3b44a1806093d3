"""The training loop's state between epochs, so that a killed run goes on where it was."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open

from fer.models.base import Batch, Model
from fer.models.storage import save_tensors

_MAX_SHARE_OF_TIME = 0.05  # a large network on a fast GPU is saved every few epochs


@dataclass
class Checkpoint:
    file: Path
    model: Model
    optimiser: torch.optim.Optimizer
    history: list[dict[str, float]] = field(default_factory=list)
    best: Batch = field(default_factory=dict)
    _due: float = 0.0

    def restore(self) -> None:
        parts: dict[str, Batch] = {}
        try:
            with safe_open(self.file, "pt") as saved:
                self.history = json.loads(saved.metadata()["history"])
                for key in saved.keys():  # noqa: SIM118  it is no dict
                    part, name = key.split("/", 1)
                    parts.setdefault(part, {})[name] = saved.get_tensor(key)
        except FileNotFoundError, SafetensorError:
            return
        self.model.load_weights(parts.pop("model"))
        self.best = parts.pop("best")
        weights = self.optimiser.param_groups[0]["params"]
        # Fused Adam pairs values by their place in memory, so each takes its weight's layout.
        moments = {
            int(place): {
                name: torch.empty_like(weights[int(place)]).copy_(value) if value.ndim else value
                for name, value in values.items()
            }
            for place, values in parts.items()
        }
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    def save(self) -> None:
        started = time.monotonic()
        if started < self._due:
            return
        parts = {"model": self.model.state_dict(), "best": self.best}
        parts |= self.optimiser.state_dict()["state"]
        tensors = {f"{part}/{n}": t for part, named in parts.items() for n, t in named.items()}
        save_tensors(tensors, self.file, {"history": json.dumps(self.history)})
        self._due = started + (time.monotonic() - started) / _MAX_SHARE_OF_TIME
