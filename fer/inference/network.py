"""A model behind NumPy arrays, whichever library runs it."""

from os import PathLike
from pathlib import Path
from typing import Protocol

from fer import builtin
from fer.features.inputs import Arrays, Frames
from fer.models.card import Card
from fer.runtime.errors import require_full_install


class Network(Protocol):
    """Any number of threads may share one."""

    card: Card
    input: Frames
    needs_clips: bool
    calibrates_to_people: bool

    def embed(self, inputs: Arrays) -> Arrays:
        """What person calibration keeps of these inputs."""

    def predict(self, inputs: Arrays, baseline: Arrays | None = None) -> Arrays:
        """`baseline` is what `embed` gave for the same person's footage."""


def locate_model(given: str | PathLike[str]) -> Path:
    """Only text names the built-in model: a Path is always a place."""
    return builtin.FOLDER if given == builtin.NAME else Path(given).absolute()


def load_network(path: Path) -> Network:
    if path == builtin.FOLDER or path.suffix.lower() == ".onnx":
        from fer.inference.onnx_network import OnnxNetwork

        return OnnxNetwork(builtin.GRAPH if path == builtin.FOLDER else path)
    Card.read(path)  # a wrong path is told before torch takes its seconds
    require_full_install(f"{path}, unless it is exported with `fer export`,")
    from fer.inference.torch_network import TorchNetwork

    return TorchNetwork(path)
