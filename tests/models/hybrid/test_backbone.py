import pytest
import torch

from fer.models.hybrid.backbone import Backbone, BackboneSettings
from fer.runtime.errors import FerError


def backbone(name, layer=1, size_px=64):
    return Backbone(BackboneSettings(name=name, layer=layer, size_px=size_px, frames=2)).eval()


@pytest.mark.parametrize(
    ("name", "layer", "channels", "bands"),
    [
        ("test_vit", 1, 64, 4),
        ("test_convnext", 0, 24, 8),
        ("swin_tiny_patch4_window7_224", 0, 96, 8),  # its channels come last
    ],
)
def test_any_family_gives_its_channels_in_bands(name, layer, channels, bands):
    network, frames = backbone(name, layer), torch.rand(3, 2, 3, 64, 64)
    assert network(frames).shape == (3, channels * bands)
    torch.testing.assert_close(network(frames)[:1], network(frames[:1]), atol=1e-4, rtol=1e-4)


def test_a_repeated_picture_is_seen_once_and_still_counts_each_time():
    network, seen = backbone("test_vit"), []
    pictures = torch.rand(2, 3, 64, 64)
    first, second = network(pictures[:, None])
    network.network.register_forward_hook(lambda _, inputs, __: seen.append(len(inputs[0])))
    repeated = network(pictures[torch.tensor([[0, 0, 1], [1, 1, 1]])])
    assert seen == [2]
    expected = torch.stack([(2 * first + second) / 3, second])
    torch.testing.assert_close(repeated, expected, atol=1e-4, rtol=1e-4)


def test_the_sides_of_the_picture_do_not_count():
    network, frames = backbone("test_vit"), torch.rand(1, 1, 3, 16, 16)
    network.network.forward = lambda pictures: [pictures]
    framed = frames.clone()
    framed[..., :2] = framed[..., -2:] = 1
    torch.testing.assert_close(network(framed), network(frames))
    assert not torch.allclose(network(framed.mT), network(frames.mT))


def test_building_it_draws_no_random_numbers():
    state = torch.get_rng_state()
    backbone("test_vit", size_px=48)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("name", "layer", "message"),
    [
        ("no_such_net", 1, "no pretrained model called 'no_such_net'"),
        ("test_vit.no_such_tag", 1, "no pretrained model called"),
        ("resnet200", 1, "no pretrained model called 'resnet200'"),  # a network without weights
        ("test_vit", 40, "test_vit gives no layer 40"),
        ("test_resnet", 40, "test_resnet gives no layer 40"),
    ],
)
def test_a_wrong_setting_is_named(name, layer, message):
    with pytest.raises(FerError, match=message):
        backbone(name, layer)


def test_a_wrong_call_is_no_wrong_setting(monkeypatch):
    monkeypatch.setattr("timm.create_model", lambda: None)
    with pytest.raises(TypeError, match="unexpected keyword argument"):
        backbone("test_vit", size_px=80)
