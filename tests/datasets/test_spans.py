import datetime
from pathlib import Path

import openpyxl
import pytest

from fer.datasets.manifest import Manifest, ingest, media_clips
from fer.datasets.recognise import recognise
from fer.media.clips import read_frames
from fer.runtime.errors import FerError
from fer.runtime.files import file_sha256
from tests.datasets import miniatures as mini


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spans")
    rgb = mini.face(size=(32, 32))
    mini.video(folder / "a.mp4", rgb, length=25 * 64)
    mini.frames(folder / "frames", [f"img{number}.png" for number in range(46, 56)], rgb)
    return folder


@pytest.fixture
def table(folder):
    def write(headings, *rows, path="a.mp4"):
        lines = [f"path;label;{headings}", *(f"{path};sad;{row}" for row in rows)]
        return mini.text(folder / "labels.csv", "\n".join(lines))

    return write


def spans(table, **named):
    return list(
        mini.rows(mini.read(table, cropped=False, columns=named), "start_s", "end_s").values()
    )


def test_each_row_is_a_clip_of_its_own_frames(table, tmp_path):
    source = recognise(table("start;end", "0.4;1", "1;1.2", "63;64", ";"))
    ingest(source, tmp_path)
    manifest = Manifest.load(tmp_path)
    clips = media_clips(manifest, Path(source.media))
    assert [sum(1 for _ in read_frames(clip)) for clip in clips[:3]] == [15, 5, 25]
    assert manifest.clips["clip"].tolist() == [
        "a.mp4 @0.4-1",
        "a.mp4 @1-1.2",
        "a.mp4 @63-64",
        "a.mp4",
    ]
    assert manifest.clips["sha256"].nunique() == 4
    assert {*manifest.clips["recording"]} == {
        manifest.clips["sha256"][3],
        file_sha256(clips[0].path),
    }
    assert "split by recording" in mini.notes(manifest)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start;end", "2;62.4"),
        ("Start time (s);End time (s)", "2,0;62,4"),
        ("StartTime;StopTime", "0:02;1:02.4"),
        ("Begin Time - hh:mm:ss.ms;End Time - hh:mm:ss.ms", "00:00:02,000;00:01:02.400"),
        ("Begin Time - ss.msec;End Time - ss.msec", "2.000;62.400"),
        ("from;to", "2 s;6.24E+01"),
        ("onset;duration", "2;60.4"),
        ("start_ms;end_ms", "2000;62400"),
        ("startSec;endSec", "2;62400 ms"),
        ("start (min);end (min)", "0:02;1.04"),
        ("OnsetFrame;OffsetFrame", "50;1559"),
        ("first frame;last frame", "50.0;1559"),
        ("start_frame;end_frame;t_start;t_end", "1;2;2;62.4"),
    ],
)
def test_times_as_people_write_them(table, headings, cells):
    assert spans(table(headings, cells)) == [(2, 62.4)]


def test_times_in_a_workbook(folder):
    book = openpyxl.Workbook()
    book.active.append(["path", "label", "start", "end"])
    book.active.append(["a.mp4", "sad", datetime.time(0, 0, 2, 500_000), datetime.timedelta(0, 61)])
    book.active.append(["a.mp4", "sad", datetime.time(1, 2), 63])
    book.active["C3"].number_format = "h:mm"  # what Excel makes of a typed 1:02
    book.save(folder / "labels.xlsx")
    assert spans(folder / "labels.xlsx") == [(2.5, 61), (62, 63)]


def test_frames_in_a_folder_go_by_the_numbers_in_their_names(table):
    assert spans(table("start frame;end frame", "47;55", path="frames")) == [(0.04, 0.4)]


def test_span_columns_can_be_named_or_turned_off(table):
    assert spans(table("von;bis", "1;2"), start="von", end="bis") == [(1, 2)]
    assert spans(table("start;end", "2024-01-02;2024-01-03"), start="", end="") == [(None, None)]
    assert spans(table("duration;offset", "64;3")) == [(None, None)]


@pytest.mark.parametrize(
    ("headings", "rows", "message"),
    [
        ("start;end", ["2;2"], r"row 2: the end \(2 s\) is not after"),
        ("start;end", ["-1;2"], "row 2: '-1' under 'start' is not a time"),
        ("start;end", ["1;1:75"], "row 2: '1:75' under 'end' is not a time"),
        ("start;end", ["1;1,500"], "row 2: .* decimals or thousands"),
        ("start_ms;end_ms", ["1;1.500"], "row 2: .* decimals or thousands"),
        ("start;end", ["0;50", "50;100"], "row 3: .*past the last frame.*start_frame"),
        ("start_frame;end_frame", ["0;1700"], "row 2: the recording has no frame 1700"),
        ("start;end", ["n/a;2"], "row 2: no time under 'start'"),
        ("start", ["1"], "'start' gives only one end"),
        ("start;end;fold", ["0;9;a", "1;2;a", "8;10;b"], "row 4: .*fold 'b'.*row 2"),
        ("start;end;subject", ["3;4;a", ";;b"], "row 2: .*subject 'a'.*row 3"),
    ],
)
def test_a_span_that_cannot_be_meant_is_refused(table, headings, rows, message):
    with pytest.raises(FerError, match=message):
        spans(table(headings, *rows))


def test_parts_that_only_touch_may_be_of_different_people(table):
    assert spans(table("start;end;subject", "0;1,500;a", "1,5;3;b")) == [(0, 1.5), (1.5, 3)]


def test_a_still_has_no_parts(table):
    with pytest.raises(FerError, match=r"img46\.png is a still"):
        spans(table("start;end", "0;1", path="frames/img46.png"))
