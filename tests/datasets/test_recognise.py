import shlex
import shutil
from pathlib import Path

import pytest

from fer.datasets.manifest import read_dataset
from fer.datasets.recognise import recognise
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini


def test_a_table_is_preferred_to_the_class_folders_beside_it(tmp_path):
    mini.still(tmp_path / "faces/sad/a.png")
    table = mini.text(tmp_path / "labels.csv", "path,label,subject\nfaces/sad/a.png,sad,1")
    mini.text(tmp_path / "old.csv.gz", "damaged")
    mini.text(tmp_path / "people.csv", "subject,age\n1,30")
    source = recognise(tmp_path, pattern=None)
    assert (source.format, source.path) == ("table", str(table))
    assert source.media == str(tmp_path / "faces/sad")


def test_ambiguity_lists_the_candidates_and_a_format_settles_it(tmp_path):
    mini.build_bu3dfe(tmp_path / "a")
    mini.build_ck48(tmp_path / "b")
    with pytest.raises(FerError, match=r"/a --format bu-3dfe\n.*/b --format ck48"):
        recognise(tmp_path)
    assert recognise(tmp_path, "ck48").media == str(tmp_path / "b")


def test_class_folders_per_person_point_to_a_pattern(tmp_path):
    mini.still(tmp_path / "p1/sad/a.png")
    mini.still(tmp_path / "p2/sad/a.png")
    with pytest.raises(FerError, match=r"(?s)several ways.*--pattern"):
        recognise(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no known dataset"),
        ({"format": "mmi"}, "nothing laid out as mmi"),
        ({"format": "mmj"}, "unknown format 'mmj'.*mmi"),
        ({"format": "pattern"}, "needs --pattern"),
        ({"format": "mmi", "pattern": "{label}"}, "does not go with"),
        ({"pattern": "{label}_x"}, "no video, picture or frame folder matches"),
        ({"shape": "round"}, "shape: .*'round'"),
    ],
)
def test_what_cannot_be_recognised_is_explained(tmp_path, options, message):
    mini.still(tmp_path / "a.png")
    with pytest.raises(FerError, match=message):
        recognise(tmp_path, **options)


def test_media_that_would_take_in_the_workspace_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "work"))
    mini.still(tmp_path / "sad/a.png")
    with pytest.raises(FerError, match="also holds this workspace"):
        recognise(tmp_path)


def class_folders(root):
    mini.still(root / "sad/a.png")
    return root


@pytest.mark.parametrize(
    "build",
    [
        class_folders,
        mini.build_raf_db,
        mini.build_ferplus,
        mini.build_mafw,
        mini.build_ferv39k,
        mini.build_full_affectnet,
    ],
)
@pytest.mark.parametrize("outer", [".", "first"])
def test_each_hint_for_a_nested_copy_leads_to_one_copy(tmp_path, build, outer):
    single = build(tmp_path / "single")
    root = tmp_path / "my data"
    shutil.copytree(single, root / outer)
    shutil.copytree(single, root / "copy")
    with pytest.raises(FerError, match="several ways") as refusal:
        recognise(root)
    hints = [shlex.split(line) for line in str(refusal.value).splitlines() if line[0] == " "]
    sources = [recognise(Path(path), format) for path, _, format in hints]
    assert len({(source.path, source.media) for source in sources}) == len(hints) > 1
    for source in sources:
        expected = mini.read(single, source.format, cropped=True).clips["label"]
        found = read_dataset(source.model_copy(update={"cropped": True})).clips["label"]
        assert found.tolist() == expected.tolist()
