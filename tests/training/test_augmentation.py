import torch

from fer.features.pictures import centre
from fer.training.augmentation import random_views

CLIPS = torch.randint(256, (1, 1, 3, 40, 40), dtype=torch.uint8).expand(64, 2, -1, -1, -1)


def test_each_sample_gets_its_own_view_and_a_clips_frames_share_it():
    views = random_views(CLIPS, 32, 1.0)
    assert (views.shape, views.dtype) == ((64, 2, 3, 32, 32), torch.uint8)
    assert len(views.unique(dim=0)) == 64
    views = views.float()
    assert (views[:, 0] - views[:, 1]).abs().mean() < (views - views.roll(1, 0)).abs().mean() / 10


def test_at_no_strength_a_view_is_the_face_or_its_mirror_image():
    views, face = random_views(CLIPS, 32, 0.0).int(), centre(CLIPS, 32).int()
    plain, mirrored = ((views - x).abs().amax((1, 2, 3, 4)) <= 1 for x in (face, face.flip(-1)))
    assert (plain ^ mirrored).all()
    assert 16 < mirrored.sum() < 48
