"""Footage that lies on its side with no tag to say so."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from fer.faces.backend import Backend
from fer.faces.search import fit_face, whole_window
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame

_VOTE_EVERY_FRAMES = 5
_VOTES = 3


def upright_frames(clip: Clip, backend: Backend) -> Iterator[Frame]:
    """The clip's frames, in the quarter turn in which the detector is surest of a face."""
    frames = islice(read_frames(clip), 0, None, _VOTE_EVERY_FRAMES)
    votes = ([_sureness(backend, _turned(frame, k).rgb) for k in range(4)] for frame in frames)
    turns = int(np.sum([[0] * 4, *islice(filter(any, votes), _VOTES)], axis=0).argmax())
    return (_turned(frame, turns) for frame in read_frames(clip))


def _turned(frame: Frame, turns: int) -> Frame:
    return replace(frame, rgb=np.ascontiguousarray(np.rot90(frame.rgb, turns)))


def _sureness(backend: Backend, rgb: np.ndarray) -> float:
    """The detector also finds some faces that lie on their side; their landmarks give them away."""
    scores = [
        hit.score * fit.square.edge.real / fit.square.side
        for hit in backend.detect(rgb, whole_window(rgb))
        if (fit := fit_face(backend, rgb, hit.square))
    ]
    return max([0.0, *scores])
