"""An exported model, run without torch."""

import json
from pathlib import Path
from threading import Lock

import cv2
import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from fer import builtin
from fer.features.inputs import Arrays, Frames, MultirateFrames, PeakFrame, Segments
from fer.models.card import Card
from fer.models.hybrid.measures import MeasuresAndCloseUps
from fer.runtime.errors import FerError

INPUTS = {
    kind.__name__: kind
    for kind in (Frames, Segments, PeakFrame, MultirateFrames, MeasuresAndCloseUps)
}

_TINY = np.finfo(np.float32).tiny
_METADATA_FIELD = 14  # of ONNX's ModelProto


class OnnxNetwork:
    """OpenCV runs it, which prediction needs anyway. Threads take turns."""

    def __init__(self, file: Path) -> None:
        content, self._turn = file.read_bytes(), Lock()
        try:
            metadata = _metadata(content)
            if "card" not in metadata:
                raise FerError(f"{file}: `fer predict` cannot run this; use the model's folder")
            if file == builtin.GRAPH:
                Card.read(builtin.FOLDER).intact_weights(builtin.FOLDER)
                self._net = cv2.dnn.readNetFromONNX(str(file))
            else:  # from bytes, so that it can name no other file
                self._net = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
        except (DecodeError, ValueError, TypeError, cv2.error) as error:
            raise FerError(f"{file} is damaged, or no ONNX file ({error})") from error
        self.card = Card.of(json.loads(metadata["card"]), file)
        input = json.loads(metadata["input"])
        if not (kind := INPUTS.get(input.pop("type"))):
            raise FerError(f"{file} has an input of a plugin's own; predict with the model folder")
        self.input: Frames = kind.parse(input, "input", str(file))
        self.needs_clips: bool = json.loads(metadata["needs_clips"])
        self.calibrates_to_people = self.card.calibrates_to_people and self.card.model == "finetune"
        self._outputs = self._net.getUnconnectedOutLayersNames()

    def embed(self, inputs: Arrays) -> Arrays:
        return {"logits": np.log(self.predict(inputs)["emotion"] + _TINY)}

    def predict(self, inputs: Arrays, baseline: Arrays | None = None) -> Arrays:
        if not baseline:
            return self._run(inputs)
        logits = self.embed(inputs)["logits"] - baseline["logits"].mean(0)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return {"emotion": odds / odds.sum(1, keepdims=True)}

    def _run(self, inputs: Arrays) -> Arrays:
        with self._turn:
            for name, array in inputs.items():
                self._net.setInput(array, name)
            return dict(zip(self._outputs, self._net.forward(self._outputs), strict=True))


def _metadata(content: bytes) -> dict[str, str]:
    """OpenCV does not show it."""

    def fields(message: bytes) -> UnknownFieldSet:
        return UnknownFieldSet(Empty.FromString(message))

    entries = (field.data for field in fields(content) if field.field_number == _METADATA_FIELD)
    return {key.data.decode(): value.data.decode() for key, value in map(fields, entries)}
