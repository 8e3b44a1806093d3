"""From one labelled clip to its subject's track."""

from collections import defaultdict
from dataclasses import dataclass

from fer.faces.backends import load_backend
from fer.faces.crop import crop_face
from fer.faces.settings import AlignSettings
from fer.faces.sideways import upright_frames
from fer.faces.subject import Sighting, subject_track
from fer.faces.track import Track
from fer.faces.tracker import Tracker
from fer.media.clips import Clip, read_frames


@dataclass(frozen=True)
class AlignedClip:
    track: Track  # without rows if there is no face
    frames: int  # read, with or without a face
    duration_s: float  # 0 for a still


def align_clip(
    clip: Clip, settings: AlignSettings, cropped: bool = False, sideways: bool = False
) -> AlignedClip:
    """`cropped`: the pictures are face crops already. `sideways`: they may need a quarter turn."""
    tracker = Tracker(settings, cropped)
    frames = upright_frames(clip, load_backend(settings.backend)) if sideways else read_frames(clip)
    sightings = defaultdict(list)
    count, last_s = 0, 0.0
    for frame in frames:
        count, last_s = count + 1, frame.time_s
        for face in tracker.update(frame):
            crop = crop_face(frame.rgb, face.points, settings.method)
            sightings[face.id].append(Sighting(frame.number, frame.time_s, face, crop))
    last_frame_s = last_s / max(count - 1, 1)
    return AlignedClip(subject_track(sightings.values()), count, last_s + last_frame_s)
