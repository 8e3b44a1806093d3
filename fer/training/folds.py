"""Training a run: a model for every fold, then the final one."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from fer.models import storage
from fer.models.base import Model, Schedule
from fer.runtime.cache import cache_folder
from fer.runtime.device import claim_device, device_name, devices, seed_torch
from fer.runtime.errors import FerError
from fer.runtime.files import read_json, write_json
from fer.runtime.layout import FINAL
from fer.runtime.parallel import run_jobs
from fer.training.journal import Recorder
from fer.training.loader import Loader
from fer.training.run import HISTORY, SEEN, Fit, Training


def work_folder(training: Training) -> Path:
    return cache_folder("train", training.key)


def fits_to_train(training: Training) -> list[Fit]:
    twin = _scored_twin(training)
    return [fit for fit in training.fits if not (twin and fit.fold == FINAL)]


def train_run(training: Training, out: Path) -> Iterator[tuple[Fit, dict[str, Any]]]:
    """Yields each model's history. `out` appears, whole, after the last one.

    Until then all lies in the cache, where a killed run finds it again.
    """
    work = work_folder(training)
    with FileLock(work.with_suffix(".lock")):
        fits = fits_to_train(training)
        done = run_jobs(partial(_train, training, work), fits, "folds", workers=len(devices()))
        yield from zip(fits, done, strict=True)
        if twin := _scored_twin(training):
            storage.save(*storage.load(twin.folder(work), torch.device("cpu")), work)
            for name in HISTORY, SEEN:
                shutil.copyfile(twin.folder(work) / name, work / name)
        for torn in work.rglob(".*"):  # journals, and what a killed process was writing
            torn.unlink()
        shutil.rmtree(out, ignore_errors=True)
        out.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(work, out)


def _scored_twin(training: Training) -> Fit | None:
    """With an official test side, the model that is scored is the final one as well."""
    first = training.fits[0]
    if first.fold == FINAL or FINAL not in training.folds:
        return None
    scored, final = (
        training.data.side(fold, "train", "validation")[["dataset", "sample", "role"]]
        for fold in (first.fold, FINAL)
    )
    return first if scored.equals(final) else None


def _train(training: Training, work: Path, fit: Fit) -> dict[str, Any]:
    history = fit.folder(work) / HISTORY
    if not history.exists():
        checkpoint = work / f".checkpoint-{fit.fold}-{fit.seed}.safetensors"
        try:
            with claim_device() as device:
                recorder = Recorder(work, fit)
                model, facts = _fit(training, fit, checkpoint, device, recorder)
        except torch.OutOfMemoryError as error:
            raise FerError(
                "the GPU ran out of memory: lower the model's batch_size, or set FER_DEVICE=cpu"
            ) from error
        storage.save(model, training.card, history.parent, work)
        training.seen_by(fit).to_parquet(history.with_name(SEEN), index=False)
        write_json(history, recorder.finish(facts))
        checkpoint.unlink(missing_ok=True)
    return read_json(history)


def _fit(
    training: Training, fit: Fit, checkpoint: Path, device: torch.device, recorder: Recorder
) -> tuple[Model, dict[str, Any]]:
    data = training.data
    examples, held_out = data.training_examples(fit.fold), data.side(fit.fold, "validation")
    if examples["label"].nunique() < 2 or held_out.empty:
        raise FerError(
            f"fold {fit.fold} has {examples['label'].nunique()} classes to train on and "
            f"{len(held_out)} validation samples, and needs at least 2 and 1; "
            "add data, or see why clips were left out in data/labels"
        )
    seed = fit.seed, data.folds.index(fit.fold)
    seed_torch(*seed)
    model = storage.build(training.card).to(device)
    model.initialise(Loader(model, data, examples))
    parent = training.parents.get(fit)
    if parent and not training.parent_teaches:
        try:
            model.start_from(storage.load(parent, device)[0])
        except FerError as error:
            raise FerError(f"{training.card.model} cannot start from {parent}: {error}") from error
    loader = Loader(model, data, examples)  # afresh, as its input and frozen part are now settled
    facts: dict[str, Any] = {"epochs": [], "best_epoch": None}
    if isinstance(model.settings, Schedule):
        from fer.training.loop import Trainer, best_epoch  # timm takes seconds to import

        if parent and training.parent_teaches:
            loader.learn_from(storage.load(parent, device)[0], model.settings.teacher_weight)
        validation, name = Loader(model, data, held_out), f"fold {fit.name}"
        epochs = Trainer(model, loader).fit(validation, seed, checkpoint, name, recorder.epochs)
        facts = {"epochs": epochs, "best_epoch": best_epoch(epochs, model.settings.best_by) + 1}
    else:
        model.eval().fit(loader)
    return model, facts | {
        "examples": len(loader),
        "missing_classes": sorted(set(training.card.task.classes) - set(examples["label"])),
        "device": device_name(device),
    }
