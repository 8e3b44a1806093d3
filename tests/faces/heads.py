"""Landmarks in an exactly known pose."""

import numpy as np
from scipy.spatial.transform import Rotation

from fer.faces.pose import RIGID_HEAD


def posed_head(yaw=0, pitch=0, roll=0):
    """68 points, 100 px from eye to eye; those that expressions move lie at the face's middle."""
    head = np.zeros((68, 3))
    head[list(RIGID_HEAD)] = list(RIGID_HEAD.values())
    turn = Rotation.from_euler("xyz", [-pitch, -yaw, roll], degrees=True)
    return turn.apply(head)[:, :2] * 100 + (300, 200)
