import pytest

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


def test_small_pictures_count_as_cropped_unless_the_user_says_otherwise(tmp_path):
    mini.still(tmp_path / "small/fear/a.png", mini.crop())
    mini.still(tmp_path / "large/fear/a.png")
    assert read(tmp_path / "small").facts.cropped
    assert not read(tmp_path / "small", cropped=False).facts.cropped
    assert not read(tmp_path / "large").facts.cropped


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
    assert read(tmp_path / "data").facts.notes[-1].endswith("behind them: sad.")
