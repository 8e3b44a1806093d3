"""Model folders with random weights, at the sizes in params.yaml."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import torch
from ruamel.yaml import YAML

from fer.models import storage
from fer.models.card import Card
from fer.models.registry import model_type
from tests.conftest import SHIPPED_PARAMS

CLASSES = ["anger", "happiness", "surprise"]
WINDOW_S = 0.8

_PARAMS = YAML(typ="safe").load(SHIPPED_PARAMS)
_SETTINGS = _PARAMS | {
    "multirate": _PARAMS["model"] | {"depths": [1, 2]},
    "dfscn": _PARAMS["sfcn"] | _PARAMS["dfscn"],
    "hybrid": _PARAMS["hybrid_fast"],
}


def untrained(name, shape="free", classes=CLASSES, levels=(), cropped=False, synthetic=False):
    rules = _PARAMS["labels"][model_type(name).recipe]
    sample_shape = "onset" if shape == "arc" and rules["first_half"] else shape
    card = Card(
        model=name,
        settings=_SETTINGS[name],
        task={"classes": classes, "levels": levels, "shape": sample_shape, "lbp_px": 16},
        preprocessing={
            "align": {},
            "frontal": {},
            "labels": rules,
            "cropped": cropped,
            "clip_shape": shape,
            "window_s": 0 if shape == "still" else WINDOW_S,
        },
        trained_on=["nothing"],
        synthetic=synthetic,
    )
    torch.manual_seed(0)
    return storage.build(card), card


def save_untrained(folder, name, **facts):
    storage.save(*untrained(name, **facts), folder)
    return folder


def embedded(model, tracks):
    return model.embed({name: torch.tensor(x) for name, x in model.input.batch(tracks).items()})


def save_solved(folder, name, track):
    """A model that has no weights until it is solved: here, on pieces of one track."""
    model, card = untrained(name)
    starts = np.arange(len(track) - 6)
    pieces = [track.take(range(start, start + 6)) for start in starts]
    people = {"dataset": "drawn", "sample": starts, "clip": starts, "subject": starts % 2}
    table = pd.DataFrame(people | {"emotion": starts % len(CLASSES), "level": -1})
    examples = SimpleNamespace(table=table, inputs=lambda: [embedded(model, pieces)])
    model.eval().fit(examples)
    storage.save(model, card, folder)
    return folder


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()
