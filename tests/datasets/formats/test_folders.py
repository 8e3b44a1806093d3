import pytest
from PIL import Image

from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini
from tests.datasets.miniatures import read, rows


def test_class_folders_under_splits_and_wrappers(tmp_path):
    root = tmp_path / "archive/data"
    mini.video(root / "Train/Happy/a.MP4")
    mini.frames(root / "Train/sad/take 1", ["2.png", "10.png"])
    mini.still(root / "val/happy/a.png")
    mini.still(root / "test/angry/a.png")
    mini.still(root / "cover.jpg")
    mini.text(root / "Train/Happy/._a.MP4")
    mini.text(tmp_path / "__MACOSX/data/test/angry/a.png")
    assert rows(read(tmp_path), "label", "split", "shape", "problem") == {
        "cover.jpg": (None, None, "still", "not in a class folder"),
        "Train/Happy/a.MP4": ("happiness", "train", "free", None),
        "Train/sad/take 1": ("sadness", "train", "free", None),
        "val/happy/a.png": ("happiness", "validation", "still", None),
        "test/angry/a.png": ("anger", "test", "still", None),
    }


def test_classes_of_ones_own_must_be_declared(tmp_path):
    mini.still(tmp_path / "bored/a.png")
    mini.still(tmp_path / "pain/a.png")
    with pytest.raises(FerError, match="unknown label 'bored', and also 'pain'"):
        read(tmp_path, "folders")
    manifest = read(tmp_path, label_map={"bored": "bored", "pain": "pain"})
    assert manifest.clips["label"].tolist() == ["bored", "pain"]


def test_a_linked_folder_is_not_passed_over_in_silence(tmp_path):
    mini.still(tmp_path / "data/fear/a.png")
    (tmp_path / "data/sad").symlink_to(mini.still(tmp_path / "other/a.png").parent)
    assert "behind them: sad." in mini.notes(read(tmp_path / "data"))


def test_an_animated_picture_is_a_clip(tmp_path):
    first, second = (Image.fromarray(mini.face(expression=e)) for e in ("neutral", "happiness"))
    names = ["sad/a.webp", "sad/a.tiff", "sad/takes/1.png", "sad/takes/2.png"]
    for name in names:
        first.save(mini.text(tmp_path / name), save_all=True, append_images=[second])
    assert rows(read(tmp_path), "shape") == dict.fromkeys(names, ("free",))
