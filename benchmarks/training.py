"""Times training at the papers' sizes, from shards to weights, beside a plain float32 loop.

python -m benchmarks.training [--batches 200]    # for a GPU; it needs neither DVC nor MLflow

Both loops decode, augment and learn from the same drawn clips, after one pass to warm up. The plain
one augments on the CPU, and has the multi-rate network in literal Conv3d layers.
"""

import copy
import io
import time
import timeit
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
import typer
from torch.utils.data import DataLoader, Dataset

from benchmarks.literal_multirate import literal_copy
from fer.faces.track import Track
from fer.features.inputs import Frames
from fer.features.transforms import apply_variants
from fer.models import storage
from fer.models.base import Batch, Model, device_of
from fer.models.multirate import Multirate
from fer.recipes.augment import Variant
from fer.runtime.device import device_name, pick_device
from fer.runtime.parallel import worker_count
from fer.training.data import RunData
from fer.training.loader import Loader
from fer.training.loop import Trainer
from fer.workspace import project
from fer.workspace.editing import apply_preset, derive_keys, edited_params, put
from fer.workspace.params import Params
from fer.workspace.runs import training_of
from fer.workspace.tools import PREPROCESSING


class PlainExamples(Dataset):
    def __init__(self, input: Frames, data: RunData, table: pd.DataFrame) -> None:
        self.input, self.data, self.table = input, data, table

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> tuple[Batch, dict[str, int]]:
        example = self.table.iloc[row]
        loaded = self.input.load(self.data.track(example), np.random.default_rng(row))
        variant = torch.tensor([[float(example[name]) for name in Variant._fields]])
        pictures = apply_variants(torch.tensor(loaded["frames"][None]), variant, self.input.cut_px)
        targets = {name: example[name] for name in ("emotion", "level")}
        return {"frames": self.input.normalise(pictures)[0]}, targets


def plain_epoch(model: Model, loader: DataLoader, optimiser: torch.optim.Optimizer) -> None:
    device = device_of(model)
    for batch in loader:
        loss = model.loss(*({name: x.to(device) for name, x in part.items()} for part in batch))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    loss.item()  # waits for a GPU


def second_run_s(work: Callable[[], object]) -> float:
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(params: Params, name: str, batches: int) -> None:
    device, training = pick_device(), training_of(params, f"demo-{name}")
    data, ours = training.data, storage.build(training.card)
    plain = literal_copy(ours) if isinstance(ours, Multirate) else copy.deepcopy(ours)
    plain.to(device)
    for weight in plain.parameters():
        weight.data = weight.data.contiguous()
    size = ours.settings.batch_size
    examples = data.training_examples("1").sample(batches * size, replace=True, random_state=0)
    source = Loader(ours.to(device), data, examples)
    options = (
        {} if device.type == "cpu" else {"num_workers": worker_count(), "persistent_workers": True}
    )
    loader = DataLoader(PlainExamples(ours.input, data, source.table), size, True, **options)

    plain_s = second_run_s(
        partial(plain_epoch, plain, loader, torch.optim.Adam(plain.parameters()))
    )
    ours_s = second_run_s(partial(Trainer(ours, source).train_epoch, 0))
    rates = f"{len(source) / ours_s:7.2f} samples/s, against {len(source) / plain_s:7.2f}"
    print(f"{name:10} training   {rates}: {plain_s / ours_s:.1f}x")

    track = data.track(examples.iloc[0])
    ours_ms, plain_ms = (
        1000 * median(timeit.repeat(partial(answer, model.eval(), track), number=1, repeat=9))
        for model in (ours, plain)
    )
    times = f"{ours_ms:7.0f} ms from crops, against {plain_ms:4.0f}"
    print(f"{name:10} one sample {times}: {plain_ms / ours_ms:.1f}x", flush=True)


@torch.inference_mode()
def answer(model: Model, track: Track) -> torch.Tensor:
    inputs = {
        n: torch.tensor(x, device=device_of(model)) for n, x in model.input.batch([track]).items()
    }
    return model.predict(inputs)["emotion"].cpu()


def preprocess_demo() -> Params:
    with edited_params() as document:
        apply_preset(document, "paper")
        put(
            document,
            "runs",
            "demo-dfscn",
            {"dataset": "demo", "model": "dfscn", "start_from": "sfcn"},
        )
        params = derive_keys(document)
    import_module("stages.check").main(params)
    for stage in "generate", *PREPROCESSING:
        import_module(f"stages.{stage}").main(params, "demo")
    return params


def main(batches: int = 1) -> None:
    with TemporaryDirectory() as work, chdir(work):
        project.create(Path())
        with redirect_stdout(io.StringIO()):
            params = preprocess_demo()
        print(device_name(pick_device()))
        compare(params, "multirate", batches)
        for name in "dfscn", "mlcnn":
            compare(params, name, 4 * batches)  # their batches are far quicker


if __name__ == "__main__":
    typer.run(main)
