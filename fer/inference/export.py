"""A model's network as an ONNX file."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

import fer
from fer.demo.draw import draw_face
from fer.demo.person import Person
from fer.faces.clip import Follower, as_track
from fer.features.inputs import Arrays
from fer.inference.onnx_network import INPUTS, OnnxNetwork
from fer.inference.outputs import check_target
from fer.inference.signature import SIGNATURE
from fer.media.frame import Frame
from fer.models import storage
from fer.models.base import Batch, Model
from fer.models.baselines import Baseline
from fer.models.card import Card
from fer.runtime.errors import FerError
from fer.runtime.files import atomic

TOLERANCE = 1e-4

_EXTRA = ("onnx", "onnxruntime", "onnxscript")
_EXAMPLE_FRAMES = 6


class _Network(nn.Module):
    """All that follows its input."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Batch) -> Batch:
        return self.model.predict(self.model.embed(inputs))


def export_onnx(folder: Path, out: Path, optimise: bool = True) -> Card:
    """The file appears only once ONNX Runtime has agreed with torch, at another batch size.

    Unless it is optimised, its weights keep their values.
    """
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise FerError(f"the export needs the onnx extra: pip install {' '.join(missing)}")
    import onnxruntime

    check_target(out, [".onnx"])
    model, card = storage.load(folder, torch.device("cpu"))
    if isinstance(model, Baseline):
        raise FerError(
            f"{folder}: {card.model} is no network but a learner that is fitted again on loading, "
            "so it has no ONNX form; `fer predict` runs it"
        )
    network = _Network(model.to(memory_format=torch.contiguous_format)).eval()
    # From a batch of one, torch would fix the batch size at 1.
    traced, checked = _example(model, card, 2), _example(model, card, 3)
    with torch.no_grad():
        expected = network(checked)
    try:
        program = _convert(network, traced, list(expected), optimise)
    except torch.onnx.OnnxExporterError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise FerError(f"{folder}: torch cannot export it: {str(cause).splitlines()[0]}") from error
    program.model.metadata_props.update(_metadata(card, model))
    with atomic(out) as scratch:
        program.save(scratch, external_data=False)
        session = onnxruntime.InferenceSession(scratch, providers=["CPUExecutionProvider"])
        arrays = {name: x.numpy() for name, x in checked.items()}
        found = dict(zip(expected, session.run(list(expected), arrays), strict=True))
        if not (gap := _gap(expected, found)) <= TOLERANCE:
            raise FerError(f"{folder}: ONNX Runtime differs from torch by {gap:.1e}; not exported")
        if not _runs_here(scratch, arrays, expected):
            del program.model.metadata_props["card"]  # without which `fer predict` refuses it
            program.save(scratch, external_data=False)
    return card


def _gap(expected: Batch, found: Arrays) -> float:
    return np.max([abs(values.numpy() - found[name]).max() for name, values in expected.items()])


def _runs_here(file: Path, inputs: Arrays, expected: Batch) -> bool:
    """A plugin may have an input of its own, or an operation that OpenCV lacks."""
    try:
        return _gap(expected, OnnxNetwork(file).predict(inputs)) <= TOLERANCE
    except FerError, cv2.error:
        return False


def _convert(
    network: _Network, inputs: Batch, outputs: list[str], optimise: bool
) -> torch.onnx.ONNXProgram:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    batch = torch.export.Dim("batch")
    with warnings.catch_warnings(action="ignore"):  # of torch's own deprecations
        program = torch.onnx.export(
            network,
            kwargs={"inputs": inputs},
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes={"inputs": {name: {0: batch} for name in inputs}},
            optimize=optimise,
            verbose=False,
        )
    assert program is not None
    if not optimise:
        from onnxscript import ir
        from onnxscript.optimizer import fold_constants, remove_unused_nodes

        # The part of optimising that OpenCV depends on.
        fold_constants(program.model)
        ir.passes.common.LiftConstantsToInitializersPass(True, size_limit=0)(program.model)
        remove_unused_nodes(program.model)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    return program


def _example(model: Model, card: Card, batch_size: int) -> Batch:
    """The network's inputs for clips of a drawn face."""
    align = card.preprocessing.align
    tracks = []
    for seed in range(batch_size):
        person = Person.random(np.random.default_rng(seed))
        frames = (
            Frame(number, number / 10, draw_face(person, "happiness", strength))
            for number, strength in enumerate(np.linspace(0, 1, _EXAMPLE_FRAMES))
        )
        detections = [one.detections[0] for one in map(Follower(align, True).update, frames)]
        tracks.append(as_track(detections))
    return {name: torch.from_numpy(array) for name, array in model.input.batch(tracks).items()}


def _metadata(card: Card, model: Model) -> dict[str, str]:
    facts = card.model_dump(include={"settings", "preprocessing", "trained_on", "synthetic"})
    facts |= {
        "labels": card.task.classes,
        "levels": card.task.levels,
        "task": card.task.model_dump(),
    }
    kind = type(model.input)
    name = kind.__name__ if kind in INPUTS.values() else f"{kind.__module__}.{kind.__name__}"
    facts["input"] = {"type": name} | model.input.model_dump()
    facts |= {"card": card.model_dump(), "needs_clips": model.needs_clips}
    encoded = {name: json.dumps(value) for name, value in facts.items()}
    return encoded | {"model": card.model, "fer_version": fer.__version__, "about": SIGNATURE}
