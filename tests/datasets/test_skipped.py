import pytest

from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini


def check(manifest, *names):
    assert sorted(manifest.facts.skipped) == sorted(names)
    assert all(name in mini.notes(manifest) for name in names)


def test_in_class_folders(tmp_path):
    mini.frames(tmp_path / "sad/take", ["1.png", "2.png"])
    names = ["cover.jpg", "fear/a.CR2", "sad/b.psd", "sad/c.3fr", "sad/take/3.dng"]
    for name in (*names, "sad/notes.txt", "sad/.hidden.png"):
        mini.text(tmp_path / name)
    check(mini.read(tmp_path), *names)


def test_beside_a_tables_clips(tmp_path):
    for name in ("a.png", "forgotten.png"):
        mini.still(tmp_path / name)
    check(mini.read(mini.text(tmp_path / "labels.csv", "path,label\na.png,sad")), "forgotten.png")


def test_in_a_folder_where_a_pattern_matches_nothing(tmp_path):
    names = ["day1/trailer.mp4", "day2/2_sad.nef"]
    for name in ("day1/1_sad.png", *names):
        mini.text(tmp_path / name)
    check(mini.read(tmp_path, pattern="{subject}_{label}"), *names)


def test_in_a_published_layout_with_too_many_to_print(tmp_path):
    mini.build_crema_d(tmp_path)
    for number in range(12):
        mini.text(tmp_path / f"VideoFlash/take{number}.flv")
    manifest = mini.read(tmp_path)
    assert len(manifest.facts.skipped) == 12
    assert "take9.flv and 2 more" in mini.notes(manifest)


def test_where_nothing_can_be_read(tmp_path):
    mini.text(tmp_path / "sad/a.cr2")
    with pytest.raises(FerError, match=r"cannot be read: sad/a\.cr2"):
        mini.read(tmp_path)
