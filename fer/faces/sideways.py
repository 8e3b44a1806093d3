"""Footage that lies on its side with no tag to say so."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from fer.faces.backend import Backend
from fer.faces.search import fit_face, is_blank, whole_window
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame

_VOTING_FRAMES = 3  # the first ones with a face


def upright_frames(clip: Clip, backend: Backend) -> Iterator[Frame]:
    """The clip's frames, in the quarter turn in which the backend is surest of a face."""
    frames = (frame for frame in read_frames(clip) if not is_blank(frame.rgb))
    votes = ([_sureness(backend, _turned(frame, k).rgb) for k in range(4)] for frame in frames)
    turns = int(np.sum([[0] * 4, *islice(filter(any, votes), _VOTING_FRAMES)], axis=0).argmax())
    return (_turned(frame, turns) for frame in read_frames(clip))


def _turned(frame: Frame, turns: int) -> Frame:
    return replace(frame, rgb=np.ascontiguousarray(np.rot90(frame.rgb, turns)))


def _sureness(backend: Backend, rgb: np.ndarray) -> float:
    """A face that is found although it lies on its side counts by the cosine of its roll."""
    scores = [
        fit.confidence * fit.square.edge.real / fit.square.side
        for hit in backend.detect(rgb, whole_window(rgb))
        if (fit := fit_face(backend, rgb, hit))
    ]
    return max([0.0, *scores])
