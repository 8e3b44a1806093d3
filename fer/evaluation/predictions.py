"""Each fold's answers for its own test and validation samples."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from fer.evaluation.multilabel import label_names
from fer.features import sampling
from fer.features.inputs import Arrays
from fer.models import storage
from fer.models.base import Model
from fer.models.card import Task
from fer.runtime.device import pick_device
from fer.runtime.progress import progress
from fer.training.data import RunData
from fer.training.loader import Loader, concatenate
from fer.training.run import Training

_KEPT = "^(fold|seed|sample|clip|subject|label|level|derived)$|^meta_"


def out_of_fold(training: Training, run: Path) -> dict[str, pd.DataFrame]:
    """The `plain` predictions for test samples, and the `validation` ones.

    Where they apply, also the `person_calibrated` ones, and those of the `parent` to fuse with.
    """
    tables, data = defaultdict(list), training.data
    for fit in progress(training.tested_fits, "testing folds"):
        model, card = storage.load(fit.folder(run), pick_device())
        test, validation = (
            data.side(fit.fold, role).assign(seed=fit.seed) for role in ("test", "validation")
        )
        if test.empty:
            continue
        tables["plain"].append(_answers(model, data, test))
        tables["validation"].append(_answers(model, data, validation))
        if card.calibrates_to_people and test["subject"].notna().all():
            tables["person_calibrated"].append(_answers(model, data, test, _calibrated))
        if "fusion_weight" in card.settings and training.parent:
            parent, _ = storage.load(training.parents[fit], pick_device())
            tables["parent"].append(_answers(parent, data, test))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}


def _answers(
    model: Model,
    data: RunData,
    samples: pd.DataFrame,
    predict: Callable[[Loader], Arrays] = Loader.predictions,
) -> pd.DataFrame:
    """A model of stills sees a clip's frames one by one, and their answers are averaged."""
    if model.task.shape != "still" or samples["rows"].map(len).max() == 1:
        return _table(samples, predict(Loader(model, data, samples)), model.task)
    chosen = [
        one["rows"][sampling.stills(data.track(one)), None] for one in samples.to_dict("records")
    ]
    frames = samples.assign(rows=[list(rows) for rows in chosen]).explode("rows", ignore_index=True)
    outputs = predict(Loader(model, data, frames.assign(sample=frames.index)))
    ends = np.cumsum([len(rows) for rows in chosen])[:-1]
    means = {
        name: np.stack([own.mean(0) for own in np.split(p, ends)]) for name, p in outputs.items()
    }
    return _table(samples, means, model.task)


@torch.no_grad()
def _calibrated(loader: Loader) -> Arrays:
    """Each person's samples are their own baseline."""
    inputs = concatenate(list(loader.inputs()))
    people = list(loader.table.groupby("subject").indices.values())
    owns = ({name: values[rows] for name, values in inputs.items()} for rows in people)
    outputs = concatenate([loader.model.predict_calibrated(own, own) for own in owns])
    order = np.concatenate(people).argsort()
    return {name: values.numpy(force=True)[order] for name, values in outputs.items()}


def _table(samples: pd.DataFrame, outputs: Arrays, task: Task) -> pd.DataFrame:
    columns = {"predicted": pd.Index(task.classes)[outputs["emotion"].argmax(1)]}
    columns |= {f"p_{name}": p for name, p in zip(task.classes, outputs["emotion"].T, strict=True)}
    if "level" in outputs:
        columns["predicted_level"] = outputs["level"].argmax(1)
    if "labels" in outputs:
        names = label_names(task.classes, task.levels)
        columns |= {f"score_{n}": s for n, s in zip(names, outputs["labels"].T, strict=True)}
    return samples.filter(regex=_KEPT).assign(**columns)
