"""Whether a dataset's pictures are face crops, judged from a sample of them."""

import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from fer.faces.detect import (
    Backend,
    fit_cropped_face,
    is_blank,
    load_backend,
    new_faces,
    whole_window,
)
from fer.media.clips import Clip, read_frames
from fer.media.frame import MediaError

_CLIPS_SAMPLED = 25
_FRAMES_TRIED = (0, 100, 10)  # start, stop and step: many clips open with black frames
_SMALLEST_CROP = 0.6  # the face's share of the picture's longer side


def count_crops(clips: Sequence[Clip]) -> tuple[int, int]:
    """How many of the sampled clips are filled by a face, and how many show anything at all."""
    sample = random.Random(0).sample(clips, min(len(clips), _CLIPS_SAMPLED))
    shares = [share for clip in sample if (share := _first_face_share(clip)) is not None]
    return sum(share >= _SMALLEST_CROP for share in shares), len(shares)


def _first_face_share(clip: Clip) -> float | None:
    share = None
    with suppress(MediaError):  # recorded by the stage that decodes every clip
        for frame in islice(read_frames(clip), *_FRAMES_TRIED):
            if not is_blank(frame.rgb) and (
                share := _face_share(load_backend("facemesh"), frame.rgb)
            ):
                break
    return share


def _face_share(backend: Backend, rgb: np.ndarray) -> float:
    """The detector goes first: a fit that starts from the whole of a portrait ends too large."""
    face = next(new_faces(backend, rgb, whole_window(rgb)), None) or fit_cropped_face(backend, rgb)
    if face is None or face.confidence < backend.convincing:
        return 0
    return face.roi.side / max(rgb.shape[:2])
