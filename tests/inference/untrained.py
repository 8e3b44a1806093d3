"""Model folders with random weights, at the sizes in params.yaml."""

import torch
from ruamel.yaml import YAML

from fer.models import storage
from fer.models.card import Card
from fer.models.registry import model_type
from tests.conftest import REPOSITORY

CLASSES = ["anger", "happiness", "surprise"]
WINDOW_S = 0.8

_PARAMS = YAML(typ="safe").load(REPOSITORY / "params.yaml")
_SETTINGS = _PARAMS | {
    "multirate": _PARAMS["model"] | {"depths": [1, 2]},
    "dfscn": _PARAMS["sfcn"] | _PARAMS["dfscn"],
    "vggmlcnn": _PARAMS["vggmlcnn"] | {"vgg_start": False, "size_px": 32},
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


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()
