from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kruskal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fer.demo.actions import EXPRESSIONS
from fer.demo.generate import generate, plan_clips
from fer.demo.settings import DemoSettings
from fer.demo.take import NEUTRAL_FRAMES
from fer.faces.clip import align_clip
from fer.faces.pose import is_frontal
from fer.faces.settings import AlignSettings, FrontalSettings
from fer.media.clips import Clip, read_frames
from fer.media.frame import MediaError
from fer.runtime.files import file_sha256


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    generate(DemoSettings(people=6), folder)
    return folder


def good_clips(settings):
    return [clip for clip in plan_clips(settings) if not clip.name.startswith("bad_")]


def frontal_flags(path):
    """One for each frame with a face."""
    points = align_clip(Clip(path), AlignSettings()).track.points
    return is_frontal(points, "eyes", FrontalSettings()).tolist()


def test_the_table_lists_every_file_and_each_expression_of_each_person(demo):
    table = pd.read_csv(demo / "labels.csv")
    assert list(table) == ["path", "label", "subject", "shape", "lighting"]
    assert sorted(demo / path for path in table["path"]) == sorted((demo / "clips").iterdir())
    good = table[~table["path"].str.contains("bad_")]
    assert sorted(zip(good["subject"], good["label"], strict=True)) == [
        (f"p0{number}", label) for number in range(1, 7) for label in sorted(EXPRESSIONS)
    ]


def test_the_seed_alone_decides_the_bytes(tmp_path, monkeypatch):
    def hashes(seed, workers):
        monkeypatch.setenv("FER_WORKERS", str(workers))
        out = tmp_path / f"{seed}-{workers}"
        generate(DemoSettings(people=1, seed=seed), out)
        return {file.name: file_sha256(file) for file in out.rglob("*.*")}

    first = hashes(seed=0, workers=1)
    assert hashes(seed=0, workers=2) == first
    assert hashes(seed=1, workers=1)["p01_anger.mp4"] != first["p01_anger.mp4"]


def test_good_clips_show_a_frontal_face_in_every_frame_that_is_not_black(demo):
    late_starts = 0
    for path in (demo / "clips").glob("p*.mp4"):
        lit = [frame.rgb.any() for frame in read_frames(Clip(path))]
        late_starts += not lit[0]
        assert 12 <= sum(lit) <= 20
        assert frontal_flags(path) == [True] * sum(lit), path.name
    assert late_starts == 6


@pytest.mark.parametrize(("name", "cause"), [("empty", "empty file"), ("damaged", "no video")])
def test_broken_files_cannot_be_read(demo, name, cause):
    with pytest.raises(MediaError, match=cause):
        frontal_flags(demo / f"clips/bad_{name}.mp4")


def test_readable_bad_clips_each_fail_one_rule(demo):
    assert frontal_flags(demo / "clips/bad_no_face.mp4") == []
    assert frontal_flags(demo / "clips/bad_too_short.mp4") == [True] * 5
    turned = frontal_flags(demo / "clips/bad_turned_away.mp4")
    assert len(turned) >= 12
    assert not any(turned)


def test_the_recording_does_not_depend_on_the_label():
    takes = pd.DataFrame(
        {
            "label": clip.label,
            "frames": clip.take.frames,
            "black_frames": clip.take.black_frames,
            "brightness": clip.take.lighting.brightness,
            "lamp_side": clip.take.lighting.side,
            "wall": sum(clip.take.wall),
            "noise": clip.take.noise,
        }
        for clip in good_clips(DemoSettings(people=140))
    ).set_index("label")
    assert kruskal(*(takes.loc[label] for label in EXPRESSIONS)).pvalue.min() > 0.001


def test_landmarks_tell_expressions_apart_but_not_perfectly(shape_of):
    clips = good_clips(DemoSettings())
    neutral, peak = [], []
    for clip in clips:
        take = replace(clip.take, frames=NEUTRAL_FRAMES + 1, black_frames=0)
        first, *_, last = take.film(clip.person, clip.label)
        neutral.append(shape_of(first))
        peak.append(shape_of(last))

    def accuracy_on_unseen_people(shapes):
        return cross_val_score(
            make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
            np.hstack([np.real(shapes), np.imag(shapes)]),
            [clip.label for clip in clips],
            groups=[clip.subject for clip in clips],
            cv=GroupKFold(5),
        ).mean()

    assert 0.65 < accuracy_on_unseen_people(peak) < 0.9
    assert accuracy_on_unseen_people(neutral) < 0.25


def test_only_what_was_drawn_is_replaced(tmp_path):
    generate(DemoSettings(people=2), tmp_path)
    for name in "notes.txt", "clips/mine.mp4", "labels.csv":
        (tmp_path / name).write_text(f"my {name}")
    generate(DemoSettings(people=1), tmp_path)
    assert not any(tmp_path.glob("clips/p02*"))
    assert (tmp_path / "labels.csv").read_text().startswith("path,")
    kept = [tmp_path / "notes.txt", tmp_path / "clips/mine.mp4", *tmp_path.glob("labels-*.csv")]
    assert [file.read_text()[3:] for file in kept] == ["notes.txt", "clips/mine.mp4", "labels.csv"]
