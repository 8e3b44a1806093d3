"""Dividing a stream of tracked frames into the stretches that get an answer, in flat memory."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fer.faces.clip import Detection, TrackedFrame, detections_by_id, subject_detections

MOST_CLIP_DETECTIONS = 10_000  # about 200 MB, or five minutes of one face

_SLACK_S = 1e-6  # a frame that lies on a boundary belongs after it, whatever the rounding


@dataclass(frozen=True)
class Window:
    start_s: float
    end_s: float
    frame_count: int  # with or without a face; of a thinned clip, those that are left
    faces: list[list[Detection]]
    stride: int = 1  # of a thinned clip
    frame: TrackedFrame | None = None  # the one that it speaks for, if each frame has a window


def sliding_windows(
    frames: Iterable[TrackedFrame], length_s: float, step_s: float | None = None
) -> Iterator[Window]:
    """Each starts a step after the last, and the final one ends where the footage does.

    At a length of 2 s, 4.5 s of footage give 0-2, 1-3, 2-4 and 2.5-4.5. A window in which no frame
    begins is left out, and so is a final one that a long step would pass over.
    """
    hop_s, hops = step_s or length_s / 2, 0
    held: deque[TrackedFrame] = deque()
    for frame in frames:
        while frame.time_s + _SLACK_S >= hops * hop_s + length_s:
            window = _window(held, hops * hop_s, hops * hop_s + length_s)
            if window.frame_count:
                yield window
                hops += 1
            else:
                hops = max(hops + 1, math.floor((frame.time_s - length_s) / hop_s))
            while held and held[0].time_s < window.start_s:
                held.popleft()
        if frame.time_s + _SLACK_S >= hops * hop_s - length_s:  # or no window will reach it
            held.append(frame)
    if held and (hop_s <= length_s or held[-1].time_s + _SLACK_S >= hops * hop_s):
        last = held[-1]
        yield _window(held, min(max(last.end_s - length_s, 0.0), last.time_s), last.end_s)


def frame_windows(frames: Iterable[TrackedFrame], length_s: float) -> Iterator[Window]:
    """One for each frame, centred on it as far as the footage allows."""
    held: deque[TrackedFrame] = deque()
    waiting: deque[TrackedFrame] = deque()

    def start_of(frame: TrackedFrame) -> float:
        return max(frame.time_s - length_s / 2, 0)

    def oldest(start_s: float, next_s: float) -> Window:
        frame = waiting.popleft()
        while held[0].time_s + _SLACK_S < min(start_s, frame.time_s):
            held.popleft()
        frame_s = (waiting[0].time_s if waiting else next_s) - frame.time_s
        return frame_window(held, frame, frame_s)

    for frame in frames:
        while waiting and frame.time_s + _SLACK_S >= start_of(waiting[0]) + length_s:
            yield oldest(start_of(waiting[0]), frame.time_s)
        held.append(frame)
        waiting.append(frame)
    while waiting:
        yield oldest(held[-1].end_s - length_s, held[-1].end_s)


def frame_window(held: Sequence[TrackedFrame], frame: TrackedFrame, frame_s: float) -> Window:
    """All of `held`, with just the faces that are in `frame`."""
    faces = detections_by_id(held)
    own = [faces[detection.face.id] for detection in frame.detections]
    return Window(held[0].time_s, held[-1].time_s + frame_s, len(held), own, frame=frame)


def whole_clip(frames: Iterable[TrackedFrame]) -> Iterator[Window]:
    """One window with the clip's subject. Of a very long clip, evenly spaced frames are kept."""
    held: list[TrackedFrame] = []
    stride, count, last = 1, 0, None
    for last in frames:
        if last.detections and last.number % stride == 0:
            held.append(last)
            count += len(last.detections)
        if count > MOST_CLIP_DETECTIONS:
            stride, held = stride * 2, held[::2]
            count = sum(len(frame.detections) for frame in held)
    if last:
        subject = subject_detections(detections_by_id(held).values())
        count = last.number // stride + 1
        yield Window(0.0, last.end_s, count, [subject] if subject else [], stride)


def _window(held: Iterable[TrackedFrame], start_s: float, end_s: float) -> Window:
    inside = [frame for frame in held if frame.time_s + _SLACK_S >= start_s]
    faces = detections_by_id(inside)
    return Window(start_s, end_s, len(inside), [faces[face] for face in sorted(faces)])
