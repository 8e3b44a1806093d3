from typing import get_args

import numpy as np
import pytest

from fer.recipes.split import FINAL, ProtocolName, make_split
from fer.runtime.errors import FerError
from tests.recipes.tables import PARAMS, labelled, manifest

LABELS = [label for label in ("anger", "contempt", "fear", "relief", "sadness") for _ in range(24)]


def split(clips, protocol="subject", recipe="sfcn", **settings):
    settings = PARAMS.split.model_copy(update={"folds": 4, "repeats": 10} | settings)
    made = make_split(labelled(clips, recipe).clips, protocol, settings)
    return made.roles.merge(clips.drop(columns="fold")), made.protocol


@pytest.mark.parametrize("protocol", ["subject", "leave_one_out"])
@pytest.mark.parametrize("seed", range(5))
def test_no_person_has_two_roles_and_every_clip_is_tested_once(protocol, seed):
    people = np.random.default_rng(seed).integers(4 + 3 * seed, size=len(LABELS)).astype(str)
    roles, described = split(manifest(LABELS, subject=people), protocol, seed=seed)
    assert described.people_apart
    assert (roles.groupby(["fold", "subject"])["role"].nunique() == 1).all()
    assert sorted(roles["clip"][roles["role"] == "test"]) == sorted(set(roles["clip"]))
    for fold, own in roles.groupby("fold"):
        assert set(own["role"]) == {"train", "validation"} | (set() if fold == FINAL else {"test"})


def test_a_person_has_the_same_fold_in_every_recipe():
    clips = manifest(LABELS)
    clips.loc[clips["subject"] == "s3", "label"] = "contempt"  # one recipe loses this person
    first, second = (split(clips, recipe=recipe)[0] for recipe in ("multirate", "sfcn"))
    assert first.query("role == 'test'").equals(second.query("role == 'test'"))


@pytest.mark.parametrize("lost", range(12))
def test_a_person_without_a_usable_clip_never_validates(lost):
    clips = manifest(LABELS)
    clips.loc[clips["subject"] == f"s{lost}", "label"] = "contempt"
    roles, _ = split(clips, recipe="multirate")
    assert f"s{lost}" not in set(roles["subject"][roles["role"] == "validation"])


def test_the_tables_own_folds_are_honoured():
    clips = manifest(LABELS)
    clips["fold"] = np.where(clips["subject"].isin(["s0", "s1"]), "10", "2")
    roles, protocol = split(clips)
    assert set(roles.query("fold == '2' and role == 'test'")["subject"]) == {"s0", "s1"}
    assert protocol.description == "the dataset's own 2 subject folds"
    assert split(clips, "random_clips")[1].description == "2 random clip folds"


def test_the_tables_own_validation_side_is_honoured():
    clips = manifest(LABELS)
    clips["split"] = clips["subject"].map({"s0": "test", "s1": "validation"}).fillna("train")
    roles = split(clips)[0].query("fold == '1'")
    assert (roles["role"] == roles["split"]).all()


@pytest.mark.parametrize(("column", "sides"), [("fold", ["1", "2"]), ("split", ["train", "test"])])
def test_a_person_on_both_sides_is_refused(column, sides):
    with pytest.raises(FerError, match=f"`{column}` column puts subject s0 on both sides"):
        split(manifest(LABELS, **{column: np.repeat(sides, 60)}))


def test_too_few_people_is_said_plainly():
    with pytest.raises(FerError, match="too few subjects for the folds: the data has 1"):
        split(manifest(LABELS, subject="only"))


def test_the_papers_protocol_is_ten_stratified_random_splits_and_says_that_people_mix():
    roles, protocol = split(manifest(LABELS), "multirate_paper")
    tested = roles[roles["fold"] != FINAL]
    assert tested.groupby("fold")["role"].value_counts().tolist() == [78, 24, 18] * 10
    tests = tested[tested["role"] == "test"]
    assert set(tests.groupby(["fold", "label"]).size()) == {4, 5}
    assert tests.groupby("fold")["clip"].agg(frozenset).nunique() == 10
    assert not protocol.people_apart


def test_data_without_subjects_is_split_by_clip_and_labelled_so():
    roles, protocol = split(manifest(LABELS, subject=None))
    assert protocol.description == "4 random clip folds, no subject ids"
    assert not protocol.people_apart
    assert set(roles[roles["role"] == "test"].groupby(["fold", "label"]).size()) == {6}


@pytest.mark.parametrize("protocol", ["subject", "random_clips", "multirate_paper"])
def test_a_copy_of_a_test_file_is_never_trained_on(protocol):
    roles, _ = split(manifest(LABELS, sha256=[str(n // 2) for n in range(len(LABELS))]), protocol)
    counted = roles[roles["role"] != "duplicate"]
    assert (counted.groupby(["fold", "sha256"])["role"].nunique() == 1).all()


@pytest.mark.parametrize("protocol", get_args(ProtocolName.__value__))
@pytest.mark.parametrize("seed", range(2))
def test_uneven_data_with_copies_splits_cleanly_and_alike_in_any_row_order(protocol, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(30, 80)
    people, contents = rng.integers([6, 3 * count], size=(count, 2)).T.astype(str)
    clips = manifest(rng.choice(LABELS[:60], count), subject=people, sha256=contents)
    clips["given_label"] = clips["label"]
    clips["left_out_by"] = rng.choice([None, "dataset", "labels"], count, p=[0.8, 0.1, 0.1])
    settings = PARAMS.split.model_copy(update={"folds": 3, "repeats": 2, "seed": seed})
    clips = clips.assign(has_face=True, recording=clips["sha256"])
    roles = make_split(clips, protocol, settings).roles

    found = sorted(clips["clip"][clips["left_out_by"] != "dataset"])
    for fold, own in roles.merge(clips.drop(columns="fold")).groupby("fold"):
        assert sorted(own["clip"]) == found
        used = own[own["left_out_by"].isna() & (own["role"] != "duplicate")]
        assert used["role"].nunique() == (2 if fold == FINAL else 3)
        assert used.groupby("sha256")["role"].nunique().max() == 1
    reordered = make_split(clips.sample(frac=1, random_state=seed), protocol, settings).roles
    assert set(reordered.itertuples(index=False)) == set(roles.itertuples(index=False))
