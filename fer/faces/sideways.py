"""Footage that lies on its side with no tag to say so."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from fer.faces.backend import Backend
from fer.faces.search import is_blank, new_faces, whole_window
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame

_VOTING_FRAMES = 3  # the first ones with a face


def upright_frames(clip: Clip, backend: Backend) -> Iterator[Frame]:
    """The clip's frames, in the quarter turn in which the backend is surest of a face."""
    frames = (frame for frame in read_frames(clip) if not is_blank(frame.rgb))
    votes = ([_sureness(backend, _turned(frame, k).rgb) for k in range(4)] for frame in frames)
    totals = np.zeros(4)
    for vote in islice(filter(any, votes), _VOTING_FRAMES):
        totals += vote
    return (_turned(frame, int(totals.argmax())) for frame in read_frames(clip))


def _turned(frame: Frame, turns: int) -> Frame:
    return replace(frame, rgb=np.ascontiguousarray(np.rot90(frame.rgb, turns)))


def _sureness(backend: Backend, rgb: np.ndarray) -> float:
    """A face that is found although it lies on its side counts by the cosine of its roll."""
    faces = new_faces(backend, rgb, whole_window(rgb))
    return max([0.0, *(one.confidence * one.square.edge.real / one.square.side for one in faces)])
