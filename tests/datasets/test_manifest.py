import shutil
from pathlib import Path

import pandas as pd
import pytest

from fer.datasets.manifest import Manifest, ingest, media_clips
from fer.datasets.recognise import recognise
from fer.datasets.source import DatasetSource
from fer.media.clips import read_frames
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini


@pytest.mark.parametrize("build", [mini.build_oulu_casia, mini.build_fer2013, mini.build_crema_d])
def test_the_output_is_the_same_wherever_the_data_lies(tmp_path, build):
    copy = shutil.copytree(build(tmp_path / "here"), tmp_path / "over there")
    written = ingest(recognise(tmp_path / "here"), tmp_path / "a")
    ingest(source := recognise(copy), tmp_path / "b")
    for name in ("manifest.parquet", "dataset.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    loaded = Manifest.load(tmp_path / "a")
    pd.testing.assert_frame_equal(loaded.clips, written.clips)
    assert loaded.facts == written.facts
    assert next(read_frames(media_clips(loaded, Path(source.media))[0])).rgb.any()


def test_hashes_follow_content_and_frame_order_but_not_names_or_junk(tmp_path):
    faces = mini.face("a"), mini.face("b")
    for folder, names in {"x": ("1", "2"), "same": ("9", "10"), "reversed": ("2", "1")}.items():
        for name, rgb in zip(names, faces, strict=True):
            mini.still(tmp_path / f"data/sad/{folder}/{name}.png", rgb)
    mini.text(tmp_path / "data/sad/same/Thumbs.db")
    hashes = mini.rows(ingest(recognise(tmp_path / "data"), tmp_path / "out"), "sha256")
    assert hashes["sad/x"] == hashes["sad/same"] != hashes["sad/reversed"]


def test_relative_paths_work_and_an_empty_file_is_left_to_the_decoder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mini.text(Path("raw/a.mp4"))
    mini.text(Path("raw/labels.csv"), "path,label\na.mp4,sad")
    source = DatasetSource(path="raw/labels.csv", media="raw", format="table", synthetic=True)
    manifest = ingest(source, Path("out"))
    assert mini.rows(manifest, "path", "problem") == {"a.mp4": ("a.mp4", None)}
    assert manifest.facts.synthetic
    shutil.rmtree("raw")
    with pytest.raises(FerError, match="no such file"):
        ingest(source, Path("out"))


@pytest.mark.parametrize(
    ("name", "form", "clips", "people", "classes", "stills"),
    [
        ("javanese", "table", 192, 8, 6, False),
        ("london", "table", 102, 51, 2, True),
        ("crema-d", "crema-d", 6, 1, 6, False),
    ],
)
def test_real_datasets(shared_data, name, form, clips, people, classes, stills):
    manifest = mini.read(shared_data / name)
    table, facts = manifest.clips, manifest.facts
    assert (facts.format, facts.stills, facts.cropped) == (form, stills, False)
    assert table[["clip", "subject", "label", "problem"]].nunique().tolist() == [
        clips,
        people,
        classes,
        0,
    ]


def test_real_clips_get_the_same_labels_from_names_folders_and_their_table(shared_data, tmp_path):
    clips = shared_data / "javanese/clips"
    expected = mini.rows(mini.read(clips.parent), "label", "subject")
    codes = dict(enumerate(["neutral", "sad", "happy", "surprise", "fear", "angry"], 1))
    named = mini.read(clips, pattern="{subject}-{_}-{label}_{_}.mp4", label_map=codes)
    assert mini.rows(named, "label", "subject") == expected
    for clip, (label, _) in expected.items():
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / clip).symlink_to(clips / clip)
    in_folders = mini.rows(mini.read(tmp_path), "label")
    assert in_folders == {f"{label}/{clip}": (label,) for clip, (label, _) in expected.items()}
