"""The training loop's state between epochs, so that a killed run goes on where it was."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError

from fer.models.base import Batch
from fer.models.storage import read_tensors, save_tensors

_MAX_SHARE_OF_TIME = 0.05  # a large network on a fast GPU is saved every few epochs


@dataclass
class Checkpoint:
    file: Path
    model: torch.nn.Module
    optimiser: torch.optim.Optimizer
    history: list[dict[str, float]] = field(default_factory=list)
    best: Batch = field(default_factory=dict)
    _due: float = 0.0

    def restore(self) -> None:
        try:
            tensors, metadata = read_tensors(self.file)
        except FileNotFoundError, SafetensorError:
            return
        self.history, groups, parts = json.loads(metadata["plain"])
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            # Fused Adam pairs values by their place in memory, so each takes its weight's layout.
            if part.isdecimal() and tensor.shape == weights[int(part)].shape:
                tensor = torch.empty_like(weights[int(part)]).copy_(tensor)
            parts[part][name] = tensor
        self.model.load_state_dict(parts.pop("model"))
        self.best = parts.pop("best")
        state = {int(place): values for place, values in parts.items()}
        self.optimiser.load_state_dict({"state": state, "param_groups": groups})

    def save(self) -> None:
        started = time.monotonic()
        if started < self._due:
            return
        saved = self.optimiser.state_dict()
        parts = {"model": self.model.state_dict(), "best": self.best} | saved["state"]
        tensors = {
            f"{part}/{name}": value
            for part, values in parts.items()
            for name, value in values.items()
            if torch.is_tensor(value)
        }
        others = {
            part: {n: v for n, v in values.items() if not torch.is_tensor(v)}
            for part, values in parts.items()
        }
        plain = json.dumps([self.history, saved["param_groups"], others], default=float)
        save_tensors(tensors, self.file, {"plain": plain})
        self._due = started + (time.monotonic() - started) / _MAX_SHARE_OF_TIME
