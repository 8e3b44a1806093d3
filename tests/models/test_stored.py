"""Model folders that earlier releases wrote give the answers that they gave then.

Each folder under `stored` was trained on drawn faces by the release that brought in its format, and
is never written again. Its `pinned.safetensors` holds network inputs and that release's outputs, so
face tracking is free to change. The backbones of `hybrid` have random weights.
"""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import fer
from fer.demo.draw import draw_face
from fer.models import storage
from fer.models.card import FORMAT_VERSION
from tests.faces.scenes import person

STORED = Path(__file__).with_name("stored")
every_folder = pytest.mark.parametrize(
    "name", sorted(card.parent.relative_to(STORED).as_posix() for card in STORED.glob("*/*/*.json"))
)


def pinned(name, part):
    tensors = load_file(STORED / name / "pinned.safetensors")
    return {key.partition(".")[2]: t for key, t in tensors.items() if key.startswith(f"{part}.")}


def test_every_format_has_its_folders():
    formats = {folder.name for folder in STORED.glob("format-*")}
    assert formats == {f"format-{n + 1}" for n in range(FORMAT_VERSION)}


@every_folder
@torch.no_grad()
def test_the_same_inputs_give_the_same_probabilities(name):
    model, _ = storage.load(STORED / name, torch.device("cpu"))
    embedded = model.embed(pinned(name, "input"))
    same = {"atol": 1e-4, "rtol": 0}
    torch.testing.assert_close(model.predict(embedded), pinned(name, "output"), **same)
    if calibrated := pinned(name, "calibrated"):
        torch.testing.assert_close(model.predict_calibrated(embedded, embedded), calibrated, **same)


@every_folder
@pytest.mark.filterwarnings("ignore:.*trained on synthetic faces")
def test_it_answers_for_new_footage(name):
    frames = np.stack([draw_face(person(0), "happiness", n / 11) for n in range(12)])
    model = fer.load(STORED / name)
    table = model.predict(frames, colour_order="rgb", frames_per_s=15, clip=True)
    assert table["status"].tolist() == ["ok"]
    assert list(table.filter(regex="^p_")) == [f"p_{label}" for label in model.card.task.classes]
