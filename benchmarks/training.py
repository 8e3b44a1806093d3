"""Times the multi-rate network at the paper's size, beside the literal Conv3d one in float32.

python -m benchmarks.training

A training step is augmentation, LBP, forward, backward and Adam. Each network warms up first.
"""

import time
import timeit
from collections.abc import Callable

import numpy as np
import torch
import typer
from ruamel.yaml import YAML

from benchmarks.literal_multirate import literal_copy
from fer.models import storage
from fer.models.base import Task
from fer.models.multirate import Multirate, MultirateSettings
from fer.runtime import layout
from fer.runtime.device import device_name, has_fast_bfloat16, pick_device
from fer.training.loop import make_optimiser
from fer.workspace.presets import apply_preset


def paper_network() -> Multirate:
    document = YAML().load(layout.PARAMS)
    apply_preset(document, "paper")
    size_px = document["features"]["size_px"]
    task = Task(classes=list("abcdefg"), levels=[], shape="onset", lbp_px=size_px)
    return Multirate(MultirateSettings.parse(document["model"]), task)


def training_step(
    model: Multirate, optimiser: torch.optim.Optimizer, pictures: torch.Tensor, mixed: bool
) -> Callable[[], float]:
    variants = torch.tensor([[1, 2.5, 0]] * len(pictures))
    emotion = torch.randint(7, (len(pictures),), device=model.device)

    def step() -> float:
        inputs = model.render({"pictures": pictures.to(model.device)}, variants)
        with torch.autocast(model.device.type, torch.bfloat16, enabled=mixed):
            loss = model.loss(inputs, emotion, emotion)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return loss.item()  # waits for a GPU

    return step


def main(steps: int = 2) -> None:
    device = pick_device()
    ours = paper_network()
    literal = literal_copy(ours).to(device)
    storage.place(ours, device)
    batch = ours.settings.batch_size
    pictures = torch.randint(256, (batch, 15, 1, 160, 160), dtype=torch.uint8)
    contenders = {
        "literal Conv3d": (literal, torch.optim.Adam(literal.parameters(), 1e-4), False),
        "ours": (ours, make_optimiser(ours, 1e-4), has_fast_bfloat16(device)),
    }
    print(f"training, batch {batch}, {device_name(device)}")
    rates = []
    for name, (model, optimiser, mixed) in contenders.items():
        step = training_step(model, optimiser, pictures, mixed)
        step()
        start = time.perf_counter()
        for _ in range(steps):
            step()
        rates.append(steps * batch / (time.perf_counter() - start))
        print(f"{name:15} {rates[-1]:7.2f} clips/s {rates[-1] / rates[0]:5.1f}x", flush=True)

    print("one clip, from its decoded crops to probabilities")
    clip = [{"pictures": pictures[0].numpy()}]
    for name, (model, _, _) in contenders.items():
        model.eval()
        seconds = timeit.repeat(lambda m=model: m.infer(clip)["emotion"].cpu(), number=1, repeat=7)
        print(f"{name:15} {1000 * np.median(seconds):7.0f} ms")


if __name__ == "__main__":
    typer.run(main)
