"""The Python API: what `fer.load` returns."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fer.inference.columns import SYNTHETIC
from fer.inference.jobs import ModelFolder
from fer.inference.outputs import Outputs
from fer.inference.predict import predict
from fer.inference.samples import Options
from fer.inference.sources import ColourOrder, File, Input, PathLike, find_sources
from fer.inference.tables import as_frame
from fer.models.card import Card
from fer.runtime.errors import FerError


class Predictor:
    """A trained model, ready for new footage. Any number of threads may share it."""

    def __init__(self, folder: PathLike) -> None:
        self._model = ModelFolder(Path(folder))
        if self.card.synthetic:
            warnings.warn(f"{folder}: {SYNTHETIC}", stacklevel=3)

    @property
    def card(self) -> Card:
        """The model's classes, settings, preprocessing and origin."""
        return self._model.analyser.card

    def predict(
        self,
        inputs: Input | Iterable[Input],
        *,
        clip: bool = False,
        window_s: float | None = None,
        calibrate_with: Input | Iterable[Input] = (),
        cropped: bool = False,
        sideways: bool = False,
        frame_folders: bool = False,
        colour_order: ColourOrder | None = None,
        frames_per_s: float | None = None,
        out: PathLike | None = None,
        landmarks: PathLike | None = None,
        video: PathLike | None = None,
        plot: PathLike | None = None,
    ) -> pd.DataFrame:
        """A row per face and time window, in the order of the inputs.

        An input that is faceless or broken raises nothing: `status` and `problem` tell.

        Args:
            inputs: Videos, pictures, folders of them, or uint8 arrays of shape
                ([frames,] height, width[, 3]).
            clip: One row per input, about its main face, chosen and read as in evaluation.
            window_s: A window's length, in place of that of the median training clip.
            calibrate_with: Unlabelled footage of the person whose face is largest in the inputs.
            cropped: Each picture is one face already, however small.
            sideways: The files may lie on their side, with no tag to say so.
            frame_folders: A folder's pictures are the frames of one clip.
            colour_order: Of arrays, which need it. OpenCV's is "bgr".
            frames_per_s: Of arrays that have a time axis, which need it.
            out: Also writes the table to this .csv, .parquet or .json file.
            landmarks: Writes each frame's points and head pose to a file of those kinds.
            video: Writes an annotated copy of the one input to this .mp4 file.
            plot: Writes the timeline of the one input to this .png, .svg or .pdf file.
        """
        sources, footage = (
            find_sources(given, frame_folders, colour_order, frames_per_s)
            for given in (inputs, calibrate_with)
        )
        options = Options(clip, window_s, cropped, sideways)
        outputs = Outputs(*(Path(file) if file else None for file in (out, landmarks, video, plot)))
        rows = list(predict(self._model, sources, footage, options, outputs))
        return as_frame(pa.Table.from_pylist(rows, self._model.analyser.schema))

    def onnx_inputs(self, file: PathLike) -> dict[str, np.ndarray]:
        """What the exported network takes for this file's main face, as with `clip=True`."""
        for inputs in self._model.analyser.inputs(File.at(Path(file)), Options(clip=True)):
            return inputs
        raise FerError(f"{file}: no usable face")
