"""Results made up for tests, scored by the real metrics."""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from fer.evaluation import metrics
from fer.evaluation.result import Result
from fer.faces.track import CROP_PX, Track
from fer.recipes.labels import Labels
from fer.report.entry import Entry
from fer.runtime import layout
from fer.runtime.shards import ShardWriter

CLASSES = ("anger", "fear", "happiness")
PROTOCOLS = {
    "subject": ("4 subject folds", True),
    "random_clips": ("4 random clip folds", False),
    "multirate_paper": ("2 random clip splits (65% train, 15% validation, 20% test)", False),
    "across_datasets": ("trained on studio, tested on all of lab", True),
}


def predictions(right, classes=CLASSES, people=8, takes=4, seed=0):
    """Each person acts each class `takes` times; about the share `right` is answered rightly."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([range(people), classes, range(takes)])
    person, label, take = (index.get_level_values(level) for level in range(3))
    actual = pd.Index(classes).get_indexer(label)
    answer = (actual + (rng.random(len(index)) >= right)) % len(classes)
    chances = rng.random((len(index), len(classes))) + 2 * np.eye(len(classes))[answer]
    chances /= chances.sum(1, keepdims=True)
    clips = [f"p{p}/{name}-{t}.mp4" for p, name, t in zip(person, label, take, strict=True)]
    table = pd.DataFrame(
        {"sample": clips, "clip": clips, "label": label, "derived": False, "seed": 0}
    )
    return table.assign(
        subject=pd.array([f"p{p}" for p in person], "string"),
        fold=(person % 4 + 1).astype(str),
        level=pd.array([None] * len(index), "Int64"),
        predicted=pd.Index(classes)[answer],
        **{f"p_{name}": column for name, column in zip(classes, chances.T, strict=True)},
    )


def seeded(*tables):
    """As one run's, with a seed each."""
    return pd.concat([t.assign(seed=seed) for seed, t in enumerate(tables)], ignore_index=True)


def entry(run, table, dataset="lab", protocol="subject", result=None, **fields):
    """`result` overrides fields of the Result, and `fields` those of the Entry."""
    classes = [column.removeprefix("p_") for column in table.filter(regex="^p_")]
    description, people_apart = PROTOCOLS[protocol]
    epochs = [{"training_loss": 2 / n, "validation_loss": 1, "validation_uar": 0.5} for n in (1, 2)]
    lost = {"stage": "align", "reason": "no face", "clips": 1}
    values = {
        "dataset": dataset,
        "run": run,
        "model": run.partition("_")[0],
        "recipe": "default",
        "card": {
            "settings": {"fusion_weight": 0.5},
            "task": {"classes": classes, "levels": [], "lbp_px": 32},
        },
        "settings": {},
        "protocol": {"name": protocol, "description": description, "people_apart": people_apart},
        "synthetic": False,
        "levels_derived": False,
        "funnel": {
            "clips_found": len(table) + 1,
            "left_out": [lost],
            "clips_used": len(table),
            "samples": len(table),
            "derived_neutrals": 0,
            "duplicates": 0,
        },
        "metrics": metrics.headline(table)
        | metrics.with_dropped(table, table["label"][:1])
        | {"samples": len(table), "dropped_test_clips": 1},
        "variants": {},
        "fusion_curve": [],
        "levels": {},
        "multilabel": {},
        "histories": {"1": {"epochs": epochs, "best_epoch": 2, "seconds": 3.0}},
        "training_s": 3.0,
        "parameters": 1000,
        "weights_bytes": 4000,
        "predict_ms": 1.5,
        "device": "CPU",
        "data_hash": "da7a",
        "mlflow_run": "f10e",
    }
    gone = {"dataset": dataset, "clip": "gone.mp4", "subject": "p0", "label": classes[0]}
    left_out = pd.DataFrame([gone | {"reason": "no face"}])
    fields = {"method": run, "validation": table, "left_out": left_out} | fields
    return Entry(Result(**values | (result or {})), table, **fields)


@dataclass
class Flat:
    """A track whose crops are plain grays: `gray`, and then 20 lighter in each frame."""

    gray: int

    @property
    def key(self):
        return f"{64 * self.gray:x}"  # all in one shard

    def arrays(self):
        pixels = (np.full((CROP_PX, CROP_PX), self.gray + 20 * n, np.uint8) for n in range(3))
        crops = [cv2.imencode(".jpg", one)[1].tobytes() for one in pixels]
        rows = np.arange(3)
        return Track(rows, rows / 25, np.zeros((3, 4)), np.zeros((3, 68, 2)), crops).to_arrays()


def store_faces(dataset, table, grays):
    """What faces.html reads from the working folder. `grays` gives each clip's, as in `Flat`."""
    ShardWriter(layout.data("align", dataset)).write({c: Flat(g) for c, g in grays.items()}, "")
    samples = table.drop_duplicates("sample")[["sample", "clip", "label"]]
    samples = samples.assign(shape="onset", rows=[[0, 1, 2]] * len(samples))
    Labels(samples[["clip"]], samples, [], False).save(layout.data("labels", dataset, "default"))
    layout.data("frontal").mkdir(exist_ok=True)
    samples[["clip"]].assign(frontal=True).to_parquet(layout.data("frontal", f"{dataset}.parquet"))
