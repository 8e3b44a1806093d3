"""The one training loop."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from timm.optim import create_optimizer_v2
from timm.scheduler import create_scheduler_v2
from timm.utils import ModelEmaV3
from torch import nn

from fer.models.base import Model, Schedule, device_of
from fer.runtime.device import has_fast_bfloat16, seed_torch
from fer.runtime.errors import FerError
from fer.training.checkpoint import Checkpoint
from fer.training.loader import Loader, Seed

type History = list[dict[str, float]]

_FUSED = ("adam", "adamw")


class Trainer:
    def __init__(self, model: Model, training: Loader) -> None:
        assert isinstance(model.settings, Schedule)
        self.model, self.training, self.settings = model, training, (settings := model.settings)
        fused: dict[str, Any] = {"fused": True} if settings.optimiser in _FUSED else {}
        self.optimiser = create_optimizer_v2(
            _layered(model),
            settings.optimiser,
            settings.learning_rate,
            settings.weight_decay,
            layer_decay=settings.layer_decay,
            **fused,
        )
        decay = settings.average_decay
        self._average = ModelEmaV3(model, decay, use_warmup=True) if decay else None
        self._steps = training.batch_count(settings.batch_size)
        self._scheduler, _ = create_scheduler_v2(
            self.optimiser,
            settings.schedule,
            settings.epochs,
            (settings.decay_every or settings.epochs) if settings.schedule == "step" else None,
            warmup_lr=0.0,
            warmup_epochs=settings.warmup_epochs,
            step_on_epochs=False,
            updates_per_epoch=self._steps,
        )

    def fit(
        self,
        validation: Loader,
        seed: Seed,
        checkpoint: Path,
        description: str,
        report: Callable[[History], None],
    ) -> History:
        """Leaves the model with the weights of the epoch that was best on the validation side."""
        scored = validation.model = self._average.module if self._average else self.model
        state = Checkpoint(
            checkpoint, nn.ModuleList(dict.fromkeys([self.model, scored])), self.optimiser
        )
        state.restore()
        for epoch in range(len(state.history), self.settings.epochs):
            scores = {"training_loss": self.train_epoch(epoch, seed)} | _validate(validation)
            if not all(map(math.isfinite, scores.values())):
                raise FerError(
                    f"{description}: the loss is not a number in epoch {epoch + 1}; "
                    "lower the model's learning_rate"
                )
            state.history.append(scores)
            if best_epoch(state.history, self.settings.best_by) == epoch:
                state.best = {n: t.to("cpu", copy=True) for n, t in scored.state_dict().items()}
            report(state.history)
            state.save()
        self.model.load_state_dict(state.best)
        validation.model = self.model.eval()
        self.model.calibrate(validation)
        return state.history

    def train_epoch(self, epoch: int, seed: Seed = ()) -> float:
        """The mean loss. Seeded by epoch, so a resumed run draws what an unbroken one would."""
        seed_torch(*(seed := (*seed, epoch + 1)))
        device = device_of(self.model.train())
        in_bfloat16 = has_fast_bfloat16(device)
        total = torch.zeros((), device=device)
        batches = self.training.epoch(self.settings.batch_size, seed)
        for step, (inputs, targets) in enumerate(batches, epoch * self._steps):
            self._scheduler.step_update(step)
            with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
                loss = self.model.loss(inputs, targets)
            loss.backward()
            if self.settings.clip_norm:
                nn.utils.clip_grad_norm_(self.model.parameters(), self.settings.clip_norm)
            self.optimiser.step()
            if self._average:
                self._average.update(self.model, step)
            self.optimiser.zero_grad()
            total += loss.detach() * len(targets["emotion"])
        return total.item() / len(self.training)


def _layered(model: Model) -> nn.Module:
    """A timm network knows its layers, so it stands in for a model that has no other weights."""
    count = len(list(model.parameters()))
    networks = (m for m in model.modules() if hasattr(m, "group_matcher"))
    return next((m for m in networks if len(list(m.parameters())) == count), model)


def best_epoch(history: History, by: str) -> int:
    """Counted from 0. The loss decides between equal UARs."""
    ranks = [
        (epoch["validation_uar"] * (by == "uar"), -epoch["validation_loss"]) for epoch in history
    ]
    return ranks.index(max(ranks))


def _validate(validation: Loader) -> dict[str, float]:
    probabilities, actual = validation.predictions()["emotion"], validation.table["emotion"]
    right = actual == probabilities.argmax(1)
    of_actual = probabilities[np.arange(len(actual)), actual]
    return {
        "validation_loss": float(-np.log(of_actual.clip(1e-9)).mean()),
        "validation_uar": float(right.groupby(actual).mean().mean()),
    }
