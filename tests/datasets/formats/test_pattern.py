import random
import re

import pytest

from fer.datasets.formats.pattern import layout
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini
from tests.datasets.miniatures import read, rows


@pytest.mark.parametrize("pattern", ["{subject}-{_}-{label}_{_}.mp4", "{subject}-{_}-{label}_{_}"])
def test_file_names_with_a_label_map(tmp_path, pattern):
    for name in ("01-02-03_01.mp4", "02-01-06_01.MP4", "trailer.mp4"):
        mini.video(tmp_path / "clips" / name)
    mini.text(tmp_path / "clips/01-02-03_01.txt")
    manifest = read(tmp_path, pattern=pattern, label_map={"03": "happy", "06": "anger"})
    assert rows(manifest, "label", "subject", "problem") == {
        "01-02-03_01.mp4": ("happiness", "01", None),
        "02-01-06_01.MP4": ("anger", "02", None),
        "trailer.mp4": (None, None, "its name does not match the pattern"),
    }


def test_frame_folders_and_further_fields(tmp_path):
    mini.frames(tmp_path / "study/p1/sad_left", ["1.png", "2.png"])
    manifest = read(tmp_path / "study", pattern="{subject}/{label}_{camera}/")
    assert rows(manifest, "label", "subject", "meta_camera") == {
        "p1/sad_left": ("sadness", "p1", "left")
    }


@pytest.mark.parametrize("pattern", ["{subject}.mp4", "{label}{_}", "{label}-{label}", "{label}-{"])
def test_a_pattern_that_cannot_work_is_refused(tmp_path, pattern):
    with pytest.raises(FerError, match=re.escape(f"pattern {pattern!r}")):
        read(tmp_path, pattern=pattern)


def test_fields_come_back_from_any_name_built_with_the_pattern():
    rng = random.Random(0)
    for _ in range(200):
        names = rng.sample(["label", "subject", "fold", "_"], 4)
        pattern = "".join(f"{{{name}}}{rng.choice('-_. ()[]+*$^|')}" for name in names)
        values = {name: "".join(rng.choices("aB0é微", k=rng.randint(1, 6))) for name in names}
        found = re.fullmatch(layout(pattern), pattern.format(**values)).groupdict()
        assert found | {"_": values["_"]} == values


def test_kdef_as_the_manual_shows_it(tmp_path):
    for name in ("AF01ANS", "BF01AFS", "AM01HAS", "AF01ANFL", "AF31V"):
        mini.still(tmp_path / f"KDEF/{name[:4]}/{name}.JPG")
    codes = {"AF": "fear", "AN": "anger", "HA": "happiness"}
    manifest = read(tmp_path, pattern="{_:1}{subject:3}{label:2}S.JPG", label_map=codes)
    assert {c: row for c, row in rows(manifest, "label", "subject").items() if row[0]} == {
        "AF01/AF01ANS.JPG": ("anger", "F01"),
        "BF01/BF01AFS.JPG": ("fear", "F01"),
        "AM01/AM01HAS.JPG": ("happiness", "M01"),
    }
    every_view = read(tmp_path, pattern="{session:1}{subject:3}{label:2}{view}", label_map=codes)
    assert rows(every_view, "meta_session", "meta_view")["AF01/AF01ANFL.JPG"] == ("A", "FL")
    assert every_view.facts.skipped == ["AF31/AF31V.JPG"]


def test_jaffe_as_the_manual_shows_it(tmp_path):
    for name in ("KA.AN1.39", "NA.SU3.210"):
        mini.still(tmp_path / f"{name}.tiff")
    codes = {"AN": "anger", "SU": "surprise"}
    manifest = read(tmp_path, pattern="{subject}.{label:2}{_}.tiff", label_map=codes)
    assert list(rows(manifest, "label", "subject").values()) == [
        ("anger", "KA"),
        ("surprise", "NA"),
    ]


def test_people_in_names(tmp_path):
    for name in ("P_01-sad-math", "p1-fear-art", "p2-sad-math"):
        mini.still(tmp_path / f"{name}.png")

    def subjects(pattern, **columns):
        return read(tmp_path, pattern=pattern, columns=columns).clips["subject"].tolist()

    for field in ("subject", "person", "participant"):
        assert sorted(subjects(f"{{{field}}}-{{label}}-{{_}}")) == ["p1", "p1", "p2"]
    with pytest.raises(FerError, match="--columns subject=wer if so"):
        subjects("{wer}-{label}-{_}")
    with pytest.raises(FerError, match="both 'subject' and 'person'"):
        subjects("{person}-{label}-{subject}")
    assert len(set(subjects("{person}-{label}-{subject}", subject="person"))) == 2
