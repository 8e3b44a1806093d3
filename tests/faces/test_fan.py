"""Through the real package with random weights: this checks the wiring, not the accuracy."""

from pathlib import PurePosixPath
from urllib.error import URLError

import numpy as np
import pytest
import torch
from face_alignment import api
from face_alignment.detection.sfd import sfd_detector

from fer.faces import fan
from fer.faces.clip import align_clip
from fer.faces.detect import load_backend, whole_window
from fer.faces.settings import AlignSettings
from fer.runtime.errors import FerError
from tests.faces.scenes import portrait, video


@pytest.fixture
def hub(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise URLError("offline")

    monkeypatch.setenv("FER_DEVICE", "cpu")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "urlopen", offline)
    for size in ("_WINDOW_PX", "_PATCH_PX"):
        monkeypatch.setattr(fan, size, 128)  # S3FD is slow on a CPU
    folder = tmp_path / "hub" / "checkpoints"
    folder.mkdir(parents=True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a busy machine, threads wait for each other in every layer
    yield folder
    torch.set_num_threads(threads)
    load_backend.cache_clear()


def save_weights(hub, face_logit):
    """The detector's coarsest layer gives all its 512 px boxes `face_logit`; no other fires."""
    torch.manual_seed(0)
    detector = sfd_detector.s3fd().state_dict()
    for name, values in detector.items():
        if "mbox" in name:
            values.zero_()
        if name.endswith("mbox_conf.bias"):
            values[-1] = face_logit if name.startswith("conv7_2") else -20
    for url, state in [
        (sfd_detector.models_urls["s3fd"], detector),
        (api.models_urls["2DFAN-4"], api.FAN(4).state_dict()),
    ]:
        torch.save(state, hub / PurePosixPath(url).name)


def test_boxes_and_points_come_back_in_the_frames_pixels(hub):
    save_weights(hub, face_logit=5)
    backend, rgb = fan.Fan(), portrait()
    window = whole_window(rgb)
    faces = backend.detect(rgb, window)
    assert faces
    assert [face.side for face in faces] == pytest.approx([4 * window.side] * len(faces))

    near, far = (backend.landmarks(rgb[:1, :1], window.moved(offset)) for offset in (0, 70 + 30j))
    assert near.confidence > 0.9
    assert np.allclose(far.points - near.points, (70, 30), atol=1e-3)


def test_a_clip_gets_a_track(hub, tmp_path):
    save_weights(hub, face_logit=-20)
    clip, settings = video(tmp_path / "a.mp4", [portrait()]), AlignSettings(backend="fan")
    assert len(align_clip(clip, settings).track) == 0
    track = align_clip(clip, settings, cropped=True).track
    assert track.points.shape == (1, 68, 2)
    assert track.crops[0].startswith(b"\xff\xd8")


def test_a_failed_download_is_a_plain_error(hub):
    with pytest.raises(FerError, match=r"could not download its weights \(offline\)"):
        fan.Fan()
