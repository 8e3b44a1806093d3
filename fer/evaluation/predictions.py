"""Each fold's answers for its own test samples."""

from pathlib import Path

import pandas as pd

from fer.evaluation.multilabel import label_names
from fer.features.corpus import Corpus
from fer.models import storage
from fer.models.base import Model
from fer.runtime.device import pick_device
from fer.runtime.progress import progress
from fer.training.feed import Feed

_KEPT = "^(fold|sample|clip|subject|label|level|derived)$|^meta_"


def out_of_fold(run: Path, corpus: Corpus) -> tuple[dict[str, pd.DataFrame], Model]:
    """The `plain` predictions and, where the model offers them, the `person_calibrated` ones.

    The last fold's model comes with them.
    """
    tables: dict[str, list[pd.DataFrame]] = {}
    for fold in progress(corpus.tested_folds, "testing folds"):
        model, _ = storage.load(storage.fold_folder(run, fold), pick_device())
        test = corpus.side(fold, "test")
        if test.empty:
            continue
        tables.setdefault("plain", []).append(_table(model, corpus, test))
        if model.calibrates_to_people and test["subject"].notna().all():
            people = [_table(model, corpus, own, True) for _, own in test.groupby("subject")]
            tables.setdefault("person_calibrated", []).extend(people)
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}, model


def _table(
    model: Model, corpus: Corpus, samples: pd.DataFrame, calibrated: bool = False
) -> pd.DataFrame:
    outputs = Feed(model, corpus, samples).predictions(calibrated)
    task = model.task
    columns = {"predicted": pd.Index(task.classes)[outputs["emotion"].argmax(1)]}
    columns |= {f"p_{name}": p for name, p in zip(task.classes, outputs["emotion"].T, strict=True)}
    if "level" in outputs:
        columns["predicted_level"] = outputs["level"].argmax(1)
    if "labels" in outputs:
        names = label_names(task.classes, task.levels)
        columns |= {f"score_{n}": s for n, s in zip(names, outputs["labels"].T, strict=True)}
    return samples.filter(regex=_KEPT).assign(**columns)
