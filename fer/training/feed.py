"""A model's inputs for the examples of one side of a fold."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from cachetools import LRUCache
from safetensors import SafetensorError
from safetensors.numpy import load_file

from fer.faces.track import Track
from fer.features.corpus import Corpus
from fer.models.base import UNKNOWN_LEVEL, Batch, Model, collate
from fer.models.storage import save_tensors
from fer.recipes.augment import Variant
from fer.runtime.cache import cache_folder, code_digest, digest
from fer.runtime.parallel import worker_count

type Arrays = dict[str, np.ndarray]

_MEMORY_BYTES = 1 << 30  # past this, pictures are decoded again, and memory stays flat
_BATCH_SIZE = 16


class Feed:
    def __init__(self, model: Model, corpus: Corpus, examples: pd.DataFrame) -> None:
        """`examples` are samples, with the columns of a Variant if they are augmented."""
        self.model, self.corpus = model, corpus
        self._augmented = Variant._fields[0] in examples
        self.table = examples.assign(
            **({} if self._augmented else Variant()._asdict()),
            emotion=pd.Index(model.task.classes).get_indexer(examples["label"]),
            level=examples["level"].fillna(UNKNOWN_LEVEL).astype(int),
        )
        self._variants = torch.tensor(self.table[list(Variant._fields)].to_numpy(np.float32))
        self._targets = torch.tensor(self.table[["emotion", "level"]].to_numpy())
        self._sample_of = self.table.groupby(["dataset", "sample"]).ngroup().to_numpy()
        self._memory: LRUCache[int, Arrays] = LRUCache(_MEMORY_BYTES, _size)

    def __len__(self) -> int:
        return len(self.table)

    def tracks(self) -> Iterator[Track]:
        return map(self._track, np.unique(self._sample_of, return_index=True)[1])

    def batches(self) -> Iterator[Batch]:
        for start in range(0, len(self), _BATCH_SIZE):
            yield self.inputs(np.arange(start, min(start + _BATCH_SIZE, len(self))))

    def predictions(self, calibrated: bool = False) -> Arrays:
        """The model's outputs for every example; `calibrated` takes them all as one person's."""
        self.model.eval()
        with torch.no_grad():
            if calibrated:
                inputs = self.inputs(np.arange(len(self)))
                outputs = [self.model.predict_calibrated(inputs, inputs)]
            else:
                outputs = [self.model.predict(batch) for batch in self.batches()]
        return {n: torch.cat([o[n] for o in outputs]).numpy(force=True) for n in outputs[0]}

    def targets(self, rows: np.ndarray) -> tuple[torch.Tensor, ...]:
        return self._targets[rows].to(self.model.device).unbind(1)

    @torch.no_grad()
    def inputs(self, rows: np.ndarray, rng: np.random.Generator | None = None) -> Batch:
        if self.model.embedding_key is not None:
            return collate(self._embeddings(rows), self.model.device)
        if self.model.reads_lbp_cache and not self._augmented:
            return collate([self._from_lbp_cache(row) for row in rows], self.model.device)
        if rng is not None and self.model.draws_frames:
            return self._embed(self._prepare(rows, rng), rows)
        return self._embed(self._remembered(rows), rows)

    def _track(self, row: int) -> Track:
        return self.corpus.track(self.table.iloc[row])

    def _embed(self, prepared: list[Arrays], rows: np.ndarray) -> Batch:
        model = self.model
        return model.embed(model.render(collate(prepared, model.device), self._variants[rows]))

    def _prepare(
        self, rows: Collection[int], rng: np.random.Generator | None = None
    ) -> list[Arrays]:
        """On all cores, or a GPU would wait: reading and decoding release the interpreter."""
        own_rngs = rng.spawn(len(rows)) if rng else [None] * len(rows)
        with ThreadPoolExecutor(worker_count()) as threads:
            return list(threads.map(self.model.prepare, map(self._track, rows), own_rngs))

    def _remembered(self, rows: np.ndarray) -> list[Arrays]:
        """Each sample is prepared once for all its variants and epochs."""
        samples = self._sample_of[rows]
        found = {sample: self._memory[sample] for sample in samples if sample in self._memory}
        missing = {s: row for s, row in zip(samples, rows, strict=True) if s not in found}
        found.update(zip(missing, self._prepare(missing.values()), strict=True))
        self._memory.update(found)
        return [found[sample] for sample in samples]

    def _from_lbp_cache(self, row: int) -> Arrays:
        if row not in self._memory:
            inputs = self.model.render_cached(self.corpus.lbp(self.table.iloc[row]))
            self._memory[row] = {name: tensor.numpy() for name, tensor in inputs.items()}
        return self._memory[row]

    def _embeddings(self, rows: np.ndarray) -> list[Arrays]:
        """A frozen network sees each example once: later epochs, folds and runs read its result."""
        found = {row: self._memory[row] for row in rows if row in self._memory}
        files = {
            row: self._embedding_folder / f"{self._content_keys[row]}.safetensors"
            for row in sorted(set(rows) - set(found))
        }
        for row, file in files.items():
            with suppress(FileNotFoundError, SafetensorError):
                found[row] = load_file(file)
        if missing := [row for row in files if row not in found]:
            embedded = self._embed(self._prepare(missing), np.array(missing))
            for place, row in enumerate(missing):
                save_tensors({name: t[place] for name, t in embedded.items()}, files[row])
                found[row] = load_file(files[row])
        self._memory.update(found)
        return [found[row] for row in rows]

    @cached_property
    def _content_keys(self) -> list[str]:
        samples = self.table[["dataset", "clip", "rows"]].itertuples(index=False)
        return [
            digest(self.corpus.stored("align", dataset, clip).key, rows.tolist(), variant)
            for (dataset, clip, rows), variant in zip(samples, self._variants.tolist(), strict=True)
        ]

    @cached_property
    def _embedding_folder(self) -> Path:
        kind = type(self.model)
        package = "/".join(kind.__module__.split(".")[1:-1])
        code = code_digest("faces", "features", "models/pretrained.py", package)
        return cache_folder("embeddings", kind.__name__, self.model.embedding_key, code)


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())
