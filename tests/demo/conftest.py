import pytest
from PIL import Image

from fer.faces.clip import align_clip
from fer.faces.roi import as_complex
from fer.faces.settings import AlignSettings
from fer.media.clips import Clip


@pytest.fixture
def shape_of(tmp_path):
    """The detector's 68 points as complex numbers, with the eyes at -0.5 and 0.5."""

    def detect(rgb):
        Image.fromarray(rgb).save(tmp_path / "face.bmp")
        (points,) = as_complex(
            align_clip(Clip(tmp_path / "face.bmp"), AlignSettings()).track.points
        )
        left, right = points[36:42].mean(), points[42:48].mean()
        return (points - (left + right) / 2) / (right - left)

    return detect
