"""The multi-rate network exactly as the paper writes it: the baseline for speed and for tests."""

import copy

import torch
from torch import Tensor, nn

from fer.models.conv3d import Layer
from fer.models.multirate import Multirate


class LiteralLayer(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv3d(channels, width, (3, 5, 5), padding="same")
        self.pool = nn.MaxPool3d(2, ceil_mode=True)
        self.norm = nn.BatchNorm3d(width)

    def forward(self, clip: Tensor) -> Tensor:
        return self.norm(self.pool(self.conv(clip).relu()))


def live_taps(kernel: Tensor, layer: Layer) -> Tensor:
    """The part of a (width, channels, 3, 5, 5) kernel that `layer` holds, time before channels."""
    time, radius = layer.reach, layer.conv.kernel_size[0] // 2
    space = slice(2 - radius, 3 + radius)
    return kernel[:, :, 1 - time : 2 + time, space, space].transpose(1, 2)


class LiteralBranch(nn.Module):
    def __init__(self, fast: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        channels = 1
        for layer in fast.layers:
            literal = LiteralLayer(channels, layer.conv.out_channels)
            live = live_taps(literal.conv.weight.data, layer)  # the dead taps stay random
            live.copy_(layer.conv.weight.data.reshape(live.shape))
            literal.conv.bias.data.copy_(layer.conv.bias.data)
            literal.norm.load_state_dict(layer.norm.state_dict())
            self.layers.append(literal)
            channels = layer.conv.out_channels
        self.attention, self.dense = fast.attention, fast.dense

    def forward(self, clip: Tensor) -> Tensor:
        return self.dense(self.attention(self.layers(clip.transpose(1, 2))).flatten(1))


def literal_copy(fast: Multirate) -> Multirate:
    """A network of Conv3d layers with `fast`'s weights."""
    literal = copy.deepcopy(fast).to(memory_format=torch.contiguous_format)
    literal.branches = nn.ModuleList(LiteralBranch(branch) for branch in literal.branches)
    return literal
