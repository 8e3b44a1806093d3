"""An exported model, run without torch."""

import json
from pathlib import Path
from typing import Self

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from safetensors.numpy import load_file

from fer import builtin
from fer.features.inputs import Arrays, Frames, MultirateFrames, PeakFrame, Segments
from fer.models.card import Card
from fer.models.hybrid.measures import MeasuresAndCloseUps
from fer.models.person import person_offset
from fer.runtime.errors import FerError

INPUTS = {
    kind.__name__: kind
    for kind in (Frames, Segments, PeakFrame, MultirateFrames, MeasuresAndCloseUps)
}

_TINY = np.finfo(np.float32).tiny


class OnnxNetwork:
    def __init__(self, file: Path, weights: Arrays | None = None) -> None:
        """`weights` are for a file that only names them."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one window is too little work to share
        if weights:
            values = [*map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values())]
            options.add_external_initializers([*weights], values)
        try:  # from bytes, so that the file can name no other file
            self._session = onnxruntime.InferenceSession(
                file.read_bytes(), options, ["CPUExecutionProvider"]
            )
        except (errors.Fail, errors.InvalidArgument, errors.InvalidProtobuf) as error:
            raise FerError(f"{file} is damaged, or no ONNX file ({error})") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        if "card" not in metadata:
            raise FerError(f"{file} is not from this version's `fer export`: export it again")
        self.card = Card.of(json.loads(metadata["card"]), file)
        input = json.loads(metadata["input"])
        if not (kind := INPUTS.get(input.pop("type"))):
            raise FerError(f"{file} has an input of a plugin's own; predict with the model folder")
        self.input: Frames = kind.parse(input, "input", str(file))
        self.needs_clips: bool = json.loads(metadata["needs_clips"])
        self.calibrates_to_people = "usual_logits" in metadata
        self._usual_logits = np.float32(json.loads(metadata.get("usual_logits", "0")))
        self._outputs = [output.name for output in self._session.get_outputs()]

    @classmethod
    def of_builtin(cls) -> Self:
        weights = load_file(*Card.read(builtin.FOLDER).intact_weights(builtin.FOLDER))
        large = {builtin.WEIGHTS_PREFIX + name: w for name, w in weights.items() if w.ndim > 1}
        return cls(builtin.GRAPH, large)

    def embed(self, inputs: Arrays) -> Arrays:
        return {"logits": np.log(self.predict(inputs)["emotion"] + _TINY)}

    def predict(self, inputs: Arrays, baseline: Arrays | None = None) -> Arrays:
        if not baseline:
            return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))
        offset = person_offset(baseline["logits"] - self._usual_logits)
        logits = self.embed(inputs)["logits"] - offset
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return {"emotion": odds / odds.sum(1, keepdims=True)}
