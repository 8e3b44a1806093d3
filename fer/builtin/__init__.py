"""The model that comes with fer. This package is its folder."""

from pathlib import Path

NAME = "builtin"
FOLDER = Path(__file__).parent
GRAPH = FOLDER / "graph.onnx"  # without its weights, which are the folder's
