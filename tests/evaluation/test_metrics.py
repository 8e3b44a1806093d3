import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from fer.evaluation import metrics
from fer.evaluation.multilabel import level_scores, multilabel_scores


def table(actual, predicted, **columns):
    return pd.DataFrame({"label": list(actual), "predicted": list(predicted), **columns})


def test_scores_agree_with_scikit_learn():
    actual, predicted = np.random.default_rng(0).choice(list("abc"), (2, 200), p=[0.7, 0.2, 0.1])
    assert metrics.headline(table(actual, predicted)) == pytest.approx(
        {
            "uar": reference.balanced_accuracy_score(actual, predicted),
            "accuracy": reference.accuracy_score(actual, predicted),
            "macro_f1": reference.f1_score(actual, predicted, average="macro"),
        }
    )


def test_a_class_that_never_occurs_is_not_averaged_in():
    assert metrics.headline(table("aabb", "aabc"))["uar"] == 0.75


def test_dropped_clips_count_as_errors_also_in_a_class_that_lost_them_all():
    right = table("ab", "ab", fold="1", seed=0, clip=["x", "y"], derived=False)
    strict = metrics.with_dropped(right, pd.Series(["a", "c"]))
    assert strict == {"uar_with_dropped": (0.5 + 1 + 0) / 3, "accuracy_with_dropped": 0.5}


def test_a_dropped_clip_weighs_as_much_as_a_used_one_with_all_its_samples():
    right = table("aaan", "aaan", fold="1", seed=0, clip="x", derived=[False, False, False, True])
    strict = metrics.with_dropped(right, pd.Series(["a"]))
    assert strict == {"uar_with_dropped": 0.5, "accuracy_with_dropped": 0.5}


def test_the_papers_weighting_makes_derived_neutrals_an_eighth():
    assert metrics.paper_weighted_accuracy(table("an", "nn", derived=[False, True])) == 0.125


def test_calibration_error_of_a_worked_example():
    sure = [0.95, 0.95, 0.95, 0.55]
    predictions = table("aaba", "aaaa", p_a=sure, p_b=1 - np.array(sure))
    expected = 3 / 4 * (0.95 - 2 / 3) + 1 / 4 * (1 - 0.55)
    assert metrics.calibration_error(predictions) == pytest.approx(expected)


def test_multilabel_scores_of_a_worked_example_leave_out_unknown_levels():
    scores = {
        "a": [0.9, 0.6, 0],
        "b": [0.1, 0.4, 0],
        "level x": [0.8, 0.1, 0],
        "level y": [0, 0.7, 0],
    }
    predictions = table("aba", "aaa", level=pd.array([0, 1, None]), predicted_level=[0, 0, 0])
    predictions = predictions.assign(**{f"score_{name}": s for name, s in scores.items()})
    result = multilabel_scores(predictions, ["a", "b"], ["x", "y"])
    assert (result["exact_match"], result["hamming_loss"]) == (0.5, 2 / 8)
    assert result["coverage"] == (1 + 2) / 2
    assert result["labels"]["b"] == {"accuracy": 0.5, "confusion": [[1, 0], [1, 0]]}
    levels = level_scores(predictions, ["x", "y"])
    assert (levels["samples"], levels["level_error"], levels["weighted_kappa"]) == (2, 0.5, 0)
