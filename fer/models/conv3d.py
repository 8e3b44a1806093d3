"""The multi-rate network's 3D layer, computed as 2D operations on a list of frames."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from fer.models import winograd

type Convolution = Callable[[Sequence[Tensor]], Iterator[Tensor]]

_CACHED_VALUES = 1 << 18  # of one frame's maps: with their temporaries, about a core's cache


class Layer(nn.Module):
    """Conv3d (3x5x5, same padding), ReLU, 2x2x2 max-pool and batch norm.

    It holds and multiplies only the taps that ever meet a pixel: one frame has no neighbours in
    time, and on a 2x2 map the kernel's outer ring lies on padding alone.
    """

    def __init__(self, channels: int, width: int, frames: int, side: int) -> None:
        super().__init__()
        self.channels, self.side, self.reach = channels, side, min(1, frames - 1)
        radius = min(2, side - 1)
        taps = 2 * self.reach + 1  # stacked along the input channels, earliest first
        self.conv = nn.Conv2d(taps * channels, width, 2 * radius + 1, padding=radius)
        self.norm = nn.BatchNorm2d(width)
        self._kept: dict[tuple[int, int], list[Tensor]] = {}

    def forward(self, frames: Sequence[Tensor]) -> Sequence[Tensor]:
        """Each frame is (batch, channels, side, side)."""
        if torch.is_grad_enabled():  # a step may follow, and fused Adam leaves `_version` as it is
            self._kept.clear()
        convolve: Convolution = self._direct
        parts = [frames]
        if frames[0].is_cpu and not torch.compiler.is_exporting():
            parts = list(
                zip(*(frame.split(self._clips_at_once()) for frame in frames), strict=True)
            )
            # bfloat16 is too coarse for Winograd's change of basis.
            if winograd.pays_off(self.channels, self.side) and not torch.is_autocast_enabled("cpu"):
                convolve = partial(self._winograd, self._kernels())
        by_time = list(zip(*(_pooled(convolve(part)) for part in parts), strict=True))
        stacked = torch.cat([maps for time in by_time for maps in time])
        # Bias and ReLU commute with the maximum, and have an eighth of the values to do after it.
        assert self.conv.bias is not None
        stacked = stacked.add_(self.conv.bias[:, None, None]).relu_()
        # Taken apart with the channels last, so that their gradients are put together that way.
        outputs = self.norm(stacked).movedim(1, -1).unflatten(0, (len(by_time), -1))
        return [frame.movedim(-1, 1) for frame in outputs.unbind()]

    def _clips_at_once(self) -> int:
        """Few enough to stay in the CPU's cache, yet enough to be worth reading the kernel for."""
        width = self.conv.out_channels
        return max(1, max(_CACHED_VALUES // width, 32 * width) // self.side**2)

    def _kernels(self) -> list[Tensor]:
        """In Winograd's basis. Prediction keeps them, as they cost more than a clip does."""
        weight = self.conv.weight
        state = weight.data_ptr(), weight._version
        kernels = self._kept.get(state) or [
            winograd.transform_kernel(tap) for tap in weight.split(self.channels, 1)
        ]
        if not torch.is_grad_enabled():
            self._kept = {state: kernels}
        return kernels

    def _windows(self, count: int) -> Iterator[tuple[slice, slice]]:
        """For each output frame, the frames that it sees and the taps that meet them."""
        for time in range(count):
            first, end = max(0, time - self.reach), min(count, time + self.reach + 1)
            yield slice(first, end), slice(first - time + self.reach, end - time + self.reach)

    def _direct(self, frames: Sequence[Tensor]) -> Iterator[Tensor]:
        for seen, taps in self._windows(len(frames)):
            window = torch.cat(list(frames[seen]), 1).contiguous(memory_format=torch.channels_last)
            weight = self.conv.weight[:, taps.start * self.channels : taps.stop * self.channels]
            yield functional.conv2d(window, weight, padding=self.conv.padding)

    def _winograd(self, kernels: list[Tensor], frames: Sequence[Tensor]) -> Iterator[Tensor]:
        tiles = [winograd.transform_maps(frame) for frame in frames]
        for seen, taps in self._windows(len(frames)):
            first, *others = zip(tiles[seen], kernels[taps], strict=True)
            products = torch.bmm(*first)
            for pair in others:
                products.baddbmm_(*pair)
            yield winograd.restore_maps(products, self.side)


def _pooled(frames: Iterator[Tensor]) -> list[Tensor]:
    halved = [functional.max_pool2d(maps, 2, ceil_mode=True) for maps in frames]
    pairs = [halved[time : time + 2] for time in range(0, len(halved), 2)]
    # As a pool over one frame above the other, since torch.maximum's gradient is slow.
    over_time = partial(functional.max_pool2d, kernel_size=(2, 1), stride=1)
    gap = (halved[0].shape[2], 1)
    return [over_time(torch.cat(p, 2), dilation=gap) if len(p) == 2 else p[0] for p in pairs]
