import numpy as np
import pytest
import torch

from fer.features.lbp import lbp, moments, zscore


def test_a_bit_is_set_only_where_the_neighbour_is_strictly_brighter():
    block = np.array([[9, 5, 6], [7, 5, 1], [5, 8, 2]], np.uint8)
    # Clockwise from the top left: 9 5 6 1 2 8 5 7 against 5.
    assert lbp(block).tolist() == [[1 + 4 + 32 + 128]]


def test_torch_and_numpy_give_the_same_codes():
    pictures = np.random.default_rng(0).integers(256, size=(3, 1, 20, 17), dtype=np.uint8)
    assert np.array_equal(lbp(torch.from_numpy(pictures)).numpy(), lbp(pictures))


def test_codes_ignore_any_change_of_lighting_that_keeps_order():
    pictures = np.random.default_rng(1).integers(100, size=(4, 12, 12), dtype=np.uint8)
    assert np.array_equal(lbp(pictures * 2 + 30), lbp(pictures))


def test_zscore_is_per_picture_and_a_flat_picture_gives_zeros():
    pictures = np.array([[[0, 0], [4, 4]], [[7, 7], [7, 7]]], np.float32)
    expected = np.array([[[-1, -1], [1, 1]], [[0, 0], [0, 0]]])
    assert zscore(pictures, *moments(pictures)) == pytest.approx(expected)


def test_codes_equal_the_definition_at_any_size_with_ties_and_extremes():
    rng = np.random.default_rng(2)
    for _ in range(50):
        picture = rng.choice(np.array([0, 1, 127, 128, 255], np.uint8), rng.integers(3, 12, 2))
        blocks = np.lib.stride_tricks.sliding_window_view(picture.copy(), (3, 3))
        brighter = blocks > blocks[..., 1:2, 1:2]
        expected = (brighter * [[1, 2, 4], [128, 0, 8], [64, 32, 16]]).sum((-2, -1))
        assert np.array_equal(lbp(picture), expected)
        assert np.array_equal(picture[:-2, :-2], blocks[..., 0, 0])  # left as it was


def test_zscores_have_no_mean_and_unit_spread_in_any_lighting():
    rng = np.random.default_rng(3)
    pictures = rng.random((50, 9, 7)) * rng.uniform(1, 200, (50, 1, 1)) + rng.random((50, 1, 1))
    scores = zscore(pictures, *moments(pictures))
    assert scores.mean((1, 2)) == pytest.approx(0, abs=1e-9)
    assert scores.std((1, 2)) == pytest.approx(1)
