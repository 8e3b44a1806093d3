from dataclasses import dataclass, replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch

from fer import builtin
from fer.models import storage
from fer.models.base import UNKNOWN_LEVEL, Task
from fer.models.hybrid.model import Hybrid, HybridSettings

BUILTIN = {"name": "builtin", "frames": 4}
TINY = {"name": "test_vit", "layer": 1, "size_px": 32, "frames": 4}


def hybrid(backbone=None, shape="free", levels=()):
    task = Task(classes=["a", "b", "c"], levels=list(levels), shape=shape, lbp_px=32)
    return Hybrid(HybridSettings(backbone=backbone, person_calibration=True), task).eval()


@dataclass
class Side:
    table: pd.DataFrame
    all: dict

    def inputs(self):
        return map(self.rows, np.array_split(np.arange(len(self.table)), 7))

    def rows(self, rows):
        return {name: values[rows] for name, values in self.all.items()}


def made_up(people, seed, identity=0.0):
    """Twelve rows a person: the emotion shows in the face's shape, and the level in its motion."""
    torch.manual_seed(seed)
    row = torch.arange(12 * people)
    person, emotion, level = row // 12, row % 3, row % 2
    shape = torch.randn(len(row), 60)
    shape[:, :30] += 1.5 * (emotion[:, None] == torch.arange(30) % 3)
    inputs = {
        "face_shape": shape,
        "face_motion": torch.randn(len(row), 40) + level[:, None],
        "head_motion": torch.randn(len(row), 13),
    }
    for values in inputs.values():
        values += identity * torch.randn(people, values.shape[1])[person]
    table = pd.DataFrame({"emotion": emotion, "level": level.where(row % 5 > 0, UNKNOWN_LEVEL)})
    names = {"subject": person, "clip": row}
    names = {column: [f"{seed}-{n}" for n in numbers.tolist()] for column, numbers in names.items()}
    return Side(table.assign(dataset="d", **names), inputs)


def accuracy(probabilities, targets):
    return (probabilities.argmax(1).numpy() == targets)[targets >= 0].mean()


@pytest.mark.parametrize("subject", [{}, {"subject": None}, {"subject": "alone"}])
@pytest.mark.parametrize("people", [12, 400])  # more rows than the survey keeps
def test_it_learns_emotion_and_level_with_or_without_people(subject, people):
    model, test = hybrid(levels=["low", "high"]), made_up(10, 2)
    side = made_up(people, 0)
    model.fit(replace(side, table=side.table.assign(**subject)))
    for name, found in model.predict(test.all).items():
        assert accuracy(found, test.table[name]) > 0.95


def test_a_persons_own_footage_removes_their_look():
    model, test = hybrid(), made_up(20, 2, identity=4)
    model.fit(made_up(12, 0, identity=4))
    people = [test.rows(rows) for rows in np.arange(240).reshape(20, 12)]
    calibrated = torch.cat([model.predict_calibrated(own, own)["emotion"] for own in people])
    assert accuracy(calibrated, test.table["emotion"]) > 0.95
    assert accuracy(model.predict(test.all)["emotion"], test.table["emotion"]) < 0.8


def test_a_model_of_stills_ignores_motion():
    model, test = hybrid(shape="still"), made_up(2, 2)
    side = made_up(12, 0)
    side.all["face_motion"].fill_(torch.nan)
    model.fit(side)
    moving = model.predict(test.all)["emotion"]
    assert accuracy(moving, test.table["emotion"]) > 0.9
    test.all["face_motion"].fill_(torch.nan)
    torch.testing.assert_close(model.predict(test.all)["emotion"], moving)


@pytest.mark.parametrize(
    ("backbone", "shape", "expected"),
    [(TINY, "free", [1, 3, 6, 8]), (TINY, "still", [5]), (None, "free", [])],
)
def test_it_reads_only_the_crops_that_it_uses(surprise, backbone, shape, expected):
    crops = {row: surprise.crops[row] for row in expected}
    track = replace(surprise, crops=crops)
    assert len(hybrid(backbone, shape).input.load(track).get("frames", [])) == len(expected)


def test_it_sees_what_the_built_in_model_sees(surprise):
    model, (whole, _) = hybrid(BUILTIN | {"frames": 1}), storage.load(builtin.FOLDER, "cpu")
    model.initialise(None)
    inputs = {name: torch.tensor(array) for name, array in model.input.batch([surprise]).items()}
    logits = whole.network.fc(model.embed(inputs)["expression"] ** 2)
    frames = torch.tensor(whole.input.batch([surprise.take([5])])["frames"])
    torch.testing.assert_close(logits, whole(frames)[:, 0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("backbone", [TINY, BUILTIN])
def test_onnx_runtime_agrees_at_another_batch_size_also_on_a_still(surprise, backbone):
    model = hybrid(backbone)
    tracks = [surprise.take(range(start, min(start + 5, 10))) for start in range(10)]
    inputs = {name: torch.tensor(array) for name, array in model.input.batch(tracks).items()}
    table = made_up(1, 0).table[:10].assign(emotion=np.arange(10) * 3 // 10)
    model.fit(Side(table, model.embed(inputs)))

    model.forward = lambda inputs: model.predict(model.embed(inputs))["emotion"]
    batch = torch.export.Dim("batch")
    program = torch.onnx.export(
        model,
        kwargs={"inputs": {name: values[:2] for name, values in inputs.items()}},
        input_names=list(inputs),
        dynamic_shapes={"inputs": {name: {0: batch} for name in inputs}},
    )
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    (found,) = session.run(None, {name: values.numpy() for name, values in inputs.items()})
    assert found == pytest.approx(model(inputs).numpy(), abs=1e-4)
    assert (found.argmax(1) == table["emotion"]).mean() > 0.7
