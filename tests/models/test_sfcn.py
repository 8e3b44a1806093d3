from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fer.models import pretrained, sfcn
from fer.models.base import Task
from fer.runtime.errors import FerError
from tests.workspaces import set_run, training

SMALL = {"size_px": 32, "widths": [4, 4, 8, 8, 8], "hidden": [16, 16], "vgg_start": False}
SCHEDULE = {"epochs": 1, "batch_size": 2, "learning_rate": 1e-5, "dropout": 0.5}
PAPER = {
    "size_px": 224,
    "widths": [64, 128, 256, 512, 512],
    "hidden": [4096] * 2,
    "vgg_start": True,
}
TASK = Task(classes=["a", "b", "c"], levels=[], shape="free", lbp_px=32)


def test_dfscn_on_four_equal_frames_starts_as_its_sfcn():
    still = sfcn.Sfcn(sfcn.SfcnSettings(**SMALL, **SCHEDULE), TASK).eval()
    settings = sfcn.DfscnSettings(**SMALL, **SCHEDULE, segments=4, fusion_weight=0.5)
    sequence = sfcn.Dfscn(settings, TASK).eval()
    frame = torch.randn(5, 1, 1, 32, 32)
    equal = frame.expand(-1, 4, -1, -1, -1)
    assert not torch.allclose(sequence(equal), still(frame))
    sequence.start_from(still)
    torch.testing.assert_close(sequence(equal), still(frame))
    assert len({layers[0][0].weight.data_ptr() for layers in sequence.early.copies}) == 4


def test_fusion_weighs_each_channel_of_each_frame():
    fusion = sfcn.WeightedFusion(torch.nn.Identity(), frames=2, channels=2)
    fusion.weight.data = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    frames = torch.tensor([[10.0, 20.0], [30.0, 40.0]]).view(1, 2, 2, 1, 1)
    assert fusion(frames).flatten().tolist() == [1 * 10 + 3 * 30, 2 * 20 + 4 * 40]


def test_the_vgg_start_computes_what_vggs_own_layers_do(monkeypatch):
    vgg = pretrained.create(pretrained.VGG16, pretrained=False).eval()
    monkeypatch.setattr(sfcn, "vgg16_weights", vgg.state_dict)
    model = sfcn.Sfcn(sfcn.SfcnSettings(**PAPER, **SCHEDULE), TASK).eval()
    face = SimpleNamespace(points=np.random.default_rng(0).normal(size=(1, 68, 2)))
    model.initialise(SimpleNamespace(tracks=lambda: [face]))
    gray = torch.randn(1, 1, 224, 224)
    maps = gray.expand(-1, 3, -1, -1)
    with torch.no_grad():
        for first_of_block in 0, 5, 10, 17, 24:
            maps = torch.max_pool2d(vgg.features[first_of_block](maps).relu(), 2)
        ours = model.late[:-1](model.early(gray))
        torch.testing.assert_close(ours, vgg.pre_logits(maps).flatten(1), rtol=1e-3, atol=1e-5)


def test_the_vgg_start_is_refused_at_other_sizes():
    with pytest.raises(FerError, match="sfcn: vgg_start needs size_px 224"):
        sfcn.SfcnSettings.parse(SMALL | SCHEDULE | {"vgg_start": True}, "sfcn")


def test_the_peak_is_the_frame_farthest_from_the_mean_face(demo):
    data = training(set_run("sfcn")).data
    clip = data.track(data.samples.query("label == 'surprise'").iloc[0])
    model = sfcn.Sfcn(sfcn.SfcnSettings(**SMALL, **SCHEDULE), TASK)
    model.initialise(SimpleNamespace(tracks=lambda: [clip.take([0, 1, 2])]))
    peak = model.input.load(clip.take([0, 1, len(clip) - 1, 2]))["frames"]
    assert np.array_equal(peak, model.input.load(clip.take([len(clip) - 1]))["frames"])
