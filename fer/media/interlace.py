"""Two moments share an interlaced frame's rows, which combs whatever moves. This keeps one."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, groupby

import av
import cv2
import numpy as np
from av.filter import Graph

type Stamped = tuple[float, av.VideoFrame]

_FEWEST_ROWS = 400  # television has 480 or more, and scaling blurs the comb away
_FRAMES_PER_CHECK = 4
_COLUMNS, _TILES = 48, (8, 8)
_NOISE = 20  # gray levels, squared
_COMBED = 2.5  # 72 progressive clips stayed below 1


def deinterlaced(frames: Iterable[Stamped]) -> Iterator[Stamped]:
    """Converters often drop the mark, so frames count as interlaced from the first comb on."""
    numbers, was_combed = count(), False

    def interlaced_layout(stamped: Stamped) -> tuple[int, int, str] | None:
        nonlocal was_combed
        _, frame = stamped
        if not (frame.interlaced_frame or was_combed) and next(numbers) % _FRAMES_PER_CHECK == 0:
            was_combed = _is_combed(frame)
        is_interlaced = frame.interlaced_frame or was_combed
        return (frame.width, frame.height, frame.format.name) if is_interlaced else None

    for layout, run in groupby(frames, interlaced_layout):
        if layout:
            yield from _first_fields(run, *layout)
        else:
            yield from run


def _is_combed(frame: av.VideoFrame) -> bool:
    """Whether, somewhere, a row is far more like the next but one than like the next."""
    if frame.height < _FEWEST_ROWS or not re.fullmatch(r"yuvj?\d+p", frame.format.name):
        return False
    luma = np.frombuffer(frame.planes[0], np.uint8).reshape(frame.height, -1)
    rows = luma[:, : frame.width : frame.width // _COLUMNS + 1].astype(np.float32)
    near, far = (
        cv2.resize((rows[step:] - rows[:-step]) ** 2, _TILES, interpolation=cv2.INTER_AREA)
        for step in (1, 2)
    )
    return bool((near > _COMBED * (far + _NOISE)).any())


def _first_fields(
    frames: Iterable[Stamped], width: int, height: int, pixel_format: str
) -> Iterator[Stamped]:
    graph = Graph()
    graph.threads = 1
    source = graph.add(
        "buffer", video_size=f"{width}x{height}", pix_fmt=pixel_format, time_base="1"
    )
    graph.link_nodes(source, graph.add("bwdif", "send_frame"), graph.add("buffersink")).configure()
    waiting: deque[float] = deque()
    for time_s, frame in frames:
        graph.vpush(frame)
        waiting.append(time_s)
        if len(waiting) > 1:  # the filter looks one frame ahead
            yield waiting.popleft(), graph.vpull()
    graph.vpush(None)
    yield waiting.popleft(), graph.vpull()
