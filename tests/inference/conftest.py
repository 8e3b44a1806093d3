import numpy as np
import pytest

import fer
from fer.demo.draw import Pose, draw_face
from fer.faces.clip import align_clip
from fer.media.clips import Clip
from tests.faces.scenes import SETTINGS, person, scene, video
from tests.inference.untrained import save_solved, save_untrained


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    return save_untrained(tmp_path_factory.mktemp("model"), "dfscn")


@pytest.fixture(scope="session")
def predictor(model_folder):
    return fer.load(model_folder)


@pytest.fixture(scope="session")
def smile_frames():
    """1.2 s at 25 frames/s."""
    return np.stack([draw_face(person(0), "happiness", n / 29) for n in range(30)])


@pytest.fixture(scope="session")
def smile(tmp_path_factory, smile_frames):
    return video(tmp_path_factory.mktemp("footage") / "smile.mp4", smile_frames).path


@pytest.fixture(scope="session")
def crossing(tmp_path_factory):
    """For 2 s, a smaller person walks to the right, behind one who walks to the left."""
    path = np.linspace(0.2, 0.8, 50)
    frames = (scene((1, Pose(x=x, scale=0.8)), (2, Pose(x=1 - x))) for x in path)
    return video(tmp_path_factory.mktemp("footage") / "crossing.mp4", frames).path


@pytest.fixture(scope="session")
def smile_track(smile):
    return align_clip(Clip(smile), SETTINGS).track


@pytest.fixture(scope="session")
def hybrid_folder(tmp_path_factory, smile_track):
    return save_solved(tmp_path_factory.mktemp("hybrid"), "hybrid", smile_track)
