"""Makes a trained run the built-in model: `python pack.py models/ferplus/finetune`."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnx.external_data_helper import set_external_data

from fer import builtin
from fer.inference.export import export_onnx
from fer.models.card import CARD


def pack(run: Path) -> None:
    with TemporaryDirectory() as scratch:
        card = export_onnx(run, file := Path(scratch, "model.onnx"), optimise=False)
        model = onnx.load(file)
    (name,) = card.weights
    weights = (run / name).read_bytes()
    # The graph points into the file that torch reads, so the package holds each weight once.
    for tensor in model.graph.initializer:
        if len(tensor.dims) > 1 and (offset := weights.find(tensor.raw_data)) > 0:
            set_external_data(tensor, name, offset, len(tensor.raw_data))
            tensor.ClearField("raw_data")
    builtin.GRAPH.write_bytes(model.SerializeToString())
    for part in CARD, name:
        shutil.copyfile(run / part, builtin.FOLDER / part)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
