from dataclasses import replace

import numpy as np

from fer.demo.person import Person
from fer.demo.take import Take


def test_the_expression_shows_only_after_three_frames():
    rng = np.random.default_rng(0)
    person, take = Person.random(rng), replace(Take.random(rng), frames=12)
    pairs = zip(take.film(person, "surprise"), take.film(person, "neutral"), strict=True)
    assert [np.array_equal(*pair) for pair in pairs] == [True] * 3 + [False] * 9


def test_the_last_frame_is_the_peak():
    take = Take.random(np.random.default_rng(0))
    assert (np.diff(take.strengths()) >= 0).all()
    assert take.strengths()[-1] == take.strength
