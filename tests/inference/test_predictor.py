import json
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fer
from fer.demo.draw import Pose, draw_face
from fer.faces.clip import align_clip
from fer.inference import jobs, samples
from fer.media import decoder
from fer.media.clips import Clip, read_frames
from fer.media.writer import VideoWriter
from fer.models import storage
from fer.runtime.errors import FerError
from tests.faces.scenes import SETTINGS, WIDTH, only_face, person, portrait, scene, video
from tests.inference.untrained import (
    CLASSES,
    embedded,
    probabilities,
    save_solved,
    save_untrained,
    untrained,
)
from tests.models.test_stored import STORED

RGB_VIDEO = {"colour_order": "rgb", "frames_per_s": 25}


def load(folder, name, **facts):
    return fer.load(save_untrained(folder / "model", name, **facts))


def answers(name, tracks, **facts):
    """What training's own path gives."""
    model, _ = untrained(name, **facts)
    return model.eval().predict(embedded(model, tracks))["emotion"].numpy(force=True)


def same(expected):
    return pytest.approx(expected, abs=1e-6)


def picture(path, rgb):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(rgb).save(path)
    return path


def test_importing_fer_or_its_commands_loads_nothing_heavy():
    code = "import sys, fer.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_each_window_is_answered_from_its_own_frames(predictor, smile, smile_track):
    table, track = predictor.predict(smile), smile_track
    assert table[["start_s", "end_s", "frames"]].values.tolist() == [[0, 0.8, 20], [0.4, 1.2, 20]]
    expected = answers("dfscn", [track.take(range(20)), track.take(range(10, 30))])
    assert probabilities(table) == same(expected)
    assert expected[0] != same(expected[1])
    assert table["label"].tolist() == [CLASSES[n] for n in expected.argmax(1)]
    assert len(predictor.predict(smile, window_s=0.4)) == 5


@pytest.mark.parametrize(("shape", "used"), [("free", 30), ("arc", 15)])
@pytest.mark.parametrize("name", ["multirate", "sfcn", "dfscn", "mlcnn"])
def test_a_clip_is_read_as_in_training(tmp_path, smile, smile_track, name, shape, used):
    table = load(tmp_path, name, shape=shape).predict(smile, clip=True)
    track = smile_track.take(range(used))
    assert probabilities(table) == same(answers(name, [track], shape=shape))


def test_windows_are_not_halved_like_clips(tmp_path, smile):
    assert load(tmp_path, "dfscn", shape="arc").predict(smile)["frames"].tolist() == [20, 20]


def test_crossing_people_keep_their_ids_and_the_larger_is_the_subject(predictor, crossing):
    table = predictor.predict(crossing)
    places = table.assign(x=(table["left"] + table["right"]) / 2 / WIDTH).groupby("face")["x"]
    paths = {face: [x.iloc[0], x.iloc[-1]] for face, x in places}
    rightwards, leftwards = sorted(paths, key=paths.get)
    assert paths[rightwards] == pytest.approx([0.31, 0.69], abs=0.05)
    assert paths[leftwards] == pytest.approx([0.69, 0.31], abs=0.05)
    assert predictor.predict(crossing, clip=True)["face"].tolist() == [leftwards]


def test_a_face_that_enters_later_gets_its_times_and_no_face_no_answer(predictor):
    table = predictor.predict(np.stack([scene()] * 25 + [portrait()] * 15), **RGB_VIDEO)
    assert table["status"].tolist() == ["no_face", "ok", "ok"]
    assert table.iloc[0][["face", "label", "p_anger"]].isna().all()
    assert table[["first_seen_s", "last_seen_s"]].values[1:].tolist() == [[1, 1.16], [1, 1.56]]


def test_turned_away_and_too_short_get_no_answer(tmp_path, predictor):
    turned, ahead = draw_face(person(0), pose=Pose(yaw_deg=40)), portrait()
    clips = [np.stack([turned] * 10), np.stack([ahead] * 8), np.stack([ahead] * 9)]
    table = load(tmp_path, "multirate").predict(clips, **RGB_VIDEO)
    assert table["status"].tolist() == ["turned_away", "too_short", "ok"]
    assert table["label"].notna().tolist() == [False, False, True]
    assert predictor.predict(ahead, colour_order="rgb")["status"].tolist() == ["too_short"]


def test_times_are_real_at_a_variable_frame_rate(tmp_path, predictor, smile_frames):
    times_s = [0, 0.04, 0.08, 0.5, 0.6, 3.0, 3.02, 3.3]
    with VideoWriter(tmp_path / "uneven.mp4") as writer:
        for rgb, time_s in zip(smile_frames, times_s, strict=False):
            writer.write(rgb, time_s)
    table = predictor.predict(tmp_path / "uneven.mp4", landmarks=tmp_path / "points.csv")
    assert pd.read_csv(tmp_path / "points.csv")["time_s"].tolist() == times_s
    assert table["last_seen_s"].tolist() == [0.6, 0.6, 3.02, 3.3]


def test_sideways_footage_is_turned_by_its_tag_or_on_request(tmp_path, predictor, smile_frames):
    frames = smile_frames[:3]
    untagged = video(tmp_path / "untagged.mp4", np.rot90(frames, -1, (1, 2)).copy()).path
    with av.open(untagged) as source, av.open(tmp_path / "phone.mp4", "w") as phone:
        stream = phone.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            phone.mux(packet)
    upright = pytest.approx(only_face(frames[1]).box, abs=4)
    for table in predictor.predict(phone.name), predictor.predict(untagged, sideways=True):
        assert table[["left", "top", "right", "bottom"]].values[0] == upright


def test_landmarks_hold_each_frames_points_and_pose(tmp_path, predictor):
    rgb = portrait(roll_deg=20)
    predictor.predict(rgb, colour_order="rgb", landmarks=tmp_path / "points.parquet")
    row = pd.read_parquet(tmp_path / "points.parquet").iloc[0]
    assert [row["x_33"], row["y_33"]] == pytest.approx(only_face(rgb).points[33], abs=0.01)
    assert row["roll_deg"] == pytest.approx(20, abs=4)


def test_a_model_of_stills_sees_one_frame_at_a_time(tmp_path, smile, smile_track):
    predictor = load(tmp_path, "mlcnn", shape="still", levels=["low", "high"])
    each = answers(
        "mlcnn", [smile_track.take([n]) for n in range(30)], shape="still", levels=["l", "h"]
    )
    table = predictor.predict(smile)
    assert table["start_s"].tolist() == [0, 0.25, 0.5, 0.7]
    assert probabilities(table) == same(each[[6, 13, 19, 24]])
    assert table[["intensity_low", "intensity_high"]].sum(axis=1).tolist() == same([1] * 4)
    assert set(table["intensity"]) <= {"low", "high"}
    spread = np.linspace(0, 30, 33)[1::2].astype(int)
    assert probabilities(predictor.predict(smile, clip=True))[0] == same(each[spread].mean(0))


def test_a_model_of_crops_takes_crops_and_full_frames(tmp_path):
    facts = {"shape": "still", "cropped": True}
    left, top, right, bottom = only_face(portrait()).box.astype(int)
    crop = cv2.resize(portrait()[top - 9 : bottom + 3, left - 4 : right + 4], (64, 64))
    pictures = {"crop": crop, "pair": scene((1, Pose(x=0.25)), (2, Pose(x=0.75)))}
    pictures["wall"] = np.random.default_rng(0).integers(0, 256, crop.shape, np.uint8)
    files = [picture(tmp_path / f"{name}.png", rgb) for name, rgb in pictures.items()]
    predictor = load(tmp_path, "sfcn", **facts)
    table = predictor.predict(files)
    assert table["status"].tolist() == ["ok", "ok", "ok", "no_face"]
    track = align_clip(Clip(files[0]), SETTINGS, cropped=True).track
    assert probabilities(table)[:1] == same(answers("sfcn", [track], **facts))
    vouched_for = predictor.predict(files[::2], cropped=True)
    assert probabilities(vouched_for)[0] == same(probabilities(table)[0])
    assert vouched_for["face"].tolist() == [0, 0]


def test_arrays_in_any_colour_order_and_frame_folders_agree(tmp_path, predictor, smile_frames):
    frames = smile_frames[::6]
    for number, rgb in enumerate(frames):
        picture(tmp_path / "take" / f"{number * 5}.png", rgb)
    table = predictor.predict(tmp_path, frame_folders=True)
    assert table["source"].tolist() == [str(tmp_path / "take")]

    def of(array, colour_order):
        return probabilities(predictor.predict(array, colour_order=colour_order, frames_per_s=25))

    assert of(frames, "rgb") == same(probabilities(table))
    assert of(frames[..., ::-1], "bgr") == same(probabilities(table))
    assert of(frames[..., 1], "gray") == same(of(frames[..., [1, 1, 1]], "rgb"))


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (np.zeros((9, 9, 3), np.uint8), {}, "state its colour_order"),
        (np.zeros((9, 9, 3)), RGB_VIDEO, "expected uint8"),
        (np.zeros((3, 9, 9), np.uint8), RGB_VIDEO, r"height, width, 3\)"),
        (np.zeros((0, 9, 9, 3), np.uint8), RGB_VIDEO, "expected uint8"),
        (np.zeros((2, 9, 9, 3), np.uint8), {"colour_order": "rgb"}, "state its frames_per_s"),
        ([], {}, "nothing to predict"),
        ("a.mp4", {"window_s": 0}, "a window lasts"),
        ("a.mp4", {"window_s": float("nan")}, "a window lasts"),
        ("a.mp4", {"window_s": 1, "clip": True}, "not both"),
        ("a.mp4", {"calibrate_with": "b.mp4"}, "dfscn model cannot be calibrated"),
    ],
)
def test_bad_arguments_are_refused(predictor, inputs, options, message):
    with pytest.raises(FerError, match=message):
        predictor.predict(inputs, **options)


def test_a_cut_file_keeps_its_windows_but_gets_no_answer_as_a_clip(tmp_path, predictor, crossing):
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(crossing.read_bytes()[: crossing.stat().st_size * 2 // 3])
    table = predictor.predict(cut, video=tmp_path / "drawn.mp4")
    assert table["status"].iloc[[0, -1]].tolist() == ["ok", "unreadable"]
    assert table["problem"].iloc[-1].startswith("truncated")
    assert predictor.predict(cut, clip=True)["status"].tolist() == ["unreadable"]


def test_other_files_and_workers_change_no_result(tmp_path, monkeypatch, smile, crossing):
    predictor = load(tmp_path, "dfscn")
    files = [crossing, tmp_path / "missing.mp4", smile, smile]
    alone = pd.concat([predictor.predict(file) for file in files], ignore_index=True)
    pd.testing.assert_frame_equal(predictor.predict(files), alone, check_exact=True)

    monkeypatch.setenv("FER_WORKERS", "2")
    monkeypatch.setattr(jobs, "_VIDEO_S", 10)
    shared_out = predictor.predict(files, landmarks=tmp_path / "points.json")
    pd.testing.assert_frame_equal(shared_out, alone, rtol=0, atol=1e-6)
    assert pd.read_json(tmp_path / "points.json")["frame"].tolist()[-60:] == [*range(30)] * 2

    with ThreadPoolExecutor(2) as threads:
        for table in threads.map(predictor.predict, [files] * 2):
            pd.testing.assert_frame_equal(table, shared_out, check_exact=True)

    monkeypatch.chdir(smile.parent)  # the workers stay where they started
    assert set(predictor.predict([smile.name] * 2)["status"]) == {"ok"}

    earlier = load(tmp_path, "sfcn")
    save_untrained(tmp_path / "model", "mlcnn")
    with pytest.raises(FerError, match="has changed since it was loaded"):
        earlier.predict(files)


@pytest.mark.parametrize("name", ["multirate", "hybrid"])
def test_threads_share_a_model_and_get_the_same_answers(
    tmp_path, hybrid_folder, smile_frames, name
):
    predictor = fer.load(hybrid_folder) if name == "hybrid" else load(tmp_path, name)
    files = [video(tmp_path / f"{n}.mp4", smile_frames[6 * n :][:10]).path for n in range(4)]
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(predictor.predict, files * 2))
    for table, alone in zip(together, [*map(predictor.predict, files)] * 2, strict=True):
        pd.testing.assert_frame_equal(table, alone, rtol=0, atol=1e-6)
        assert table["status"].tolist() == ["ok"]


CRASHING_DECODER = """
import os, sys
def crash(event, arguments):
    if event == "open" and str(arguments[0]).endswith("fatal.png"):
        os.abort()
sys.addaudithook(crash)
"""


def test_a_decoder_crash_costs_only_that_files_rows(tmp_path, monkeypatch, predictor, smile):
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(decoder, "_idle", [])
    fatal = picture(tmp_path / "fatal.png", portrait())
    alone, among = predictor.predict(fatal), predictor.predict([smile, fatal, smile], clip=True)
    assert alone[["status", "problem"]].values.tolist() == [
        ["unreadable", "the decoder crashed on it (Aborted)"]
    ]
    assert among["status"].tolist() == ["ok", "unreadable", "ok"]


def test_calibration_is_the_models_own_and_marks_its_rows(
    hybrid_folder, smile, smile_track, crossing
):
    predictor, (model, _) = fer.load(hybrid_folder), storage.load(hybrid_folder, "cpu")
    inputs = embedded(model, [smile_track])
    expected = model.predict_calibrated(inputs, embedded(model, [smile_track] * 2))["emotion"]
    plain = predictor.predict(smile, clip=True)
    calibrated = predictor.predict(smile, clip=True, calibrate_with=[smile, smile])
    assert probabilities(calibrated) == same(expected.numpy()) != probabilities(plain)
    assert (plain["person_calibrated"].item(), calibrated["person_calibrated"].item()) == (
        False,
        True,
    )

    pair = predictor.predict(crossing, calibrate_with=smile)
    marked = pair.assign(width=pair["right"] - pair["left"]).groupby("person_calibrated")
    assert marked["face"].nunique().tolist() == [1, 1]
    assert marked["width"].max()[False] < marked["width"].min()[True]
    with pytest.raises(FerError, match="shows no usable face"):
        predictor.predict(smile, calibrate_with=scene(), colour_order="rgb")
    with pytest.raises(FerError, match=r"gone\.mp4: missing"):
        predictor.predict(smile, calibrate_with="gone.mp4")


def test_a_baseline_predicts_too(tmp_path, smile, smile_track):
    table = fer.load(save_solved(tmp_path, "mlknn", smile_track)).predict(smile)
    assert probabilities(table).sum(1) == same([1, 1])


def test_frames_are_let_go_without_changing_the_answer(monkeypatch, predictor, crossing):
    expected = predictor.predict(crossing, clip=True)
    frame_bytes = portrait().nbytes
    monkeypatch.setattr(samples, "_HELD_FRAME_BYTES", 5 * frame_bytes)
    frames = np.stack([frame.rgb[..., ::-1] for frame in read_frames(Clip(crossing))])
    tracemalloc.start()
    table = predictor.predict(frames, clip=True, colour_order="bgr", frames_per_s=25)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(frames) / 2 * frame_bytes
    assert np.array_equal(probabilities(table), probabilities(expected))


def test_a_synthetic_model_says_so(tmp_path, smile):
    with pytest.warns(UserWarning, match="trained on synthetic faces"):
        predictor = load(tmp_path, "sfcn", synthetic=True)
    assert predictor.predict(smile, plot=tmp_path / "plot.svg")["synthetic_model"].all()
    assert "synthetic model" in (tmp_path / "plot.svg").read_text()


def test_newer_and_damaged_folders_are_refused_on_loading(tmp_path, model_folder):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(FerError, match=r"weights\.safetensors is missing or damaged"):
        fer.load(folder)
    (folder / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(FerError, match="upgrade fer"):
        fer.load(folder)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["hybrid_fast", "mlknn", "sfcn"])
def test_edited_classes_are_refused(tmp_path, name, version):
    folder = shutil.copytree(STORED / "format-1" / name, tmp_path / "model")
    if version == 2:
        storage.save(*storage.load(folder, "cpu"), folder)
    card = json.loads((folder / "model.json").read_text())
    classes = card["task"]["classes"]
    edits = [classes[::-1], classes[:-1], [*classes, "zeal"], [classes[0], *classes[:-1]]]
    for edit in edits if version == 1 else [*edits, ["aa", *classes[1:]]]:
        card["task"]["classes"] = edit
        (folder / "model.json").write_text(json.dumps(card))
        with pytest.raises(FerError, match="edited"):
            fer.load(folder)


def test_a_file_becomes_a_networks_input_without_torch_or_training_code(model_folder, smile):
    code = f"""
import sys, pathlib
sys.modules.update(dict.fromkeys(["torch", "dvc", "mlflow", "fer.training"]))
from fer.features.inputs import Segments
from fer.inference import predictor, samples, sources
import fer.models.hybrid.measures
card = predictor.Card.read(pathlib.Path({str(model_folder)!r}))
sampler = samples.Sampler(card, Segments(size_px=48, count=4), True, predictor.Options(clip=True))
(window,) = sampler.windows(sampler.tracked(sources.File.at(pathlib.Path({str(smile)!r}))))
print(sampler.inputs(next(sampler.samples(window)))["frames"].shape)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(1, 4, 3, 48, 48)\n"


def test_real_videos_give_the_right_faces_and_times(predictor, shared_data):
    leaving, faceless, single = (
        rows for _, rows in predictor.predict(shared_data / "videos").groupby("source")
    )
    assert set(faceless["status"]) == {"no_face"}
    assert set(single["face"]) == set(leaving["face"].dropna()) == {0}
    assert leaving["last_seen_s"].max() == pytest.approx(2.37, abs=0.04)
    assert set(leaving["status"][leaving["start_s"] > 2.39]) == {"no_face"}
    assert leaving["end_s"].max() == pytest.approx(6.4, abs=0.04)
