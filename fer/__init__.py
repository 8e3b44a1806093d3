"""Facial expression recognition: a data-versioned pipeline and the models it trains."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fer.inference.predictor import Predictor

__version__ = "0.3.0"

# Set before any dependency is imported, and inherited by every stage and worker.
for _switch in (
    "DO_NOT_TRACK",
    "DVC_NO_ANALYTICS",
    "HF_HUB_DISABLE_TELEMETRY",
    "ORT_DISABLE_TELEMETRY",
):
    os.environ.setdefault(_switch, "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
# Huge pages for torch's large CPU tensors on Linux: faulting small ones in can outlast the maths.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


# The quotes keep `inspect.signature` working.
def load(folder: str | os.PathLike[str] = "builtin") -> "Predictor":  # noqa: UP037
    """The built-in model, a folder such as `models/demo/hybrid`, or an exported ONNX file."""
    from fer.inference.predictor import Predictor

    return Predictor(folder)
