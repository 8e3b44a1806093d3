import numpy as np
import pandas as pd
import pytest

from fer.recipes.augment import Variant, make_plan, planned_examples
from tests.recipes.tables import PARAMS, labelled, manifest

CLASSES = ["neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise"]


def planned(clips, recipe, role="train"):
    samples = labelled(clips, recipe, frontal=dict.fromkeys(clips["clip"], [True] * 18)).samples
    roles = pd.DataFrame({"fold": "1", "clip": clips["clip"], "role": role})
    return make_plan(samples, roles, PARAMS.augment[recipe]).merge(samples)


@pytest.mark.parametrize(
    ("shape", "recipe", "table_1", "table_2"),
    [
        (
            "onset",
            "multirate_paper",
            [0, 45, 56, 24, 69, 28, 78],
            [600, 630, 784, 336, 966, 392, 1092],
        ),
        (
            "arc",
            "multirate_paper",
            [0, 33, 32, 28, 42, 32, 41],
            [416, 462, 448, 392, 588, 448, 574],
        ),
        ("free", "multirate_paper", [31, 32, 0, 30, 31, 31, 0], [434, 448, 0, 420, 434, 434, 0]),
        (
            "free",
            "multirate_afew",
            [143, 146, 77, 80, 156, 119, 74],
            [572, 584, 308, 320, 624, 476, 296],
        ),
    ],
    ids=["CK+", "MMI", "GEMEP-FERA", "AFEW"],
)
def test_the_papers_table_1_gives_its_table_2(shape, recipe, table_1, table_2):
    plan = planned(manifest(pd.Index(CLASSES).repeat(table_1), shape=shape), recipe)
    assert plan["label"].value_counts().reindex(CLASSES, fill_value=0).tolist() == table_2
    assert not plan.duplicated(["sample", *Variant._fields]).any()


def test_the_still_frame_method_has_ten_variants():
    assert len(set(PARAMS.augment["sfcn"].variants(derived=False))) == 10


def test_only_training_samples_are_planned():
    plan = planned(manifest(["anger"] * 3), "multirate", ["test", "train", "validation"])
    assert set(plan["clip"]) == {"clip1"}


def test_balancing_fills_small_classes_and_loses_nothing():
    plan = planned(manifest(["anger"] * 5 + ["fear"] * 2, shape="free"), "mlcnn")
    assert plan["label"].value_counts().tolist() == [20, 20]
    assert len(plan.drop_duplicates(["sample", *Variant._fields])) == 7 * 4


@pytest.mark.parametrize(
    ("recipe", "shape", "peak", "copies"),
    [
        ("multirate", "onset", [9, 10, 11], 3),
        ("hybrid", "arc", [4, 5, 6, 7, 8], 1),
        ("hybrid", "free", [], 0),
    ],
)
def test_expressions_also_stand_still_as_derived_neutrals_do(recipe, shape, peak, copies):
    points = np.tile(np.random.default_rng(0).normal(size=(68, 2)) * 50, (12, 1, 1))
    points[:, 57, 1] += 20 - 3 * abs(np.arange(12) - 6)
    samples = labelled(manifest(["anger"], shape=shape), recipe, points=points).samples
    roles = pd.DataFrame({"fold": ["1"], "clip": "clip0", "role": "train"})
    examples = planned_examples(samples, make_plan(samples, roles, PARAMS.augment[recipe]))
    held, neutral = examples[examples["held"]], examples[examples["derived"]]
    assert [list(rows) for rows in held["rows"]] == [peak] * len(neutral) * copies
    assert set(held["label"]) <= {"anger"}
    assert set(held["sample"]).isdisjoint(samples["sample"])
