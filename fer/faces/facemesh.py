"""Google's BlazeFace detector and FaceMesh landmark network, on one CPU thread."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from fer.faces import weights
from fer.faces.backend import Landmarks
from fer.faces.layout import LEFT_EYE_OUTER, POINTS_IN_MESH, RIGHT_EYE_OUTER
from fer.faces.square import Square, as_complex, as_xy

_INPUT_PX = 192  # of both networks
_CELLS = np.arange(2, _INPUT_PX, 4)
_ANCHORS = (_CELLS + 1j * _CELLS[:, None]).ravel()
# Scores sink when small faces share a window, so the detector only proposes and the mesh decides.
_LOWEST_LOGIT = -2
_SAME_FACE = 0.4  # boxes whose centres are nearer than this many sides are averaged
_MESH_CONTEXT = 1.5  # the mesh network was trained on squares this many times the face
_PIXEL_CENTRE = 0.5 + 0.5j  # the networks count from the first pixel's corner, we from its centre


class FaceMesh:
    smallest_face = 0.05
    convincing = 8.0  # clear faces have a presence logit near 25, and false hits one below 5

    def __init__(self) -> None:
        folder = weights.weights_folder()
        self._detector = _Network(folder / weights.DETECTOR.name, black=-1)
        self._mesh = _Network(folder / weights.MESH.name, black=0)

    def detect(self, rgb: np.ndarray, window: Square) -> list[Square]:
        offsets, logits = self._detector(window.cut(rgb, _INPUT_PX))
        hits = np.flatnonzero(logits > _LOWEST_LOGIT)
        scores = 1 / (1 + np.exp(-logits[hits]))
        centres, sizes, left_eyes, right_eyes = as_complex(offsets.reshape(-1, 8, 2)[hits, :4]).T
        centres = window.to_picture(centres + _ANCHORS[hits] - _PIXEL_CENTRE, _INPUT_PX)
        sides = np.maximum(sizes.real, sizes.imag) * window.edge / _INPUT_PX
        edges = sides * np.exp(1j * np.angle(right_eyes - left_eyes))
        faces = []
        while scores.any():
            best = scores.argmax()
            votes = scores * (abs(centres - centres[best]) <= _SAME_FACE * abs(edges[best]))
            centre, edge = np.average([centres, edges], axis=1, weights=votes)
            faces.append(Square(complex(centre), complex(edge)))
            scores = scores - votes
        return faces

    def landmarks(self, rgb: np.ndarray, square: Square) -> Landmarks:
        context = square.scaled(_MESH_CONTEXT)
        coordinates, presence_logit = self._mesh(context.cut(rgb, _INPUT_PX))
        in_cut = as_complex(coordinates.reshape(-1, 3)) - _PIXEL_CENTRE
        places = context.to_picture(in_cut, _INPUT_PX)
        points = as_xy(places[POINTS_IN_MESH])
        eye_line = complex(*(points[RIGHT_EYE_OUTER] - points[LEFT_EYE_OUTER]))
        return Landmarks(points, Square.around(places, eye_line), float(presence_logit[0]))


class _Network:
    def __init__(self, file: Path, black: int) -> None:
        """The network takes pixel values from `black` to 1."""
        with _silent_stderr():
            self._interpreter = Interpreter(model_content=file.read_bytes(), num_threads=1)
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._black = black

    def __call__(self, rgb: np.ndarray) -> list[np.ndarray]:
        scale = (1 - self._black) / 255
        cv2.addWeighted(rgb, scale, rgb, 0, self._black, self._input()[0], cv2.CV_32F)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


@contextmanager
def _silent_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and has no switch for that."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(original, 2)
        os.close(original)
