"""Batches: a study's columns, summaries, calibration by subject, pictures and resuming."""

import io
import shutil
from fractions import Fraction
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fer
from fer.demo.draw import Pose, draw_face
from fer.inference import jobs
from fer.runtime.errors import FerError
from tests.faces.scenes import person, portrait, scene, video
from tests.inference.test_predictor import RGB_VIDEO, picture, same
from tests.inference.untrained import probabilities

PATTERN = "{subject}_{condition}.mp4"


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for name, seed, expression in [
        ("p01_joke", 0, "happiness"),
        ("p1_=bang", 0, "surprise"),
        ("p02_joke", 1, "happiness"),
    ]:
        frames = [draw_face(person(seed), expression, n / 9) for n in range(10)]
        video(folder / f"{name}.mp4", frames)
    return folder


@pytest.fixture
def recordings(takes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(takes, "in")
    return Path("in")


def test_a_summary_counts_each_moment_once(tmp_path, predictor, smile_frames):
    dark, nobody = smile_frames[0] // 12, np.zeros_like(smile_frames[0])
    clips = [[*smile_frames, *[dark] * 25, *[nobody] * 20], [nobody] * 5]
    table = predictor.predict(clips, **RGB_VIDEO, summary=tmp_path / "s.csv", measures=True)
    seen, unseen = pd.read_csv(tmp_path / "s.csv").itertuples()
    assert (seen.seen_s, seen.main_face) == (2.2, True)
    assert seen.readable_s == pytest.approx(1.2, abs=0.2)  # a verdict holds for 0.2 s
    answered = table[table["status"] == "ok"]
    assert answered["p_anger"].min() <= seen.p_anger <= answered["p_anger"].max()
    assert seen.share_anger + seen.share_happiness + seen.share_surprise == pytest.approx(1)
    assert getattr(seen, f"share_{answered['label'].mode()[0]}") > 0.5
    assert (unseen.source, unseen.seen_s, unseen.problem) == ("array 1", 0, "no face")
    assert pd.isna([unseen.face, unseen.label, unseen.p_anger]).all()


def test_a_summary_has_each_person_with_the_mean_of_their_frames(tmp_path, predictor, crossing):
    inputs = [crossing, "gone.mp4"]
    table = predictor.predict(inputs, per_frame=True, summary=tmp_path / "s.parquet")
    summary = pd.read_parquet(tmp_path / "s.parquet")
    people = table[table["status"] == "ok"].groupby("face")
    assert summary["p_anger"][:2].tolist() == same(people["p_anger"].mean().tolist())
    assert summary["readable_s"][:2].tolist() == same((people.size() / 25).tolist())
    main = predictor.predict(crossing, clip=True)["face"].item()
    assert summary["face"][:2][summary["main_face"][:2]].tolist() == [main]
    assert summary["problem"][2].startswith("missing")


@pytest.mark.parametrize(
    ("frames_per_s", "options", "seen_s", "readable_s"),
    [
        (Fraction(1), {}, 10, 10),
        (np.float32(4), {"window_s": 0.05}, 2.5, 2.5),
        (10, {"window_s": 0.2, "step_s": 0.8}, 1, 0.4),
        (10, {"clip": True}, 1, 1),
    ],
)
def test_time_is_counted_by_the_frames(tmp_path, frames_per_s, options, seen_s, readable_s):
    video = {"colour_order": "rgb", "frames_per_s": frames_per_s}
    fer.load().predict([portrait()] * 10, **video, **options, summary=tmp_path / "s.csv")
    (row,) = pd.read_csv(tmp_path / "s.csv").itertuples()
    assert (row.seen_s, row.readable_s) == (seen_s, readable_s)


def test_calibration_never_passes_to_a_bystander(smile):
    small = (1, Pose(x=0.25, scale=0.8))
    frames = [scene(small, (0, Pose(x=0.75)))] * 13 + [scene(small)] * 25
    table = fer.load().predict(frames, **RGB_VIDEO, calibrate_with=smile)
    assert table.groupby(table["left"] > 240)["person_calibrated"].mean().tolist() == [0, 1]


def test_names_become_columns(predictor, recordings):
    for _ in range(2):  # the second replaces the first
        table = predictor.predict(recordings, pattern=PATTERN, out="a.csv", summary="b.csv")
    expected = [["p1", "=bang"], ["p01", "joke"], ["p02", "joke"]]
    assert table[["subject", "condition"]].to_numpy().tolist() == expected
    assert pd.read_csv("b.csv")["condition"].tolist() == ["'=bang", "joke", "joke"]
    assert list(predictor.predict(recordings, pattern="{_}/{p_id}_{label}"))[1:3] == [
        "given_p_id",
        "given_label",
    ]
    with pytest.raises(FerError, match=r"p1_=bang.mp4: its name does not match"):
        predictor.predict(recordings, pattern="{subject}_joke.mp4")
    with pytest.raises(FerError, match="not an earlier output"):
        predictor.predict(recordings, out="a.csv")


def test_a_table_gives_parts_of_recordings_on_their_own_clock(tmp_path, predictor, smile):
    shutil.copy(smile, tmp_path / "long.mp4")
    (file := tmp_path / "trials.csv").write_text(
        "File;Start;End;Participant;Level\nlong.mp4;0;0,4;007;hard\nlong.mp4;0,61;1,2;007;\n",
        "utf-16",
    )
    table = predictor.predict(file, per_frame=True, summary=tmp_path / "s.json")
    assert table["time_s"].tolist() == same([n / 25 for n in (*range(10), *range(16, 30))])
    summary = pd.read_json(tmp_path / "s.json", dtype=False)
    assert summary[["start", "participant", "level", "seen_s"]].to_numpy().tolist() == [
        ["0", "007", "hard", 0.4],
        ["0,61", "007", "", 0.56],
    ]
    with pytest.raises(FerError, match="is an input"):
        predictor.predict(file, out=file)


def test_each_subject_is_calibrated_on_their_own_inputs(hybrid_folder, recordings):
    (recordings / "p02_broken.mp4").write_text("no video")
    model = fer.load(hybrid_folder)
    table = model.predict(recordings, pattern=PATTERN, calibrate_subjects=True)
    for subjects, files in (["p1", "p01"], "p*1_*"), (["p02"], "*2_joke*"):
        own = sorted(recordings.glob(files), reverse=True)
        rows = table[table["subject"].isin(subjects) & table["person_calibrated"]]
        assert probabilities(rows) == same(probabilities(model.predict(own, calibrate_with=own)))
    with pytest.raises(FerError, match="its subject is not known"):
        model.predict(recordings, calibrate_subjects=True)


def test_many_inputs_are_drawn_into_folders_that_are_never_read_back(predictor, recordings):
    picture(recordings / "more" / "p01_joke.png", portrait())
    picture(recordings / "more" / "p01_joke.jpg", portrait(1))
    for _ in range(2):
        predictor.predict(recordings, video="in/drawn", plot="plots")
    table = predictor.predict(recordings)
    assert table["source"].nunique() == len(list(Path("plots").rglob("*.png"))) == 5
    assert {file.as_posix() for file in Path("in/drawn").rglob("*1_joke*")} == {
        "in/drawn/p01_joke-annotated.mp4",
        "in/drawn/more/p01_joke-annotated.jpg",
        "in/drawn/more/p01_joke (2)-annotated.jpg",
    }
    row = predictor.predict(portrait(), colour_order="rgb", video="one.png").iloc[0]
    changed = (np.asarray(Image.open("one.png")) != portrait()).any(-1)
    assert changed[round(row["bottom"]), round(row["left"]) : round(row["right"])].all()
    assert not changed[-10:].any()
    with pytest.raises(FerError, match="is no photo"):
        predictor.predict("in/p01_joke.mp4", video="two.png")


def test_an_interrupted_batch_goes_on_where_it_stopped(monkeypatch, predictor, recordings):
    read, real = [], jobs.source_rows

    def watched(network, source, *others):
        read.append(Path(source.name).stem)
        if read == ["p1_=bang", "p01_joke", "p02_joke"]:
            raise KeyboardInterrupt
        return real(network, source, *others)

    monkeypatch.setattr(jobs, "source_rows", watched)
    monkeypatch.setattr(jobs, "_JOB_S", 0)
    with pytest.raises(KeyboardInterrupt):
        predictor.predict(recordings, out="a.csv")
    assert not Path("a.csv").exists()
    video(recordings / "p01_joke.mp4", [scene()] * 3)
    shutil.copy(recordings / "p01_joke.mp4", recordings / "a.mp4")
    resumed = predictor.predict(recordings, out="a.csv")
    assert read[3:] == ["a", "p01_joke", "p02_joke"]
    pd.testing.assert_frame_equal(resumed, predictor.predict(recordings))
    assert sorted(file.name for file in Path().iterdir()) == ["a.csv", "in"]


def test_inputs_as_programs_hold_them_give_their_files_answers(tmp_path, smile, smile_frames):
    model = fer.load()
    file = tmp_path / "phone.png"
    (tags := Image.Exif())[0x0112] = 6
    Image.fromarray(portrait()).rotate(90, expand=True).save(file, exif=tags)
    held = [Image.open(file), file.read_bytes(), io.BytesIO(file.read_bytes()), portrait()]
    table = model.predict(held, colour_order="rgb")
    assert table["source"].tolist() == ["image 0", "bytes 1", "bytes 2", "array 3"]
    assert probabilities(table) == same(probabilities(model.predict([file] * 4)))
    assert probabilities(model.predict(smile.read_bytes())) == same(
        probabilities(model.predict(smile))
    )
    assert model.predict([b"", b"text"])["status"].tolist() == ["unreadable"] * 2

    def refilled():
        buffer = smile_frames[0].copy()
        for buffer[:] in smile_frames:
            yield buffer

    expected = same(probabilities(model.predict(smile_frames, **RGB_VIDEO)))
    encoded = [cv2.imencode(".png", rgb[..., ::-1])[1].tobytes() for rgb in smile_frames]
    for frames in list(smile_frames), refilled(), map(Image.fromarray, smile_frames), encoded:
        assert probabilities(model.predict(frames, **RGB_VIDEO)) == expected
    stills = model.predict(islice(refilled(), 0, 30, 29), colour_order="rgb")
    assert stills["label"].tolist() == ["neutral", "happiness"]
    with pytest.raises(FerError, match="give a list"):
        model.predict(refilled(), **RGB_VIDEO, video=tmp_path / "a.mp4")
    with pytest.raises(FerError, match="expected an array or a Pillow image, got NoneType"):
        model.predict(None)
