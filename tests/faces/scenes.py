"""Drawn people in frames and videos."""

import cv2
import numpy as np

from fer.demo.draw import Pose, draw_face, plain_wall
from fer.demo.person import Person
from fer.faces.settings import AlignSettings
from fer.faces.tracker import Tracker
from fer.media.clips import Clip
from fer.media.frame import Frame
from fer.media.writer import VideoWriter

SETTINGS = AlignSettings()
WIDTH, HEIGHT = 480, 270
BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def person(seed):
    return Person.random(np.random.default_rng(seed))


def scene(*people, size_px=(WIDTH, HEIGHT)):
    """Each of `people` is (seed, pose); later ones stand in front."""
    rgb = plain_wall(size_px)
    for seed, pose in people:
        rgb = draw_face(person(seed), pose=pose, background=rgb)
    return rgb


def portrait(seed=0, **pose):
    return scene((seed, Pose(**pose)))


def resized(rgb, factor):
    return cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def track(pictures, frames_per_s=25):
    tracker = Tracker(SETTINGS)
    return [tracker.update(Frame(n, n / frames_per_s, rgb)) for n, rgb in enumerate(pictures)]


def only_face(rgb):
    ((face,),) = track([rgb])
    return face


def middle_x(boxes, width=WIDTH):
    return boxes[..., [0, 2]].mean(axis=-1) / width


def video(path, pictures):
    with VideoWriter(path) as writer:
        for rgb in pictures:
            writer.write(rgb)
    return Clip(path)
