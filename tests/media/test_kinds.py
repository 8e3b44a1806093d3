import random
from pathlib import Path

import pytest

from fer.media.kinds import is_image, is_junk, is_video, natural_key


def test_extensions_count_in_any_case():
    assert is_video(Path("IMG_1.MOV"))
    assert is_image(Path("a.JPeG"))
    assert not is_video(Path("a.png"))
    assert not is_image(Path("a.txt"))


@pytest.mark.parametrize("name", [".DS_Store", "._1.png", "._1.mp4", "Thumbs.db", "__MACOSX"])
def test_junk_is_never_media(name):
    assert is_junk(Path(name))
    assert not is_image(Path(name))
    assert not is_video(Path(name))


@pytest.mark.parametrize("seed", range(5))
def test_names_sort_by_their_numbers_whatever_the_padding_and_case(seed):
    rng = random.Random(seed)
    numbers = sorted(rng.sample(range(2000), 50))
    names = [f"{rng.choice('fF')}²_{n:0{rng.randint(1, 5)}d}.png" for n in numbers]
    assert sorted(rng.sample(names, len(names)), key=natural_key) == names


def test_any_names_have_one_order_whatever_order_they_come_in():
    rng = random.Random(0)
    names = ["".join(rng.choices("aA0019²٣ß._", k=rng.randint(0, 4))) for _ in range(500)]
    assert sorted(rng.sample(names, len(names)), key=natural_key) == sorted(names, key=natural_key)
