"""Training a run: a model for every fold, then the final one."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from filelock import FileLock

from fer.features.corpus import Corpus
from fer.models import storage
from fer.models.base import Schedule
from fer.models.card import Card
from fer.runtime.cache import cache_folder, code_digest, digest
from fer.runtime.device import claim_device, device_name, devices
from fer.runtime.errors import FerError
from fer.runtime.files import read_json, write_json
from fer.runtime.parallel import run_jobs
from fer.training.feed import Feed
from fer.training.loop import best_epoch, fit, seed_all

HISTORY = "history.json"


@dataclass(frozen=True)
class Training:
    card: Card
    corpus: Corpus
    seed: int
    parent: Path | None = None  # the run whose folds this one's start from

    def run(self, out: Path) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yields each fold and its history. `out` appears, whole, after the last one.

        Until then all lies in the cache, where a killed run finds it again.
        """
        work = cache_folder("train", self.key)
        with FileLock(work.with_suffix(".lock")):
            folds = self.corpus.folds
            jobs = [(fold, work) for fold in folds]
            done = run_jobs(self._train_fold, jobs, "folds", workers=len(devices()))
            yield from zip(folds, done, strict=True)
            for torn in work.rglob(".*"):  # what a killed process was writing
                torn.unlink()
            shutil.rmtree(out, ignore_errors=True)
            out.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(work, out)

    @cached_property
    def key(self) -> str:
        """The same for a killed run and the one that takes it up."""
        corpus = self.corpus
        samples = corpus.samples.assign(rows=corpus.samples["rows"].map(bytes))
        tables = [pd.util.hash_pandas_object(t).sum() for t in (samples, corpus.roles, corpus.plan)]
        parent = self.parent and Card.read(self.parent).model_dump()
        code = code_digest("media", "faces", "features", "models", "training")
        return digest(self.card.model_dump(), self.seed, tables, parent, code)

    def _train_fold(self, job: tuple[str, Path]) -> dict[str, Any]:
        fold, work = job
        history = storage.fold_folder(work, fold) / HISTORY
        if not history.exists():
            checkpoint = work / f".checkpoint-{fold}.safetensors"
            try:
                with claim_device() as device:
                    write_json(history, self._fit(fold, work, checkpoint, device))
            except torch.OutOfMemoryError as error:
                raise FerError(
                    "the GPU ran out of memory: lower the model's batch_size, or set FER_DEVICE=cpu"
                ) from error
            checkpoint.unlink(missing_ok=True)
        return read_json(history)

    def _fit(self, fold: str, work: Path, checkpoint: Path, device: torch.device) -> dict[str, Any]:
        started = time.monotonic()
        examples, held_out = (
            self.corpus.training_examples(fold),
            self.corpus.side(fold, "validation"),
        )
        if examples["label"].nunique() < 2 or held_out.empty:
            raise FerError(
                f"fold {fold} has {examples['label'].nunique()} classes to train on and "
                f"{len(held_out)} validation samples, and needs at least 2 and 1; "
                "add data, or see why clips were left out in data/labels"
            )
        seed = self.seed, self.corpus.folds.index(fold)
        seed_all(*seed)
        model = storage.place(storage.build(self.card), device)
        training, validation = (Feed(model, self.corpus, side) for side in (examples, held_out))
        parent = self.parent and storage.fold_folder(self.parent, fold)
        model.start(training, storage.load(parent, device)[0] if parent else None)
        epochs = []
        if isinstance(model.settings, Schedule):
            epochs = fit(model, training, validation, seed, checkpoint, f"fold {fold}")
        else:
            model.eval().solve(training, validation)
        storage.save(model, self.card, work, fold)
        return {
            "epochs": epochs,
            "best_epoch": best_epoch(epochs) + 1 if epochs else None,
            "examples": len(training),
            "missing_classes": sorted(set(self.card.task.classes) - set(examples["label"])),
            "seconds": round(time.monotonic() - started, 1),
            "device": device_name(device),
        }
