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
from fer.features.corpus import Corpus
from fer.models import storage
from fer.models.base import Batch, Model, collate
from fer.models.multirate import Multirate
from fer.recipes.augment import Variant
from fer.runtime.device import device_name, pick_device
from fer.runtime.parallel import worker_count
from fer.training.feed import Feed
from fer.training.loop import make_optimiser, train_epoch
from fer.workspace import project
from fer.workspace.editing import edited_params
from fer.workspace.params import Followup, Params, Run
from fer.workspace.presets import apply_preset
from fer.workspace.runs import training_of
from fer.workspace.tools import PER_DATASET, PER_RECIPE

CPU = torch.device("cpu")
DFSCN = Followup(
    dataset="demo", recipe="sfcn", name="dfscn", model="dfscn", params="dfscn", parent="sfcn"
)


class PlainExamples(Dataset):
    def __init__(self, model: Model, corpus: Corpus, table: pd.DataFrame) -> None:
        self.model, self.corpus, self.table = model, corpus, table

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> tuple[Batch, int, int]:
        example = self.table.iloc[row]
        prepared = self.model.prepare(self.corpus.track(example), np.random.default_rng(row))
        variant = torch.tensor([[float(example[name]) for name in Variant._fields]])
        inputs = self.model.render(collate([prepared], CPU), variant)
        return {name: x[0] for name, x in inputs.items()}, example["emotion"], example["level"]


def plain_epoch(model: Model, loader: DataLoader, optimiser: torch.optim.Optimizer) -> None:
    for inputs, *targets in loader:
        inputs = {name: x.to(model.device) for name, x in inputs.items()}
        loss = model.loss(inputs, *(target.to(model.device) for target in targets))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    loss.item()  # waits for a GPU


def second_run_s(work: Callable[[], object]) -> float:
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(params: Params, run: Run, batches: int) -> None:
    device, training = pick_device(), training_of(params, run)
    corpus, ours = training.corpus, storage.build(training.card)
    plain = literal_copy(ours) if isinstance(ours, Multirate) else copy.deepcopy(ours)
    size = ours.settings.batch_size
    examples = corpus.training_examples("1").sample(batches * size, replace=True, random_state=0)
    feed = Feed(ours, corpus, examples.reset_index(drop=True))
    # Not forked, or they would share each shard's read position.
    loaders = {"num_workers": worker_count(), "multiprocessing_context": "spawn"}
    options = {} if device == CPU else loaders | {"persistent_workers": True}
    data = PlainExamples(copy.deepcopy(ours), corpus, feed.table)
    loader = DataLoader(data, size, True, **options)
    plain.to(device)
    storage.place(ours, device)

    plain_s = second_run_s(
        partial(plain_epoch, plain, loader, torch.optim.Adam(plain.parameters()))
    )
    optimiser = make_optimiser(ours, ours.settings.learning_rate)
    ours_s = second_run_s(partial(train_epoch, ours, feed, optimiser, np.random.default_rng(0)))
    rates = f"{len(feed) / ours_s:7.2f} samples/s, against {len(feed) / plain_s:7.2f}"
    print(f"{run.model:10} training   {rates}: {plain_s / ours_s:.1f}x")

    track = corpus.track(examples.iloc[0])
    ours_ms, plain_ms = (
        1000 * median(timeit.repeat(partial(answer, model.eval(), track), number=1, repeat=9))
        for model in (ours, plain)
    )
    times = f"{ours_ms:7.0f} ms from crops, against {plain_ms:4.0f}"
    print(f"{run.model:10} one sample {times}: {plain_ms / ours_ms:.1f}x", flush=True)


def answer(model: Model, track: Track) -> torch.Tensor:
    return model.infer([model.prepare(track)])["emotion"].cpu()


def preprocess_demo() -> Params:
    with edited_params() as document:
        apply_preset(document, "paper")
    params = Params.load()
    for stage in "generate", *PER_DATASET:
        import_module(f"stages.{stage}").main(params, "demo")
    for used in params.sample_sets.values():
        for stage in PER_RECIPE:
            import_module(f"stages.{stage}").main(params, "demo", used.recipe)
    return params


def main(batches: int = 1) -> None:
    with TemporaryDirectory() as work, chdir(work):
        project.create(Path())
        with redirect_stdout(io.StringIO()):
            params = preprocess_demo()
        print(device_name(pick_device()))
        compare(params, params.runs["demo-multirate"], batches)
        for run in DFSCN, params.runs["demo-mlcnn"]:
            compare(params, run, 4 * batches)  # their batches are far quicker


if __name__ == "__main__":
    typer.run(main)
