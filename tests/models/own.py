"""Plugins as a researcher would write them."""

CONV3D = """
from torch import nn

from fer.features.inputs import Frames
from fer.models.base import Model, Schedule
from fer.models.registry import register_model


class VideoSettings(Schedule):
    epochs: int = 1
    batch_size: int = 8
    learning_rate: float = 3e-3


@register_model("conv_3d")
class Video(Model):
    settings: VideoSettings
    needs_clips = True

    def __init__(self, settings, task):
        super().__init__(settings, task)
        self.input = Frames(size_px=32, count=4, mean=0.5, std=0.25)
        convolution = nn.Conv3d(3, 8, (3, 4, 4), (1, 2, 2))
        self.body = nn.Sequential(convolution, nn.BatchNorm3d(8), nn.ReLU())
        self.head = nn.Linear(8 * 2 * 15 * 15, len(task.classes))

    def forward(self, frames):
        maps = self.body(frames.transpose(1, 2).contiguous())
        return self.head(maps.view(maps.shape[0], -1))
"""

READER = """
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.registry import register_format
from fer.datasets.tree import Tree

CLIPS = r"(?P<subject>p\\d+)_(?P<label>[a-z]+)\\.mp4"


def read(source):
    clips = Tree.scan(source.media).fields(CLIPS)
    return Listing([Entry(path, name["label"], subject=name["subject"]) for path, name in clips])


register_format("my-lab", Format("My lab", lambda tree, _: tree.places(CLIPS), read))
"""

TINY_FINETUNE = {
    "backbone": "resnet18",
    "arguments": {"layers": [1, 1, 1, 1], "channels": [16, 16, 32, 32]},
    "pretrained": False,
    "size_px": 32,
    "augmentation": 0.2,
    "layer_decay": 0.95,
}
