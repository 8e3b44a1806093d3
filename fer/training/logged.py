"""Training a run, while its epochs go to the terminal and to MLflow."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from fer.models.card import CARD
from fer.runtime.errors import FerError
from fer.runtime.files import write_json
from fer.runtime.layout import FINAL
from fer.runtime.progress import steps
from fer.training.comparison import show_differences
from fer.training.curves import mean_curve
from fer.training.folds import fits_to_train, train_run, work_folder
from fer.training.journal import Journal
from fer.training.run import Fit, Training
from fer.training.tracking import PARENT, Tracker, plain_store_errors

RUN_IDS = "mlflow.json"

_POLL_S = 1


@plain_store_errors()
def train_logged(training: Training, name: str, out: Path, inputs: Mapping[str, Any]) -> None:
    """`inputs` are the params that shape the run beyond its card, such as its augmentation."""
    card, work, fits = training.card, work_folder(training), fits_to_train(training)
    params = card.settings | {"model": card.model, "seed": ", ".join(map(str, training.seeds))}
    params |= {"lbp_px": card.task.lbp_px} | flat(card.preprocessing.model_dump() | dict(inputs))
    tags = _tags(training, name)
    title = f"{name} ({tags['dvc_experiment']})" if "dvc_experiment" in tags else name

    tracker = Tracker(training.data.dataset)
    with FileLock(work.with_suffix(".logging.lock")):  # so that an unfinished run is a dead one
        tracker.delete_unfinished(training.key)  # this one takes its place, with all its epochs
        journals = filter(None, (Journal.read(work, fit) for fit in fits))
        started = time.time() - sum(journal.worked_s for journal in journals)
        with tracker.run(title, params, tags | {"part": "run"}, started) as run_id:
            show_differences(tracker, run_id)
            folds = {fit: _Fold(fit, tracker, title, tags | {PARENT: run_id}) for fit in fits}
            histories = _train(training, out, folds)
            curve = mean_curve(histories[fit] for fit in training.tested_fits)
            tracker.log_curves(run_id, "mean_of_folds", curve, [time.time()] * len(curve))
            tracker.log_files(run_id, fits[0].folder(out) / CARD)
    ids = {fit.name: fold.run_id for fit, fold in folds.items()}
    write_json(out / RUN_IDS, {"run": run_id, "folds": ids})


def flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        nested = isinstance(value, dict) and value
        found |= flat(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return found


@dataclass
class _Fold:
    """One model's MLflow run, kept level with its journal."""

    fit: Fit
    tracker: Tracker
    parent_name: str
    tags: dict[str, str]
    run_id: str = ""
    logged: Journal | None = None

    def log(self, journal: Journal) -> None:
        if journal == self.logged:
            return
        if not self.logged or self.logged.started != journal.started:
            self._start(journal)
        known = len(self.logged.epochs) if self.logged else 0
        times = [journal.started + seconds for seconds in journal.seconds]
        self.tracker.log_curves(self.run_id, "curves", journal.epochs, times, known)
        if journal.is_finished:
            self.tracker.finish(self.run_id, journal.started + journal.worked_s, journal.history)
        self.logged = journal

    def _start(self, journal: Journal) -> None:
        """A model that resumes may redo some epochs, and MLflow cannot take a point back."""
        if self.run_id:
            self.tracker.client.delete_run(self.run_id)
        self.run_id, self.logged, fit = "", None, self.fit
        self.run_id = self.tracker.start(
            f"{_title(fit)} of {self.parent_name}",
            {"fold": fit.fold, "seed": fit.seed},
            self.tags | {"part": "final model" if fit.fold == FINAL else "fold"},
            journal.started,
        )


def _train(training: Training, out: Path, folds: dict[Fit, _Fold]) -> dict[Fit, dict[str, Any]]:
    work, lock, histories = work_folder(training), threading.Lock(), {}
    epochs = training.card.settings.get("epochs", 1)
    earlier = {fit: Journal.read(work, fit) for fit in folds}
    said = {fit: journal.steps if journal else 0 for fit, journal in earlier.items()}

    def follow() -> None:
        with lock:
            for fit in (fit for fit in folds if fit not in histories):
                if journal := Journal.read(work, fit):
                    for step in range(said[fit], journal.steps):
                        report(_news(fit, journal, step, epochs))
                    said[fit] = max(said[fit], journal.steps)
                    folds[fit].log(journal)

    with steps(epochs * len(folds) - sum(said.values())) as report, _polling(follow):
        for fit, history in train_run(training, out):
            follow()
            with lock:
                if not folds[fit].run_id:  # it was killed as it cleared its journals away
                    folds[fit].log(Journal.of(history))
                histories[fit] = history
            if history["missing_classes"]:
                print(f"{_title(fit)} had no {', '.join(history['missing_classes'])} to train on")
    return histories


@contextmanager
def _polling(follow: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def poll() -> None:
        is_last = False
        while not is_last:
            is_last = stop.wait(_POLL_S)
            # A busy store is tried again; a broken one stops the run at the end of the fold.
            with suppress(FerError), plain_store_errors():
                follow()

    (thread := threading.Thread(target=poll, daemon=True)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _title(fit: Fit) -> str:
    return fit.name.replace(FINAL, "final model") if fit.fold == FINAL else f"fold {fit.name}"


def _news(fit: Fit, journal: Journal, step: int, epochs: int) -> str:
    if not journal.epochs:
        return f"{_title(fit)}: done"
    scores = journal.epochs[step]
    return (
        f"{_title(fit)}: epoch {step + 1}/{epochs}, loss {scores['training_loss']:.3f}, "
        f"validation UAR {scores['validation_uar']:.1%}"
    )


def _tags(training: Training, name: str) -> dict[str, str]:
    tags = {
        "run": name,
        "dataset": training.data.dataset,
        "data_hash": training.data.data_hash,
        "training_key": training.key,
        "protocol": training.protocol.description,
        "synthetic": str(training.data.synthetic).lower(),
    }
    if experiment := os.environ.get("DVC_EXP_NAME"):
        tags["dvc_experiment"] = experiment
        tags["mlflow.source.git.commit"] = os.environ.get("DVC_EXP_BASELINE_REV", "")
    return tags
