import numpy as np
import pandas as pd
import pytest

from fer.evaluation.fusion import fuse, fusion_curve


def test_rank_plus_probability_of_a_worked_example():
    sequence, still = np.array([[0.9, 0.06, 0.04]]), np.array([[0.1, 0.5, 0.4]])
    # 3.9 2.06 1.04 and 1.1 3.5 2.4: the ranks overrule the first network's certainty.
    assert fuse(sequence, still, 0.5) * 7 == pytest.approx(np.array([[2.5, 2.78, 1.72]]))


def test_the_curve_runs_from_one_network_to_the_other_and_pairs_samples_by_name():
    rows = {"fold": "1", "seed": 0, "sample": ["x", "y"], "label": ["a", "b"]}
    right = pd.DataFrame(rows | {"p_a": [0.9, 0.2], "p_b": [0.1, 0.8]})
    wrong = pd.DataFrame(rows | {"p_a": [0.3, 0.6], "p_b": [0.7, 0.4]})[::-1]
    curve = fusion_curve(right, wrong)
    assert [(point["weight"], point["uar"]) for point in curve[::100]] == [(0, 0), (1, 1)]
