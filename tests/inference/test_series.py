"""Steps, frames, smoothing, measures, chosen classes, and the live stream."""

import tracemalloc

import cv2
import numpy as np
import pandas as pd
import pytest

import fer
from fer.demo import actions
from fer.demo.draw import Pose, draw_face
from fer.inference.measures import MEASURES
from fer.media.writer import VideoWriter
from fer.runtime.errors import FerError
from tests.faces.scenes import person, portrait, resized, scene
from tests.inference.test_predictor import RGB_VIDEO, answers, same
from tests.inference.untrained import probabilities, save_untrained


@pytest.fixture(scope="module")
def of_stills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    return fer.load(save_untrained(folder, "mlcnn", shape="still", levels=["low", "high"]))


@pytest.mark.parametrize(
    ("step_s", "starts_s"),
    [(0.2, [0, 0.2, 0.4, 0.6, 0.8]), (0.4, [0, 0.4, 0.8]), (0.7, [0, 0.7]), (9, [0])],
)
def test_the_step_sets_where_windows_start(predictor, smile, step_s, starts_s):
    assert predictor.predict(smile, window_s=0.4, step_s=step_s)["start_s"].tolist() == starts_s


def test_a_model_of_stills_answers_for_each_frame_and_reads_more_of_a_longer_window(
    of_stills, smile, smile_track
):
    frames = [smile_track.take([n]) for n in range(30)]
    each = answers("mlcnn", frames, shape="still", levels=["l", "h"])
    table = of_stills.predict(smile, per_frame=True)
    assert table["frame"].tolist() == [*range(30)]
    assert table["time_s"].tolist() == same(np.arange(30) / 25)
    assert probabilities(table) == same(each)
    assert probabilities(of_stills.predict(smile, window_s=1))[0] == same(each[[6, 18]].mean(0))


def test_a_model_of_clips_gets_the_window_around_each_frame(predictor, smile, smile_track):
    table = predictor.predict(smile, per_frame=True).iloc[[0, 10, 15, 29]]
    windows = [smile_track.take(range(start, start + 20)) for start in (0, 0, 5, 10)]
    assert probabilities(table) == same(answers("dfscn", windows))
    assert table["left"].tolist() == pytest.approx(smile_track.boxes[[0, 10, 15, 29], 0], abs=0.01)


def test_frames_keep_their_own_times_and_faces(tmp_path, of_stills):
    pair = scene((1, Pose(x=0.25)), (2, Pose(x=0.75)))
    with VideoWriter(tmp_path / "uneven.mp4") as writer:
        for rgb, time_s in zip([pair, scene(), pair], [0, 0.5, 0.52], strict=True):
            writer.write(rgb, time_s)
    table = of_stills.predict(tmp_path / "uneven.mp4", per_frame=True, plot=tmp_path / "a.svg")
    assert table["time_s"].tolist() == [0, 0, 0.5, 0.52, 0.52]
    assert table["face"].fillna(-1).tolist() == [0, 1, -1, 0, 1]


def test_smoothing_is_a_centred_mean_of_each_faces_own_answers(of_stills, crossing):
    plain, steady = (of_stills.predict(crossing, per_frame=True, smooth_s=s) for s in (None, 0.4))
    assert steady["status"].equals(plain["status"])
    shares = plain.filter(regex="^(p|intensity)_").columns
    for place, row in plain[plain["status"] == "ok"].iterrows():
        near = (plain["face"] == row["face"]) & (abs(plain["time_s"] - row["time_s"]) < 0.201)
        assert steady.loc[place, shares].tolist() == same(plain.loc[near, shares].mean().tolist())
    answered = steady.dropna(subset="label")
    assert (answered.filter(regex="^p_").idxmax(axis=1) == "p_" + answered["label"]).all()


def test_chosen_classes_share_all_the_probability(predictor, smile):
    whole = predictor.predict(smile)[["p_anger", "p_happiness"]].to_numpy()
    table = predictor.predict(smile, classes="Happy, anger")
    assert probabilities(table) == same(whole / whole.sum(1, keepdims=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["anger", "joyless"]}, "no class 'joyless'; it knows anger, happiness"),
        ({"classes": "anger"}, "at least two"),
        ({"step_s": 0}, "a step lasts"),
        ({"smooth_s": 1, "clip": True}, "not both"),
        ({"step_s": 1, "per_frame": True}, "not both"),
    ],
)
def test_bad_options_are_refused(predictor, options, message):
    with pytest.raises(FerError, match=message):
        predictor.predict("a.mp4", **options)


def measured(predictor, *pictures):
    return predictor.predict(pictures, colour_order="rgb", measures=True)[[*MEASURES]]


def test_measures_follow_the_face_and_not_its_size(of_stills):
    names = ["neutral", "surprise", "happiness", "anger", "sadness"]
    faces = [draw_face(person(0), name, size_px=(640, 480)) for name in names]
    table = measured(of_stills, *faces).set_axis(names)
    assert table[["brow_raise", "eye_opening", "mouth_opening"]].idxmax().eq("surprise").all()
    assert table[["lip_corner_raise", "mouth_width"]].idxmax().eq("happiness").all()
    assert table["lip_corner_raise"].idxmin() == "sadness"
    assert table["brow_lowering"]["anger"] > table["brow_lowering"]["sadness"]
    smaller = measured(of_stills, *(resized(face, 0.5) for face in faces)).set_axis(names)
    assert abs(smaller - table).filter(regex="brow|eye|lip|mouth").to_numpy().max() < 0.02
    assert measured(of_stills, portrait(roll_deg=20))["roll_deg"][0] == pytest.approx(20, abs=4)
    assert table["tracking_confidence"].between(0.5, 1).all()


def test_each_blink_is_counted_once_however_rows_overlap(monkeypatch, tmp_path, of_stills):
    monkeypatch.setitem(actions.EXPRESSIONS, "blink", actions.Actions(lid_raise=-4))
    awake, shut = (draw_face(person(0), name, size_px=(480, 360)) for name in ("neutral", "blink"))
    frames = ([awake] * 10 + [shut] * 3) * 2 + [awake] * 4
    for options in {}, {"clip": True}, {"per_frame": True}:
        file = tmp_path / "summary.csv"
        table = of_stills.predict(frames, **RGB_VIDEO, measures=True, summary=file, **options)
        assert table["blinks"].sum() == pd.read_csv(file)["blinks"].item() == 2
    assert table["frame"][table["blinks"] > 0].tolist() == [10, 23]


def test_a_webcam_loop_gives_a_files_rows(of_stills, crossing):
    camera, stream, rows = cv2.VideoCapture(str(crossing)), of_stills.stream(measures=True), []
    frames, buffer = [], None
    while (read := camera.read(buffer))[0]:
        buffer = read[1]
        rows += stream.push(buffer, 1e9 + len(frames) / 25, colour_order="bgr")
        frames.append(buffer.copy())
    live = pd.DataFrame(rows)
    table = of_stills.predict(
        frames, colour_order="bgr", frames_per_s=25, per_frame=True, measures=True
    ).dropna(subset="face")
    assert list(live) == list(table)[1:]
    assert live["face"].tolist() == table["face"].tolist()
    assert set(live["face"]) == {0, 1}
    assert (live["time_s"] - 1e9).tolist() == pytest.approx(table["time_s"].tolist(), abs=1e-5)
    np.testing.assert_allclose(probabilities(live), probabilities(table), atol=1e-3)


def test_a_streams_window_and_smoothing_end_at_its_latest_frame(predictor, smile_frames):
    plain, steady = predictor.stream(window_s=0.39), predictor.stream(window_s=0.39, smooth_s=0.1)
    rows, smoothed = (
        pd.DataFrame(one.push(rgb, n / 25, "rgb")[0] for n, rgb in enumerate(smile_frames[:20]))
        for one in (plain, steady)
    )
    assert rows["status"].tolist() == ["too_short"] + ["ok"] * 19
    window = predictor.predict(smile_frames[:20], **RGB_VIDEO, window_s=0.4).iloc[-1:]
    assert probabilities(rows)[-1:] == same(probabilities(window))
    assert probabilities(smoothed)[-1] == same(probabilities(rows)[-3:].mean(0))
    assert plain.push(scene(), 1, "rgb") == []
    with pytest.raises(FerError, match="must grow"):
        plain.push(scene(), 1, "rgb")


def test_a_streams_memory_stays_flat(of_stills):
    stream, rgb, sizes = of_stills.stream(measures=True, smooth_s=1), portrait(), []
    tracemalloc.start()
    for number in range(120):
        stream.push(rgb, number / 4, "rgb")
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[59] < 60 * 1000  # a crop alone takes several times that a frame
