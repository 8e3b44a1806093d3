import bz2
import gzip
import lzma
import shutil
import zipfile
from compression import zstd

import numpy as np
import pytest

from fer.datasets.manifest import media_clips, read_dataset
from fer.datasets.recognise import recognise
from fer.media.clips import read_frames
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini
from tests.datasets.miniatures import read, rows


@pytest.fixture
def root(tmp_path):
    return tmp_path / "Mes données (2)" / "unzipped"


def first_frame(path, row=0):
    source = recognise(path)
    return next(read_frames(media_clips(read_dataset(source), path / source.media)[row])).rgb


def test_ckplus(root):
    source = recognise(mini.build_ckplus(root, frames=2).parent)
    assert source.path.endswith("Emotion_labels/Emotion")
    assert source.media.endswith("/cohn-kanade-images")
    found = rows(read_dataset(source), "label", "subject", "shape", "problem")
    assert len(found) == 16
    assert [found[f"S011_00{code}"][0] for code in range(1, 8)] == [
        *("anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")
    ]
    assert found["S005_003"] == ("disgust", "S005", "onset", None)
    assert found["S005_008"] == found["S005_009"] == (None, "S005", "onset", "unlabelled")

    with pytest.raises(FerError, match=r"Emotion_labels\.zip"):
        read(root / "extended-cohn-kanade-images")
    next(root.rglob("S011_002*emotion.txt")).write_text("8.5")
    with pytest.raises(FerError, match=r"S011_002.*code from 0 to 7"):
        read(root)
    shutil.rmtree(f"{source.media}/S011")
    with pytest.raises(FerError, match=r"S011_001.*frames are missing"):
        read(root)


def test_ck48_keeps_subjects_and_takes_each_picture_once(root):
    manifest = read(mini.build_ck48(root))
    found = rows(manifest, "label", "subject", "problem")
    assert {clip: row for clip, row in found.items() if not row[2]} == {
        "S010_006_00000015": ("happiness", "S010", None),
        "S138_008_00000009": ("contempt", "S138", None),
    }
    assert len(found) == 4
    assert (manifest.facts.format, manifest.facts.cropped, manifest.facts.stills) == (
        "ck48",
        True,
        True,
    )


def test_mmi(root):
    manifest = read(mini.build_mmi(root).parent)
    assert manifest.facts.sideways
    assert rows(manifest, "label", "subject", "shape", "problem") == {
        "2/S001-002.avi": ("happiness", "S001", "arc", None),
        "224/S002-106.avi": (None, "S002", "arc", "emotion code 9 is none of the six expressions"),
        "300/S021-001.avi": ("anger", "S021", "arc", "profile view"),
        "400/S028-001.avi": (None, "S028", "arc", "unlabelled"),
        "1841/S035-004.avi": ("surprise", "S035", "arc", None),
        "2000/S040-001.jpg": (None, "S040", "still", "unlabelled"),
    }
    next(root.rglob("S001-002.xml")).write_text("<Clip")
    assert rows(read(root), "problem")["2/S001-002.avi"] == ("its XML annotation is damaged",)


def test_gemep_fera_takes_the_users_table_and_says_so(root):
    with pytest.raises(FerError, match=r"unconfirmed\. Write a table"):
        read(mini.build_gemep_fera(root))
    table = (
        "clip,label,subject\ntraining/train_001,joy,1\ntraining/train_002/train_002.avi,relief,2"
    )
    mini.text(root / "mine.csv", table)
    for manifest in (read(root), read(root / "mine.csv", "gemep-fera")):
        assert rows(manifest, "label", "subject") == {
            "train_001/train_001.avi": ("happiness", "1"),
            "train_002/train_002.avi": ("relief", "2"),
        }
        assert "your table" in manifest.facts.notes[0]


def test_afew(root):
    manifest = read(mini.build_afew(root))
    assert rows(manifest, "label", "split", "problem") == {
        "train/005153760": ("disgust", "train", None),
        "val/005153760": ("surprise", "test", None),
        "test/000001000": (None, None, "unlabelled"),
    }
    assert not manifest.facts.has_subjects
    assert first_frame(root).shape == (120, 160, 3)


def test_oulu_casia(root):
    assert recognise(mini.build_oulu_casia(root)).media.endswith("OriginalImg/VL/Strong")
    for folder, cropped in ((".", False), ("OriginalImg/NI", False), ("PreProcessImg", True)):
        manifest = read(root / folder)
        assert manifest.facts.cropped == cropped
        assert rows(manifest, "label", "subject", "shape") == {
            "P001/Anger": ("anger", "P001", "onset"),
            "P012/Happiness": ("happiness", "P012", "onset"),
        }


def test_bu3dfe(root):
    manifest = read(mini.build_bu3dfe(root))
    assert manifest.facts.levels == ["low", "normal", "high", "very high"]
    assert rows(manifest, "label", "subject", "level", "meta_sex", "meta_race") == {
        "F0001_AN01WH": ("anger", "F0001", 0, "female", "WH"),
        "F0001_NE00WH": ("neutral", "F0001", None, "female", "WH"),
        "M0001_HA04AE": ("happiness", "M0001", 3, "male", "AE"),
    }


def test_ravdess_takes_each_recording_once(root):
    manifest = read(mini.build_ravdess(root))
    assert manifest.clips["problem"].value_counts().to_dict() == {"duplicate recording": 4}
    found = rows(manifest, "label", "subject", "level", "fold", "meta_sex", "problem")
    assert found["01-01-01-01-01-01"] == ("neutral", "01", None, None, "male", None)
    assert found["01-06-02-02-01-02"] == ("fear", "02", 1, None, "female", None)


def test_published_folds_are_used_once_each_has_clips(root):
    clips = read(mini.build_ravdess(root, actors=(1, 2, 3, 8, 10))).clips
    folds = dict(zip(clips["subject"], clips["fold"], strict=True))
    assert folds == {"01": "5", "02": "1", "03": "2", "08": "4", "10": "3"}


def test_crema_d(root):
    for actor in (1018, 1072, 1073, 1091):
        mini.video(root / f"VideoFlash/{actor}_TIE_DIS_XX.flv")
    manifest = read(mini.build_crema_d(root))
    found = rows(manifest, "label", "level", "fold", "meta_age")
    assert found["1001_IEO_HAP_LO"] == ("happiness", 0, "1", "51")
    assert found["1001_IEO_ANG_HI"] == ("anger", 2, "1", "51")
    assert found["1019_DFA_NEU_XX"] == ("neutral", None, "2", None)
    assert found["1040_ITH_SAD_X"] == ("sadness", None, "3", None)
    assert [found[f"{actor}_TIE_DIS_XX"][2] for actor in (1018, 1072, 1073, 1091)] == list("1455")
    assert {clip: why[:12] for clip, (why,) in rows(manifest, "problem").items() if why} == {
        "1002_DFA_FEA_XX": "Git LFS stub",
        "1076_MTI_SAD_XX": "known broken",
    }


def test_a_download_of_nothing_but_stubs_says_so(root):
    mini.text(root / "VideoFlash/1001_DFA_ANG_XX.flv", mini.LFS_STUB)
    with pytest.raises(FerError, match=r"no usable clips.*git lfs pull"):
        read(root)


@pytest.mark.parametrize("given", [".", "icml_face_data.csv"])
def test_fer2013(root, given):
    manifest = read(mini.build_fer2013(root) / given)
    assert (manifest.facts.cropped, manifest.facts.has_subjects) == (True, False)
    assert list(rows(manifest, "label", "split", "problem").values()) == [
        ("anger", "train", None),
        ("happiness", "train", None),
        ("neutral", "train", None),
        ("surprise", "validation", None),
        ("sadness", "test", None),
        ("fear", "test", "blank picture"),
    ]
    assert np.array_equal(first_frame(root / given, 3)[..., 0], mini.crop("3")[..., 1])


@pytest.mark.parametrize("pixels", ["1 2 3", "x", "300 " * 2304])
def test_fer2013_names_a_damaged_row(root, pixels):
    with (mini.build_fer2013(root) / "fer2013.csv").open("a") as table:
        table.write(f"0,{pixels},Training\n")
    with pytest.raises(FerError, match=r"fer2013\.csv, row 8: damaged"):
        read(root)


def test_ferplus(root):
    with pytest.raises(FerError, match=r"(?s)several ways.*--format fer2013.*--format ferplus"):
        read(mini.build_ferplus(root))
    votes = root / "fer2013new.csv"
    for manifest in (read(root, "ferplus"), read(votes)):
        assert list(rows(manifest, "label", "problem").values()) == [
            (None, "no majority"),
            (None, "left out of FER+"),
            ("contempt", None),
            (None, "voted unknown"),
            ("happiness", None),
            (None, "no majority"),
        ]
    votes.write_text(votes.read_text().replace("Training,,0,0,0,0,0,0,0,0,0,10\n", ""))
    with pytest.raises(FerError, match="do not line up"):
        read(votes)


@pytest.mark.parametrize("build", [mini.build_raf_db, mini.build_raf_db_kaggle])
def test_raf_db(root, build):
    manifest = read(build(root))
    assert manifest.facts.cropped
    assert rows(manifest, "label", "split") == {
        "train_00001": ("sadness", "train"),
        "test_0001": ("surprise", "test"),
    }


def test_raf_db_falls_back_on_the_originals_and_names_a_missing_one(root):
    shutil.rmtree(mini.build_raf_db(root) / "basic/Image/aligned")
    assert not read(root).facts.cropped
    (root / "basic/Image/original/test_0001.jpg").unlink()
    with pytest.raises(FerError, match=r"row 2: missing file 'test_0001\.jpg'"):
        read(root)


def test_dfew_in_each_of_its_forms(root):
    mini.build_dfew(root)
    for form in ("clip_224x224", "clip_224x224_16f", "original"):
        assert recognise(root).media.endswith(form)
        assert read(root).facts.cropped == (form != "original")
        assert rows(read(root), "label", "fold", "problem") == {
            "00001": ("happiness", "1", None),
            "00002": ("sadness", "2", None),
            "00003": ("neutral", "3", None),
            "00004": ("anger", "4", None),
            "00005": ("surprise", "5", None),
            "00006": (None, None, "in none of the official folds"),
        }
        shutil.rmtree(root / "Clip" / form)
    with pytest.raises(FerError, match=r"set_1\.csv, row 2: missing clip 1"):
        read(root)


def test_dfew_with_its_table_folders_as_the_owners_zip_them(root):
    for folder in list(mini.build_dfew(root).glob("EmoLabel_DataSplit/*")):
        folder.rename(folder.with_name(folder.name.replace("-", "_")))
    assert rows(read(root), "label", "fold")["00002"] == ("sadness", "2")


def test_ferplus_has_the_owners_names_and_keeps_the_votes(root):
    votes = mini.build_ferplus(root) / "fer2013new.csv"
    renumbered = votes.read_text().replace("02.png", "01.png").replace("05.png", "04.png")
    votes.write_text(renumbered)
    manifest = read(votes, label_map={"contempt": "disgust", "sadness": ""})
    assert rows(manifest, "votes_neutral", "votes_disgust") == {
        "fer0000000": (0.4, 0.2),
        "row 3": (None, None),
        "fer0000001": (0.1, 0.4),
        "fer0000003": (0, 0),
        "fer0000004": (0, 0),
        "fer0000004 (2)": (0.5, 0),
    }
    assert not {"votes_contempt", "votes_sadness"} & {*manifest.clips}
    assert read(root / "fer2013.csv").clips.filter(like="votes_").empty


def test_ferplus_takes_the_votes_that_the_owners_train_on_where_they_are_present(root):
    for part, line in {
        "Train": 'fer0000000.png,"(0, 0, 48, 48)",0,0,0,1,9,0,0,0,0,0',
        "Valid": 'fer0000003.png,"(0, 0, 48, 48)",0,0,8,0,2,0,0,0,0,0',
        "Test": "fer0000004.png,0,5,5,0,0,0,0,0,0,0",
    }.items():
        mini.text(root / f"data/FER2013{part}/label.csv", line)
    manifest = read(mini.build_ferplus(root), "ferplus")
    labels = manifest.clips["label"].fillna(manifest.clips["problem"]).tolist()
    left_out = "left out of FER+"
    assert labels == ["anger", left_out, left_out, "surprise", "no majority", left_out]


@pytest.mark.parametrize("suffix", ["bz2", "gz", "xz", "zst", "zip"])
def test_compressed_tables_equal_the_plain_ones(tmp_path, suffix):
    plain = mini.build_ferplus(tmp_path / "plain")
    for name in ("fer2013.csv", "fer2013new.csv"):
        packed, data = mini.text(tmp_path / f"packed/{name}.{suffix}"), (plain / name).read_bytes()
        if suffix == "zip":
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(name, data)
        else:
            module = {"bz2": bz2, "gz": gzip, "xz": lzma, "zst": zstd}[suffix]
            packed.write_bytes(module.compress(data))
    source, columns = recognise(packed), ("label", "split", "data")
    assert rows(read_dataset(source), *columns) == rows(read(plain, "ferplus"), *columns)
    faces = packed.with_name(f"fer2013.csv.{suffix}")
    faces.write_bytes(faces.read_bytes()[:-200])
    with pytest.raises(FerError, match=rf"fer2013\.csv\.{suffix}: damaged"):
        read_dataset(source)


def test_affectnet(root):
    manifest = read(mini.build_affectnet(root))
    assert (manifest.facts.format, manifest.facts.cropped) == ("affectnet", True)
    assert rows(manifest, "label", "split") == {
        "train/0": ("happiness", "train"),
        "train/3": ("contempt", "train"),
        "val/0": ("anger", "test"),
    }
    np.save(root / "val_set/annotations/0_exp.npy", {"a pickle": 1})
    with pytest.raises(FerError, match=r"0_exp\.npy: expected one expression code"):
        read(root)


def test_the_full_affectnet(root):
    manifest = read(mini.build_full_affectnet(root))
    assert list(rows(manifest, "label", "split", "problem", "meta_valence").values()) == [
        ("sadness", "train", None, "-0.5"),
        (None, "train", "none of the expressions", "-0.5"),
        (None, "train", "not a face", "-0.5"),
        ("disgust", "test", None, "-0.5"),
    ]
    assert "1 listed pictures are missing, such as 689/" in mini.notes(manifest)


def test_mafw_in_each_of_its_forms(root):
    mini.build_mafw(root)
    for form in ("frames", "clips"):
        manifest = read(root, label_map={"helplessness": "sadness"})
        assert manifest.facts.cropped == (form == "frames")
        assert rows(manifest, "label", "fold", "problem") == {
            "00001": ("anger", "1", None),
            "00002": ("anxiety", "2", None),
            "00003": ("sadness", "3", None),
            "00004": ("disappointment", "4", None),
            "00005": ("neutral", "5", None),
            "00006": (None, None, "in none of the official folds"),
        }
        shutil.rmtree(root / "data" / form)
    with pytest.raises(FerError, match=r"test\.txt, row 1: missing clip 00001"):
        read(root)


def test_ferv39k_in_each_of_its_forms(root):
    mini.build_ferv39k(root)
    for form in ("2_ClipsforFaceCrop", "0_7_LabelClips", "3_ClipsforScenImages"):
        source = recognise(root)
        assert source.media.endswith(form)
        manifest = read_dataset(source)
        assert manifest.facts.cropped == ("Crop" in form)
        assert rows(manifest, "label", "split", "meta_scene") == {
            "Action/Happy/0001": ("happiness", "train", "Action"),
            "Talkshow/Angry/0001": ("anger", "test", "Talkshow"),
        }
        shutil.rmtree(root / form)


def test_a_clip_that_is_listed_on_both_sides_is_refused(root):
    mini.text(
        mini.build_ferv39k(root) / "4_setups/All_scenes/test_All.csv", "Action/Happy/0001 Happy"
    )
    with pytest.raises(FerError, match="Action/Happy/0001 is in split test too"):
        read(root)
