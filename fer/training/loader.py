"""One side of a fold as a torch Dataset, and its batches on the model's device."""

import hashlib
import math
import multiprocessing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from cachetools import LRUCache
from safetensors import SafetensorError
from safetensors.numpy import load
from safetensors.torch import save
from torch import Tensor
from torch.nn.functional import normalize
from torch.utils.data import DataLoader, Dataset

from fer.faces.track import Track
from fer.features.inputs import Arrays, Frames, MultirateFrames
from fer.features.lbp_cache import read_lbp_frames
from fer.features.transforms import apply_variants
from fer.models.base import UNKNOWN_LEVEL, Batch, Model, Schedule, device_of
from fer.models.registry import code_of
from fer.models.storage import save_tensors
from fer.recipes.augment import Variant
from fer.runtime.cache import cache_folder, digest
from fer.runtime.errors import FerError
from fer.runtime.parallel import worker_count
from fer.runtime.provenance import provenance
from fer.training.augmentation import random_views
from fer.training.data import RunData

type Seed = tuple[int, ...]

_MEMORY_BYTES = 2 << 30  # past this, pictures are decoded again, and memory stays flat
_BATCH_SIZE = 32  # where nothing is learned
_MOST_WORKERS = 8
_EXAMPLES_PER_WORKER = 256  # fewer do not repay starting one


class Example(NamedTuple):
    row: int
    arrays: Arrays
    is_ready: bool  # it comes from a cache, and needs no augmenting, normalising or embedding


class Collated(NamedTuple):
    rows: Tensor
    is_ready: Tensor
    ready: Batch
    loaded: Batch


class FaceDataset(Dataset[Example]):
    """An item's key is its row in `table` and, in training, the epoch's seed."""

    is_augmented = False  # at random, so that training can use no finished inputs

    def __init__(
        self, data: RunData, table: pd.DataFrame, input: Frames, embeddings: Path | None, share: int
    ) -> None:
        self.data, self.input, self.embeddings = data, input, embeddings
        self.examples = table[["dataset", "clip", "sample", "rows", *Variant._fields]].to_dict(
            "records"
        )
        self._memory: LRUCache[object, Arrays] = LRUCache(_MEMORY_BYTES // share, _size)

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, key: tuple[int, Seed | None]) -> Example:
        row, seed = key
        example = self.examples[row]
        if seed and self.input.is_random:
            rng = np.random.default_rng([*seed, row])
            return Example(row, self.input.load(self.data.track(example), rng), False)
        is_cacheable = not (seed and self.is_augmented)
        if is_cacheable and (ready := self._remembered(row, lambda: self._cached(row))):
            return Example(row, ready, True)
        sample = example["dataset"], example["sample"]  # loaded once for all its variants
        loaded = self._remembered(sample, lambda: self.input.load(self.data.track(example)))
        return Example(row, loaded, False)

    def embedding_file(self, row: int) -> Path:
        assert self.embeddings
        example = self.examples[row]
        faces = self.data.faces(example["dataset"], example["clip"]).checksum()
        variant = [float(example[name]) for name in Variant._fields]
        return self.embeddings / f"{digest(faces, example['rows'].tolist(), variant)}.safetensors"

    def _cached(self, row: int) -> Arrays:
        example, input = self.examples[row], self.input
        if self.embeddings:
            try:
                return load(self.embedding_file(row).read_bytes())
            except FileNotFoundError, SafetensorError:
                return {}
        is_changed = example["angle_deg"] or example["brightness"]
        if isinstance(input, MultirateFrames) and input.lbp and not is_changed:
            rows = example["rows"][input.rows(self.data.track(example), None)]
            stored = self.data.shards("features", example["dataset"]).get(example["clip"])
            codes = stored and read_lbp_frames(stored, rows, example["flip"])
            if codes and codes[0].shape[-1] == input.size_px:  # a plugin may want another size
                return {"frames": input.scale(*codes)}
        return {}

    def _remembered(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        if key in self._memory:
            return self._memory[key]
        if arrays := make():
            self._memory[key] = arrays
        return arrays


class Loader:
    def __init__(self, model: Model, data: RunData, examples: pd.DataFrame) -> None:
        """`examples` are samples, with the columns of a Variant if they are augmented."""
        self.model, self._input, self._device = model, model.input, device_of(model)
        self.table = examples.assign(
            **({} if Variant._fields[0] in examples else Variant()._asdict()),
            emotion=pd.Index(model.task.classes).get_indexer(examples["label"]),
            level=examples["level"].fillna(UNKNOWN_LEVEL).astype(int),
        ).reset_index(drop=True)
        self._variants = torch.tensor(self.table[list(Variant._fields)].to_numpy(np.float32))
        self._targets = {
            name: torch.tensor(self.table[name].to_numpy()) for name in ("emotion", "level")
        }
        self._targets["votes"] = _vote_shares(self.table, model.task.classes)
        self._strength = getattr(model.settings, "augmentation", 0)
        workers = _worker_count(self._device, len(self.table))
        embeddings = _embedding_folder(model)
        self.dataset = FaceDataset(data, self.table, self._input, embeddings, max(workers, 1))
        self.dataset.is_augmented = bool(self._strength)
        self._keys: list[list[tuple[int, Seed | None]]] = []  # of the coming pass
        self._loader = DataLoader(
            self.dataset,
            batch_sampler=self._keys,
            collate_fn=_collate,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=self._device.type == "cuda",
            generator=torch.Generator(),  # or it would draw from the model's random numbers
        )

    def __len__(self) -> int:
        return len(self.table)

    def learn_from(self, teacher: Model, weight: float) -> None:
        """Mixes its answers for these examples into the `votes`."""
        if missing := sorted({*self.model.task.classes} - {*teacher.task.classes}):
            raise FerError(f"the teacher does not know {', '.join(missing)}")
        answers = Loader(teacher, self.dataset.data, self.table).predictions()["emotion"]
        own = answers[:, pd.Index(teacher.task.classes).get_indexer(self.model.task.classes)]
        self._targets["votes"].lerp_(normalize(torch.tensor(own), p=1), weight)

    def batch_count(self, batch_size: int) -> int:
        """Of even size, as a last batch of one would break batch norm."""
        return min(math.ceil(len(self) / batch_size), len(self) // 2)

    def epoch(self, batch_size: int, seed: Seed) -> Iterator[tuple[Batch, Batch]]:
        """Inputs and targets, shuffled."""
        order = np.random.default_rng(seed).permutation(len(self))
        for rows, inputs in self._batches(
            np.array_split(order, self.batch_count(batch_size)), seed
        ):
            yield inputs, self._on_device({name: t[rows] for name, t in self._targets.items()})

    def inputs(self) -> Iterator[Batch]:
        parts = np.array_split(np.arange(len(self)), math.ceil(len(self) / _BATCH_SIZE))
        return (inputs for _, inputs in self._batches(parts, None))

    def tracks(self) -> Iterator[Track]:
        samples = self.table.drop_duplicates(["dataset", "sample"]).to_dict("records")
        return map(self.dataset.data.track, samples)

    @torch.no_grad()
    def predictions(self) -> Arrays:
        self.model.eval()
        outputs = concatenate([self.model.predict(inputs) for inputs in self.inputs()])
        return {name: values.numpy(force=True) for name, values in outputs.items()}

    def _batches(
        self, parts: list[np.ndarray], seed: Seed | None
    ) -> Iterator[tuple[Tensor, Batch]]:
        self._keys[:] = [[(row, seed) for row in part.tolist()] for part in parts]
        for rows, is_ready, ready, loaded in self._loader:
            inputs = self._on_device(ready)
            if loaded:
                made = self._transform(self._on_device(loaded), rows[~is_ready], bool(seed))
                order = is_ready.argsort(stable=True).argsort()
                inputs = (
                    {n: t[order] for n, t in concatenate([made, inputs]).items()} if ready else made
                )
            yield rows, inputs

    @torch.no_grad()
    def _transform(self, batch: Batch, rows: Tensor, is_training: bool) -> Batch:
        strength, cut_px = self._strength * is_training, self._input.cut_px
        if "frames" in batch:
            if strength:
                frames = random_views(batch["frames"], cut_px, strength)
            else:
                frames = apply_variants(batch["frames"], self._variants[rows], cut_px)
            batch["frames"] = self._input.normalise(frames)
        batch = self.model.embed(batch)
        if self.dataset.embeddings and not (strength or (is_training and self._input.is_random)):
            for place, row in enumerate(rows.tolist()):
                own = {name: values[place] for name, values in batch.items()}
                save_tensors(own, self.dataset.embedding_file(row))
        return batch

    def _on_device(self, batch: Batch) -> Batch:
        return {name: t.to(self._device, non_blocking=t.is_pinned()) for name, t in batch.items()}


def concatenate(batches: list[Batch]) -> Batch:
    return {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}


def _vote_shares(table: pd.DataFrame, classes: list[str]) -> Tensor:
    """Where nobody voted, the label has them all."""
    votes = torch.tensor(
        table.reindex(columns=[f"votes_{n}" for n in classes]).fillna(0).to_numpy("float32")
    )
    unanimous = torch.eye(len(classes))[torch.tensor(table["emotion"].to_numpy())]
    return normalize(torch.where(votes.sum(1, keepdim=True) > 0, votes, unanimous), p=1)


def _collate(examples: list[Example]) -> Collated:
    def stacked(is_ready: bool) -> Batch:
        own = [example.arrays for example in examples if example.is_ready == is_ready]
        names = own[0] if own else ()
        return {name: torch.from_numpy(np.stack([one[name] for one in own])) for name in names}

    rows, _, are_ready = zip(*examples, strict=True)
    return Collated(torch.tensor(rows), torch.tensor(are_ready), stacked(True), stacked(False))


def _worker_count(device: torch.device, examples: int) -> int:
    """On the CPU, most cores are better spent on the network."""
    if multiprocessing.current_process().daemon:  # as Dask's workers are; they may have no children
        return 0
    cores = worker_count() // (4 if device.type == "cpu" else 1)
    return min(cores, _MOST_WORKERS, examples // _EXAMPLES_PER_WORKER)


def _embedding_folder(model: Model) -> Path | None:
    """A frozen network sees each example once: later epochs, folds and runs read its result."""
    if not hasattr(model, "frozen"):
        return None
    tensors = {name: t.cpu().contiguous() for name, t in model.frozen.state_dict().items()}
    weights = hashlib.sha256(save(tensors)).hexdigest()
    settings = model.settings.model_dump(exclude=set(Schedule.model_fields))
    code = code_of(type(model).__module__), provenance("train")
    return cache_folder("embeddings", weights, settings, model.input.model_dump(), code)


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())
