import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from fer.inference.annotate import annotate
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame
from fer.runtime.errors import FerError
from tests.faces.scenes import BLACK, portrait


def test_the_video_keeps_its_times_and_draws_a_box_on_each_face(tmp_path, predictor, crossing):
    predictor.predict(crossing, video=tmp_path / "drawn.mp4", landmarks=tmp_path / "points.csv")
    before, after = (list(read_frames(Clip(file))) for file in (crossing, tmp_path / "drawn.mp4"))
    assert [frame.time_s for frame in after] == pytest.approx([frame.time_s for frame in before])
    marks = pd.read_csv(tmp_path / "points.csv").round()
    assert marks["face"].nunique() == 2
    for frame, left, right, bottom in (
        marks[["frame", "left", "right", "bottom"]].astype(int).values
    ):
        change = abs(after[frame].rgb.astype(int) - before[frame].rgb).max(-1)
        assert change[bottom, left:right].mean() > 15
        assert change[-10:].mean() < 5


def test_a_frame_shows_the_window_whose_middle_is_nearest(tmp_path):
    rows = {"face": 0, "start_s": [0, 1], "end_s": [2, 3], "label": ["a", "a longer one"]}
    facts = {
        "status": "ok",
        "problem": None,
        "p_a": 1.0,
        "person_calibrated": False,
        "synthetic_model": False,
    }
    box = {"face": 0, "left": 50, "top": 50, "right": 60, "bottom": 60}
    frames = [Frame(n, time_s, BLACK) for n, time_s in enumerate([0, 1.4, 1.6, 2.9])]
    marks = (box | {"frame": frame.number} for frame in frames)
    annotate(iter(frames), marks, pd.DataFrame(rows | facts), tmp_path / "drawn.mp4")
    drawn = read_frames(Clip(tmp_path / "drawn.mp4"))
    widths = [np.flatnonzero((frame.rgb[..., 0] > 128).any(0)).max() for frame in drawn]
    assert widths[0] == widths[1] < widths[2] == widths[3]


def test_names_stay_text_in_the_plot(tmp_path, predictor, smile):
    file = shutil.copy(smile, tmp_path / "=$\\nomath$ <script>-->&\x1b.mp4")
    predictor.predict(file, plot=tmp_path / "plot.svg")
    tags = {element.tag for element in ElementTree.parse(tmp_path / "plot.svg").iter()}
    assert not any(tag.endswith("script") for tag in tags)
    assert "$\\nomath$ &lt;script&gt;" in (tmp_path / "plot.svg").read_text()


def test_a_faceless_picture_is_drawn_and_a_missing_one_is_not(tmp_path, predictor):
    outputs = {"plot": tmp_path / "plot.png", "video": tmp_path / "drawn.mp4"}
    predictor.predict(tmp_path / "missing.png", **outputs)
    assert not any(tmp_path.iterdir())
    predictor.predict(BLACK, colour_order="rgb", **outputs)
    assert all(file.exists() for file in outputs.values())


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ("a.mp4", {"video": "a.mp4"}, "is an input"),
        ("a.mp4", {"video": "link.mp4"}, "is an input"),
        ("a.mp4", {"video": "new/../a.mp4"}, "is an input"),
        ("frames", {"plot": "frames/1.png"}, "is an input"),
        ("frames", {"plot": "frames/1.png", "frame_folders": True}, "is an input"),
        ("frames", {"video": "a.mp4", "calibrate_with": "a.mp4"}, "is an input"),
        ("a.mp4", {"out": "card.json"}, "is an input"),
        *(
            ("frames", {option: f"precious.{suffix}"}, "is not an earlier output")
            for option, suffixes in {
                "out": "csv json parquet",
                "video": "mp4",
                "plot": "svg",
            }.items()
            for suffix in suffixes.split()
        ),
        ("a.mp4", {"landmarks": "labels.csv"}, "is not an earlier output"),
        ("a.mp4", {"out": "x.csv", "landmarks": "./x.csv"}, "a file of its own"),
        ("a.mp4", {"out": "x.xlsx"}, r"must end in \.csv or \.parquet or \.json"),
        ("a.mp4", {"out": "a.mp4/x.csv"}, "not a folder that can be written to"),
        (["a.mp4", "frames"], {"plot": "x.png"}, "one input, and there are 2; name a folder"),
    ],
)
def test_bad_outputs_are_refused_before_any_work(
    tmp_path, monkeypatch, predictor, model_folder, inputs, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frames").mkdir()
    for name in "a.mp4", "frames/1.png":
        (tmp_path / name).write_text("precious")
    for suffix in "csv", "json", "parquet", "mp4", "svg":
        (tmp_path / f"precious.{suffix}").write_text("[1]")
    (tmp_path / "labels.csv").write_text("path,label,subject\na.mp4,anger,1\n")
    (tmp_path / "link.mp4").symlink_to("a.mp4")
    (tmp_path / "card.json").symlink_to(model_folder / "model.json")
    with pytest.raises(FerError, match=message):
        predictor.predict(inputs, **options)


@pytest.mark.parametrize(("table", "plot"), [("csv", "png"), ("json", "svg"), ("parquet", "pdf")])
def test_earlier_outputs_are_replaced_unless_they_were_edited(tmp_path, predictor, table, plot):
    names = {"out": f"a.{table}", "landmarks": f"b.{table}", "video": "c.mp4", "plot": f"d.{plot}"}
    files = {option: tmp_path / name for option, name in names.items()}
    for picture in BLACK, portrait(), BLACK:
        predictor.predict(picture, colour_order="rgb", **files)
    rows = getattr(pd, f"read_{table}")(files["out"])
    assert rows["status"].tolist() == ["no_face"]
    getattr(rows.assign(checked=True), f"to_{table}")(files["out"])
    with pytest.raises(FerError, match="is not an earlier output"):
        predictor.predict(BLACK, colour_order="rgb", **files)


def test_predictions_that_became_labels_are_kept(tmp_path, monkeypatch, predictor, smile):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    label = predictor.predict(smile, clip=True, out=(file := tmp_path / "a.csv"))["label"][0]
    written = file.read_text()
    file.write_text(written.replace(f'"{label}"', '"fear"'))
    with pytest.raises(FerError, match="is not an earlier output"):
        predictor.predict(smile, out=file)
    file.write_text(written)
    (tmp_path / "params.yaml").write_text("datasets: {mine: {path: a.csv}}")
    with pytest.raises(FerError, match="is a dataset's label table"):
        predictor.predict(smile, out=file)
