"""The same face gets the same answer, however it was filmed and saved."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fer
from fer.demo.draw import draw_face
from fer.faces.clip import Follower, as_track
from fer.media.frame import Frame
from fer.media.writer import VideoWriter
from fer.models import storage
from tests.faces.scenes import SETTINGS, person, resized
from tests.inference.untrained import CLASSES, embedded, probabilities, untrained

TOLERANCE = 0.1  # of any class's probability
PADDED_TOLERANCE = 0.2  # black bars beside a close-up lie in the landmark network's view


def rising(who, label, peak, count):
    return [draw_face(person(who), label, peak * way) for way in np.linspace(0, 1, count)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """`hybrid_fast`, from one-second clips at 5 frames/s."""
    table = pd.DataFrame({"subject": np.repeat(range(8), 3), "emotion": [0, 1, 2] * 8})
    tracks = []
    for who, emotion in table.itertuples(index=False):
        pictures = rising(who, CLASSES[emotion], 0.5 + who / 14, 6)
        frames = (Frame(number, number / 5, rgb) for number, rgb in enumerate(pictures))
        tracks.append(
            as_track([f.detections[0] for f in map(Follower(SETTINGS, False).update, frames)])
        )
    model, card = untrained("hybrid")
    table = table.assign(dataset="drawn", clip=table.index, level=-1)
    model.eval().fit(SimpleNamespace(table=table, inputs=lambda: [embedded(model, tracks)]))
    storage.save(model, card, folder := tmp_path_factory.mktemp("trained"))
    return fer.load(folder)


@pytest.mark.parametrize("seed", range(3))
def test_a_drawn_clip_keeps_its_answer(tmp_path, trained, seed):
    rng = np.random.default_rng(seed)
    fast = rising(100 + seed, CLASSES[seed], rng.uniform(0.6, 1), 61)
    frames = fast[::4]
    factor, margins = rng.uniform(0.7, 1.6), rng.integers(0, 120, (2, 2))
    versions = {  # pictures, frames/s and loss of quality
        "as it is": (frames, 15, 18),
        "re-encoded": (frames, 15, int(rng.integers(24, 30))),
        "resized": ([resized(rgb, factor) for rgb in frames], 15, 18),
        "padded": ([np.pad(rgb, (*margins, (0, 0))) for rgb in frames], 15, 18),
        "mirrored": ([rgb[:, ::-1].copy() for rgb in frames], 15, 18),
        "10 frames a second": (fast[::6], 10, 18),
        "60 frames a second": (fast, 60, 18),
        "8 times slower": (frames, 15 / 8, 18),
    }
    for name, (pictures, frames_per_s, crf) in versions.items():
        with VideoWriter(tmp_path / f"{name}.mp4", frames_per_s, crf) as video:
            for rgb in pictures:
                video.write(rgb)
    table = trained.predict([tmp_path / f"{name}.mp4" for name in versions], clip=True)
    assert table["label"].tolist() == [CLASSES[seed]] * len(versions)
    for name, change in zip(versions, probabilities(table) - probabilities(table)[0], strict=True):
        assert abs(change).max() < (PADDED_TOLERANCE if name == "padded" else TOLERANCE), name


@pytest.mark.parametrize(
    ("name", "cause"),
    [("dark/dark.mp4", "dark"), ("masked_sadness.mp4", "covered"), ("upside_down.mp4", "sideways")],
)
def test_a_real_face_that_cannot_be_read_gets_no_answer(trained, shared_data, name, cause):
    table = trained.predict(shared_data / "hard" / name)
    assert set(table["status"]) == {"unclear"}
    assert table["problem"].str.contains(cause).all()
    assert table["label"].isna().all()


@pytest.mark.parametrize(
    ("name", "answers"), [("heic", 3), ("ghost", 3), ("gallery", 41), ("cut", 6)]
)
def test_each_real_face_gets_one_answer(trained, shared_data, name, answers):
    assert trained.predict(shared_data / "hard" / name)["status"].tolist() == ["ok"] * answers


def test_someone_who_is_hidden_for_a_while_keeps_their_id_and_answers(trained, shared_data):
    faces = trained.predict(shared_data / "hard/hidden", window_s=3).dropna(subset="face")
    assert faces[["face", "status"]].values.tolist() == [[0, "ok"]] * 4


def test_an_animation_is_a_clip(trained, shared_data):
    table = trained.predict(shared_data / "hard/neutral_then_smiling.webp", clip=True)
    assert table["frames"].item() > 1
