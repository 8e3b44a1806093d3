"""Whether a dataset's pictures are face crops, judged from a sample of them."""

import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from fer.faces.detect import is_blank, is_face_crop, load_backend
from fer.media.clips import Clip
from fer.media.decoder import read_apart
from fer.media.frame import MediaError

_CLIPS_SAMPLED = 25
_FRAMES_TRIED = (0, 100, 10)  # start, stop and step: many clips open with black frames


def count_crops(clips: Sequence[Clip]) -> tuple[int, int]:
    """How many of the sampled clips are filled by a face, and how many show anything at all."""
    sample = random.Random(0).sample(clips, min(len(clips), _CLIPS_SAMPLED))
    verdicts = [verdict for clip in sample if (verdict := _is_crop(clip)) is not None]
    return sum(verdicts), len(verdicts)


def _is_crop(clip: Clip) -> bool | None:
    """Going by its first face. None if it shows nothing at all."""
    verdict = None
    with suppress(MediaError):  # recorded by the stage that decodes every clip
        for frame in islice(read_apart(clip), *_FRAMES_TRIED):
            if not is_blank(frame.rgb):
                if (is_crop := is_face_crop(load_backend("facemesh"), frame.rgb)) is not None:
                    return is_crop
                verdict = False
    return verdict
