import numpy as np
import pytest
from PIL import Image

from tests.datasets import miniatures as mini

PICTURES = {
    "small gray crops": (lambda who: mini.crop(who)[..., [1, 1, 1]], True),
    "large crops": (lambda who: mini.crop(who, side=224), True),
    "small scenes": (lambda who: mini.face(who, size=(128, 96)), False),
    "portraits": (lambda who: mini.face(who, size=(300, 400)), False),
    "no faces": (lambda who: np.indices((48, 48, 3), np.uint8)[0] * 5, False),
}


@pytest.mark.parametrize(("draw", "cropped"), PICTURES.values(), ids=PICTURES)
def test_the_pictures_decide_and_the_user_overrides(tmp_path, draw, cropped):
    for who in "abc":
        mini.still(tmp_path / f"sad/{who}.png", draw(who))
    manifest = mini.read(tmp_path)
    assert manifest.facts.cropped == cropped
    override = "--not-cropped" if cropped else "--cropped"
    assert f"fills {3 * cropped} of 3 sampled pictures; {override}" in mini.notes(manifest)
    assert mini.read(tmp_path, cropped=not cropped).facts.cropped != cropped


def test_a_clip_is_judged_past_its_black_opening(tmp_path):
    face = mini.crop(side=160)
    for number in range(12):
        mini.still(tmp_path / f"sad/take/{number}.png", face * (number > 5))
    assert mini.read(tmp_path).facts.cropped


@pytest.mark.parametrize(
    ("box", "side", "cropped"), [((130, 130, 320, 320), 224, True), ((0, 0, 450, 450), 96, False)]
)
def test_real_portraits_cut_down_or_shrunk(shared_data, tmp_path, box, side, cropped):
    for file in sorted((shared_data / "london/images").iterdir())[::13]:
        rgb = np.asarray(Image.open(file).crop(box).resize((side, side)))
        mini.still(tmp_path / "sad" / file.name, rgb)
    assert mini.read(tmp_path).facts.cropped == cropped
