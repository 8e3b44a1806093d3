import numpy as np
import pytest

from fer.demo.draw import draw_face
from fer.demo.person import Person
from fer.faces.clip import Follower, as_track
from fer.faces.settings import AlignSettings
from fer.media.frame import Frame


@pytest.fixture(scope="session")
def surprise():
    """A drawn face's track, from neutral to full surprise."""
    person = Person.random(np.random.default_rng(0))
    frames = (
        Frame(number, number / 10, draw_face(person, "surprise", strength))
        for number, strength in enumerate(np.linspace(0, 1, 10))
    )
    moments = map(Follower(AlignSettings(), cropped=False).update, frames)
    return as_track([moment.detections[0] for moment in moments])
