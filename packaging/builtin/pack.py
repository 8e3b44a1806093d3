"""Makes a trained run the built-in model: `python pack.py models/ferplus/finetune`."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from fer import builtin
from fer.inference.export import export_onnx
from fer.models.card import CARD


def pack(run: Path) -> None:
    with TemporaryDirectory() as scratch:
        card = export_onnx(run, file := Path(scratch, "model.onnx"), optimise=False)
        model = onnx.load(file)
    # The package holds the large tensors once, where torch reads them too.
    for tensor in model.graph.initializer:
        if tensor.name.startswith(builtin.WEIGHTS_PREFIX) and len(tensor.dims) > 1:
            onnx.external_data_helper.set_external_data(tensor, *card.weights)
            tensor.ClearField("raw_data")
    builtin.GRAPH.write_bytes(model.SerializeToString())
    for name in CARD, *card.weights:
        shutil.copyfile(run / name, builtin.FOLDER / name)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
