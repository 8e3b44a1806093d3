"""The Python API: what `fer.load` returns."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fer.inference.analyser import main_face_inputs, person_baseline
from fer.inference.columns import SYNTHETIC
from fer.inference.network import locate_model
from fer.inference.options import Options
from fer.inference.outputs import Outputs
from fer.inference.pixels import ColourOrder
from fer.inference.predict import Inputs, Prediction
from fer.inference.sources import File, Input, PathLike, find_sources
from fer.inference.stream import Stream
from fer.inference.study import with_columns
from fer.inference.tables import as_frame
from fer.inference.workers import StoredModel
from fer.media.frame import MediaError
from fer.models.card import Card
from fer.runtime.errors import FerError


class Predictor:
    """A trained model, ready for new footage. Any number of threads may share it."""

    def __init__(self, folder: PathLike) -> None:
        self._model = StoredModel(locate_model(folder))
        if self._model.network.card.synthetic:
            warnings.warn(f"{folder}: {SYNTHETIC}", stacklevel=3)

    @property
    def card(self) -> Card:
        """The model's classes, settings, preprocessing and origin."""
        return self._model.card

    def predict(
        self,
        inputs: Input | Iterable[Input],
        *,
        clip: bool = False,
        window_s: float | None = None,
        step_s: float | None = None,
        per_frame: bool = False,
        smooth_s: float | None = None,
        measures: bool = False,
        classes: str | Iterable[str] | None = None,
        pattern: str | None = None,
        columns: Mapping[str, str] | None = None,
        calibrate_with: Input | Iterable[Input] = (),
        calibrate_subjects: bool = False,
        cropped: bool = False,
        sideways: bool = False,
        frame_folders: bool = False,
        colour_order: ColourOrder | None = None,
        frames_per_s: float | None = None,
        out: PathLike | None = None,
        summary: PathLike | None = None,
        landmarks: PathLike | None = None,
        video: PathLike | None = None,
        plot: PathLike | None = None,
    ) -> pd.DataFrame:
        """A row per face and time window, in the order of the inputs.

        An input that is faceless or broken raises nothing: `status` and `problem` tell.

        Args:
            inputs: Videos, pictures, folders or tables of them; a file's bytes; Pillow images;
                or uint8 arrays of shape ([frames,] height, width[, 3]).
            clip: One row per input, about its main face, chosen and read as in evaluation.
            window_s: A window's length, in place of that of the median training clip.
            step_s: From one window's start to the next, in place of half its length.
            per_frame: A row per face and frame.
            smooth_s: Averages each face's probabilities over this long.
            measures: Adds what the brows, eyes, mouth and head do.
            classes: Chooses among these of the model's classes alone.
            pattern: Turns file names into columns, as in "{subject}_{condition}.mp4".
            columns: A table's headings by their meaning, as in {"subject": "participant"}.
            calibrate_with: Unlabelled footage of the person whose face is largest in the inputs.
            calibrate_subjects: Calibrates each subject on all of their own inputs.
            cropped: Each picture is one face already, however small.
            sideways: The files may lie on their side, with no tag to say so.
            frame_folders: A folder's pictures are the frames of one clip.
            colour_order: Of arrays, which need it. OpenCV's is "bgr".
            frames_per_s: Of arrays that have a time axis, which need it. It also makes a list or
                generator of pictures one video.
            out: Also writes the table to this .csv, .parquet or .json file.
            summary: Writes a row per input and person to a file of those kinds.
            landmarks: Writes each frame's points and head pose to a file of those kinds.
            video: Writes annotated copies to this folder, or one to a .mp4, .jpg or .png file.
            plot: Writes timelines to this folder, or one to a .png, .svg or .pdf file.
        """
        sources, footage = (
            find_sources(given, frame_folders, colour_order, frames_per_s)
            for given in (inputs, calibrate_with)
        )
        files = (Path(file) if file else None for file in (out, summary, landmarks, video, plot))
        prediction = Prediction(
            self._model,
            Inputs(sources, pattern, columns, footage, calibrate_subjects),
            Options(
                clip, window_s, step_s, per_frame, smooth_s, measures, classes, cropped, sideways
            ),
            Outputs(*files),
        )
        return as_frame(prediction.run(), prediction.schema)

    def stream(
        self,
        *,
        window_s: float | None = None,
        smooth_s: float | None = None,
        measures: bool = False,
        classes: str | Iterable[str] | None = None,
        calibrate_with: Input | Iterable[Input] = (),
        cropped: bool = False,
        colour_order: ColourOrder | None = None,
        frames_per_s: float | None = None,
    ) -> Stream:
        """For frames that arrive one by one. Its windows and smoothing end at the latest frame.

        The options are those of `predict`; the last two describe arrays in `calibrate_with`.
        """
        options = Options(False, window_s, None, True, smooth_s, measures, classes, cropped)
        network = self._model.network
        footage = with_columns(find_sources(calibrate_with, False, colour_order, frames_per_s))
        baseline = person_baseline(network, footage, options) if footage else None
        return Stream(network, options, baseline)

    def onnx_inputs(self, file: PathLike) -> dict[str, np.ndarray]:
        """What the exported network takes for this file's main face, as with `clip=True`."""
        source = File.at(Path(file))
        try:
            for inputs in main_face_inputs(self._model.network, source, Options(clip=True)):
                return inputs
        except MediaError as error:
            raise FerError(f"{file}: {error}") from error
        raise FerError(f"{file}: no usable face")
