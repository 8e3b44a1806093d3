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
