import numpy as np
import pytest

from fer.faces.quality import Unclear
from fer.recipes.labels import LabelRules, Sighting
from fer.runtime.errors import FerError
from tests.recipes.tables import PARAMS, labelled, manifest


def rows_of(labels):
    return {sample.sample: list(sample.rows) for sample in labels.samples.itertuples()}


def test_every_clip_is_used_or_has_a_reason():
    clips = manifest(["anger", "contempt", "fear", "fear", "fear", None])
    clips.loc[5, "problem"] = "unlabelled"
    frontal = {"clip2": [True] * 8, "clip3": [True] * 8 + [False] * 4}
    labels = labelled(clips, frontal=frontal, problems={"clip4": "no face"})
    assert labels.clips["reason"].fillna("used").tolist() == [
        "used",
        "the recipe drops contempt",
        "too short: the face is seen for under 0.36 s",
        "turned away: too few of the frames are frontal",
        "no face",
        "unlabelled",
    ]
    assert rows_of(labels) == {"clip0": list(range(12)), "clip0#neutral": [0, 1, 2]}


def test_unclear_frames_are_passed_over_and_an_unclear_clip_has_its_cause():
    unclear = {
        "clip0": dict.fromkeys(range(4, 9), Unclear.COVERED),
        "clip1": dict.fromkeys(range(7), Unclear.DARK),
    }
    labels = labelled(manifest(["anger"] * 2, shape="free"), "hybrid", unclear=unclear)
    assert rows_of(labels) == {"clip0": [0, 1, 2, 3, 9, 10, 11]}
    assert labels.clips["reason"][1] == "unclear: the face is too dark"


@pytest.mark.parametrize(
    ("seen_at", "frame_count", "is_enough"),
    [
        (range(30, 40), 40, True),
        (range(31, 40), 40, False),
        (range(500, 530), 1000, True),  # someone who comes and goes
        (range(500, 510), 1000, False),
        (range(0, 1000, 5), 1000, False),
    ],
)
def test_no_answer_rests_on_a_small_share_of_the_frames(seen_at, frame_count, is_enough):
    flags = np.ones(len(seen_at), bool)
    seen = Sighting(np.array(seen_at) / 25, flags, 0 * flags, frame_count, frame_count / 25)
    _, refusal = PARAMS.labels["hybrid"].usable_rows(seen, "free")
    assert refusal == (
        None if is_enough else ("unclear", "the face is seen in too few of the frames")
    )


@pytest.mark.parametrize(("frames_per_s", "neutral_frames"), [(10, 2), (25, 3), (60, 8)])
def test_lengths_are_measured_in_seconds(frames_per_s, neutral_frames):
    frontal = {f"clip{n}": [True] * int(s * frames_per_s) for n, s in enumerate([0.3, 0.4])}
    labels = labelled(manifest(["anger"] * 2), frontal=frontal, frames_per_s=frames_per_s)
    assert labels.clips["reason"].isna().tolist() == [False, True]
    assert rows_of(labels)["clip1#neutral"] == list(range(neutral_frames))


def test_relief_becomes_neutral_and_then_none_is_derived():
    samples = labelled(manifest(["relief", "anger"])).samples
    assert samples["label"].tolist() == ["neutral", "anger"]


def test_no_neutral_is_derived_from_a_clip_that_may_open_mid_expression():
    assert list(rows_of(labelled(manifest(["anger"], shape="free")))) == ["clip0"]
    opens_turned = {"clip0": [False] * 3 + [True] * 9}
    assert rows_of(labelled(manifest(["anger"]), frontal=opens_turned)) == {
        "clip0": list(range(3, 12))
    }


def test_a_face_that_is_first_seen_late_gives_no_neutral_and_no_levels():
    for recipe in "multirate", "mlcnn":
        labels = labelled(manifest(["anger"]), recipe, faceless_frames=20)
        assert (list(rows_of(labels)), labels.levels) == (["clip0"], [])


def test_a_neutral_row_that_cannot_be_used_does_not_stop_derived_ones():
    clips = manifest(["anger", "neutral"], problem=[None, "a Git LFS stub"])
    assert labelled(clips).samples["label"].tolist() == ["anger", "neutral"]


def test_rules_take_any_spelling_of_a_label():
    rules = LabelRules.parse(PARAMS.labels["sfcn"].model_dump() | {"drop": ["Happy"]})
    assert rules.drop == ["happiness"]


def test_an_arc_gives_its_first_half_as_an_onset():
    labels = labelled(manifest(["anger"], shape="arc"), frontal={"clip0": [True] * 21})
    assert rows_of(labels)["clip0"] == list(range(11))
    assert labels.samples["shape"][0] == "onset"
    assert labels.samples["duration_s"][0] == pytest.approx(11 / 25)


def test_levels_follow_how_far_the_landmarks_have_moved_and_not_time():
    way = np.array([0, 0, 0, 0, 0, 0.1, 0.26, 0.45, 0.52, 0.77, 0.95, 1])
    points = np.tile(np.random.default_rng(0).normal(size=(68, 2)) * 50, (12, 1, 1))
    points[:, 57, 1] += 20 * way  # the lower lip
    labels = labelled(manifest(["anger"]), "mlcnn", points=points)
    assert rows_of(labels) == {
        "clip0#low": [6],
        "clip0#normal": [8],
        "clip0#high": [9],
        "clip0#very high": [11],
    }
    assert labels.levels_derived


def test_a_datasets_own_levels_are_kept_and_free_clips_get_none():
    own = labelled(manifest(["anger"] * 2, level=[1, None]), "mlcnn", levels=["weak", "strong"])
    assert (own.levels, own.levels_derived) == (["weak", "strong"], False)
    assert own.samples["level"].fillna(-1).tolist() == [1, -1]
    assert labelled(manifest(["anger"], shape="free"), "mlcnn").levels == []


def test_nothing_left_is_an_error_with_the_reasons():
    with pytest.raises(FerError, match="2 left out: the recipe drops contempt"):
        labelled(manifest(["contempt"] * 2))


@pytest.mark.parametrize(("neutrals", "derives"), [(0, True), (1, True), (2, True), (3, False)])
def test_stray_neutral_clips_make_no_neutral_class(neutrals, derives):
    labels = labelled(manifest(["anger", "fear"] * 12 + ["neutral"] * neutrals))
    assert labels.samples["derived"].any() == derives
    said = f"as {neutrals} neutral clips make {'no' if derives else 'a'} class"
    assert said in labels.summary(PARAMS.labels["multirate"])
