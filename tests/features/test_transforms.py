import cv2
import numpy as np
import torch

from fer.features.pictures import decode
from fer.features.transforms import apply_variants


def test_each_sample_of_a_batch_gets_its_own_variant():
    picture = torch.randint(256, (2, 1, 40, 40), dtype=torch.uint8)
    variants = torch.tensor([[0, 0, 0], [1, 0, 0], [0, 180, 0], [0, 90, 0], [0, 0, 15.0]])
    plain, flipped, over, quarter, brighter = apply_variants(
        picture.expand(5, -1, -1, -1, -1), variants, 32
    )
    assert torch.equal(plain, picture[..., 4:36, 4:36])
    assert torch.equal(flipped, plain.flip(-1))
    assert torch.equal(over, plain.flip(-1, -2))
    assert torch.equal(quarter, plain.rot90(1, (-2, -1)))
    assert torch.equal(brighter, (plain.int() + 15).clamp(max=255).byte())


def test_a_small_turn_matches_opencv_and_leaves_no_empty_corner():
    noise = np.random.default_rng(0).integers(60, 256, size=(280, 280), dtype=np.uint8)
    picture = cv2.GaussianBlur(noise, (0, 0), 2)
    turn = cv2.getRotationMatrix2D((139.5, 139.5), 15, 1)
    expected = cv2.warpAffine(picture, turn, (280, 280))[28:252, 28:252]
    turned = apply_variants(
        torch.from_numpy(picture)[None, None], torch.tensor([[0, 15.0, 0]]), 224
    )
    assert expected.min() > 60
    assert np.abs(turned[0, 0].numpy().astype(int) - expected).max() <= 1


def test_colour_crops_decode_as_rgb_at_every_reduction():
    red = cv2.imencode(".jpg", np.full((280, 280, 3), (0, 0, 255), np.uint8))[1].tobytes()
    for size_px in 32, 96, 224:
        pictures = decode([red], size_px, colour=True)
        assert pictures.shape == (1, 3, size_px * 5 // 4, size_px * 5 // 4)
        assert (pictures.mean((0, 2, 3)) > 128).tolist() == [True, False, False]
