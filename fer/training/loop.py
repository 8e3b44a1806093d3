"""The one training loop."""

import math
from pathlib import Path

import numpy as np
import torch

from fer.models.base import Model, Schedule
from fer.runtime.device import has_fast_bfloat16
from fer.runtime.errors import FerError
from fer.runtime.progress import progress
from fer.training.checkpoint import Checkpoint
from fer.training.feed import Feed

type History = list[dict[str, float]]


def seed_all(*key: int) -> np.random.Generator:
    rng = np.random.default_rng(key)
    torch.manual_seed(int(rng.integers(2**63)))
    return rng


def make_optimiser(model: Model, learning_rate: float) -> torch.optim.Optimizer:
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    return torch.optim.Adam(weights, learning_rate, fused=True)


def fit(
    model: Model[Schedule],
    training: Feed,
    validation: Feed,
    seed: tuple[int, ...],
    checkpoint_file: Path,
    description: str,
) -> History:
    """Leaves `model` with the weights of the epoch that was best on the validation side."""
    schedule = model.settings
    optimiser = make_optimiser(model, schedule.learning_rate)
    state = Checkpoint(checkpoint_file, model, optimiser)
    state.restore()
    for epoch in progress(range(len(state.history), schedule.epochs), description):
        drops = epoch // schedule.decay_every if schedule.decay_every else 0
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * 0.1**drops
        # Seeded by epoch, so that a resumed run draws what an unbroken one would.
        loss = train_epoch(model, training, optimiser, seed_all(*seed, epoch + 1))
        scores = {"training_loss": loss} | _validate(validation)
        if not all(map(math.isfinite, scores.values())):
            raise FerError(
                f"{description}: the loss is not a number in epoch {epoch + 1}; "
                "lower the model's learning_rate"
            )
        state.history.append(scores)
        if best_epoch(state.history) == epoch:
            state.best = {name: t.to("cpu", copy=True) for name, t in model.state_dict().items()}
        state.save()
    model.load_weights(state.best)
    return state.history


def train_epoch(
    model: Model[Schedule], feed: Feed, optimiser: torch.optim.Optimizer, rng: np.random.Generator
) -> float:
    """The mean loss."""
    model.train()
    device = model.device
    # Batches of even size, as a last batch of one would break batch norm.
    count = min(math.ceil(len(feed) / model.settings.batch_size), len(feed) // 2)
    total = torch.zeros((), device=device)
    for rows in np.array_split(rng.permutation(len(feed)), count):
        inputs = feed.inputs(rows, rng)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
            loss = model.loss(inputs, *feed.targets(rows))
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        total += loss.detach() * len(rows)
    return total.item() / len(feed)


def best_epoch(history: History) -> int:
    """Counted from 0. The loss decides between equal UARs."""
    ranks = [(epoch["validation_uar"], -epoch["validation_loss"]) for epoch in history]
    return ranks.index(max(ranks))


def _validate(feed: Feed) -> dict[str, float]:
    probabilities, actual = feed.predictions()["emotion"], feed.table["emotion"]
    right = actual == probabilities.argmax(1)
    of_actual = probabilities[np.arange(len(actual)), actual]
    return {
        "validation_loss": float(-np.log(of_actual.clip(1e-9)).mean()),
        "validation_uar": float(right.groupby(actual).mean().mean()),
    }
