"""From a clip's frames to its faces, and to its subject's track."""

import weakref
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fer.faces.backends import load_backend
from fer.faces.crop import LazyCrop
from fer.faces.settings import AlignSettings
from fer.faces.sideways import upright_frames
from fer.faces.subject import Sighting, as_track, subject_sightings
from fer.faces.track import Track
from fer.faces.tracker import Tracker
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame


@dataclass(frozen=True)
class Moment:
    """A frame's faces."""

    number: int
    time_s: float
    sightings: list[Sighting]

    @property
    def end_s(self) -> float:
        """If it lasts as long as the frames before it did on average."""
        return self.time_s + self.time_s / max(self.number, 1)


@dataclass(frozen=True)
class AlignedClip:
    track: Track  # without rows if there is no face
    frames: int  # read, with or without a face
    duration_s: float  # 0 for a still


def align_clip(
    clip: Clip, settings: AlignSettings, cropped: bool = False, sideways: bool = False
) -> AlignedClip:
    """`cropped`: the pictures are face crops already. `sideways`: they may need a quarter turn."""
    moments = list(follow_faces(clip_frames(clip, settings, sideways), settings, cropped))
    subject = subject_sightings(sightings_by_id(moments).values())
    return AlignedClip(as_track(subject), len(moments), moments[-1].end_s)


def clip_frames(clip: Clip, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
    return upright_frames(clip, load_backend(settings.backend)) if sideways else read_frames(clip)


def follow_faces(
    frames: Iterable[Frame], settings: AlignSettings, cropped: bool, held_bytes: int = 0
) -> Iterator[Moment]:
    """Crops are put off for the latest `held_bytes` of frames, in case nobody asks for them."""
    tracker = Tracker(settings, cropped)
    put_off: deque[list[weakref.ref[LazyCrop]]] = deque()
    for frame in frames:
        sightings = []
        for face in tracker.update(frame):
            crop = LazyCrop(frame.rgb, face.points, settings.method)
            sightings.append(Sighting(frame.number, frame.time_s, face, crop))
        put_off.append([weakref.ref(sighting.crop) for sighting in sightings])
        while len(put_off) * frame.rgb.nbytes > held_bytes:
            for reference in put_off.popleft():
                if still_wanted := reference():
                    still_wanted()
        yield Moment(frame.number, frame.time_s, sightings)


def sightings_by_id(moments: Iterable[Moment]) -> dict[int, list[Sighting]]:
    by_id = defaultdict(list)
    for moment in moments:
        for sighting in moment.sightings:
            by_id[sighting.face.id].append(sighting)
    return by_id
