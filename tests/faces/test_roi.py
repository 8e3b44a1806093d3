import numpy as np
import pytest

from fer.faces.roi import Roi


@pytest.mark.parametrize("edge", [60, 150j, 400 + 300j, -900])
def test_to_picture_says_where_cut_pixels_came_from(edge):
    y, x = np.mgrid[:1200, :1200].astype(np.float32)
    roi = Roi(610.3 + 590.8j, edge)
    cut = roi.cut(np.dstack([x, y]), 100)
    expected = roi.to_picture(x[:100, :100] + 1j * y[:100, :100], 100)
    assert abs(cut[..., 0] + 1j * cut[..., 1] - expected).max() < 0.1


@pytest.mark.parametrize("shrink", [1.9, 2.7, 5.3])
def test_detail_too_fine_for_the_cut_does_not_alias(shrink):
    stripes = np.zeros((700, 700, 3), np.uint8)
    stripes[:, ::2] = 255
    roi = Roi(350 + 350j, 100 * shrink)
    assert roi.cut(stripes, 100).std() < 5


@pytest.mark.parametrize("centre", [-900 - 900j, 900 + 20j])
def test_a_square_outside_the_picture_continues_its_edge(centre):
    assert (Roi(centre, 400).cut(np.full((40, 40, 3), 77, np.uint8), 16) == 77).all()
