"""A run's final model as an MLflow model."""

import os
import re
import shutil
import warnings
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

import fer
from fer.inference.columns import Answers, prediction_schema
from fer.inference.options import Options
from fer.models.card import CARD, Card
from fer.runtime.plugins import PACKAGE, load_plugins, plugin_folders, plugin_sources
from fer.training.tracking import Tracker, plain_store_errors

# Named here because MLflow would find them by loading the model in a new process.
_REQUIREMENTS = (
    "ai-edge-litert av cachetools charset-normalizer filelock joblib mlflow numpy opencv-python "
    "openpyxl pandas pillow pillow-heif pip platformdirs pyarrow pydantic rich ruamel.yaml "
    "safetensors scikit-learn scipy timm torch"
)
_PARAMS = [  # each default stands for an option that is not given
    *(ParamSpec(name, "boolean", False) for name in ("clip", "per_frame", "measures")),
    *(ParamSpec(name, "boolean", False) for name in ("cropped", "sideways", "frame_folders")),
    *(ParamSpec(name, "double", 0.0) for name in ("window_s", "step_s", "smooth_s")),
    ParamSpec("classes", "string", ""),
]
_TYPES = {"int64": "long", "float32": "float", "float64": "double", "bool": "boolean"}


@plain_store_errors()
def log_model(tracker: Tracker, run_id: str, folder: Path) -> str:
    """Returns its URI. It holds its own copy of the code and the weights, without the folds'."""
    card = Card.read(folder)
    mlflow.set_tracking_uri(tracker.uri)
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    # Left to itself, MLflow files it under the default experiment, outside the anchored folder.
    run = tracker.client.get_run(run_id)
    name = re.sub(r"[^\w ()-]", "_", run.info.run_name)  # what MLflow allows in a model's name
    entry = tracker.client.create_logged_model(
        tracker.experiment_id, name, run_id, params=run.data.params
    )
    with TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would be a path, which means nothing on another machine.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        final = Path(scratch, "model")
        final.mkdir()
        for file in CARD, *card.weights:
            shutil.copyfile(folder / file, final / file)
        unneeded = shutil.ignore_patterns("__pycache__", "*.safetensors", "*.onnx")  # builtin's
        code = shutil.copytree(Path(fer.__file__).parent, Path(scratch, "fer"), ignore=unneeded)
        artifacts = {"model": str(final)}
        if card.plugin:
            artifacts["plugins"] = _copy_plugin(card.plugin.module, Path(scratch, PACKAGE))
        logged = Model.log(  # `pyfunc.log_model` would reopen the run, and so change its duration
            artifact_path=None,
            flavor=mlflow.pyfunc,
            run_id=run_id,
            model_id=entry.model_id,
            python_model=str(Path(fer.__file__).parent / "inference/pyfunc.py"),
            code_paths=[str(code)],
            artifacts=artifacts,
            signature=_signature(card),
            pip_requirements=_requirements(card),
            metadata={"classes": card.task.classes, "synthetic": card.synthetic},
        )
    return logged.model_uri


def _copy_plugin(module: str, folder: Path) -> str:
    """With the plugins that it imports, and no others."""
    load_plugins(module)
    for file in plugin_sources(module):
        home = next(parent for parent in file.parents if parent in plugin_folders())
        (copy := folder / file.relative_to(home)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return str(folder)


def _requirements(card: Card) -> list[str]:
    names = _REQUIREMENTS.split()
    if card.preprocessing.align.backend == "fan":
        names.append("face-alignment")
    return [f"{name}=={version(name).partition('+')[0]}" for name in names]  # no "+cpu" on PyPI


def _signature(card: Card) -> ModelSignature:
    table = prediction_schema(Answers(card.task.classes, card.task.levels), Options())
    return ModelSignature(
        Schema([ColSpec(AnyType())]),
        Schema([ColSpec(_TYPES.get(t, t), name, required=False) for name, t in table.items()]),
        ParamSchema(_PARAMS),
    )
