"""Model folders: safetensors beside a card."""

import os
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from fer.models.base import Batch, Model
from fer.models.card import CARD, Card
from fer.models.registry import model_type, settings_type
from fer.runtime.errors import FerError
from fer.runtime.files import atomic, file_sha256, write_json
from fer.runtime.plugins import load_plugins, plugin_digest, plugin_files


def build(card: Card, origin: object = CARD) -> Model:
    """A folder never brings code along: a plugin must be the user's own, as it was in training."""
    if plugin := card.plugin:
        file = f"{plugin.module.replace('.', '/')}.py"
        if plugin.module not in plugin_files():
            raise FerError(
                f"{origin} needs the plugin {file}: use it in the workspace that trained it, or "
                "name that workspace's plugins folder in FER_PLUGINS"
            )
        load_plugins(plugin.module)
        if plugin_digest(plugin.module) != plugin.digest:
            raise FerError(
                f"{origin} was trained with another version of {file}: "
                "bring that one back, or train again with `dvc repro`"
            )
    kind = model_type(card.model)
    model = kind(settings_type(kind).parse(card.settings, "settings", str(origin)), card.task)
    if not hasattr(model, "input"):
        raise FerError(f"{kind.__name__} must set `self.input`, such as Frames(size_px=48)")
    model.format_version = card.format_version
    return model


def save_tensors(tensors: Batch, file: Path, metadata: dict[str, str] | None = None) -> None:
    # Copied, since safetensors refuses tied weights.
    own = {
        n: t.to("cpu", copy=True, memory_format=torch.contiguous_format) for n, t in tensors.items()
    }
    with atomic(file) as scratch:
        try:
            save_file(own, scratch, metadata)
        except SafetensorError as error:
            raise FerError(f"cannot write {file}: {error}") from error


def read_tensors(file: Path) -> tuple[Batch, dict[str, str]]:
    """And their metadata. They are copied, so that the file does not stay mapped."""
    with safe_open(file, "pt") as saved:
        names = saved.keys()
        return {name: saved.get_tensor(name).clone() for name in names}, saved.metadata() or {}


def save(model: Model, card: Card, folder: Path, run: Path | None = None) -> None:
    """Frozen weights that are the same in every fold lie once in the `run`'s own folder."""
    state, files = model.state_dict(), [folder / "weights.safetensors"]
    if frozen := {name: t.cpu() for name, t in state.items() if name.startswith("frozen.")}:
        shared = (run or folder) / "frozen.safetensors"
        if not shared.exists():
            save_tensors(frozen, shared)
        if all(torch.equal(t, frozen[name]) for name, t in read_tensors(shared)[0].items()):
            state = {name: tensor for name, tensor in state.items() if name not in frozen}
            files.append(shared)
    save_tensors(state, files[0], {"task": card.task.model_dump_json()})
    weights = {Path(os.path.relpath(f, folder)).as_posix(): file_sha256(f) for f in files}
    write_json(folder / CARD, card.model_copy(update={"weights": weights}).model_dump())


def load(folder: Path, device: torch.device) -> tuple[Model, Card]:
    card = Card.read(folder)
    state: Batch = {}
    for file in card.intact_weights(folder):
        tensors, metadata = read_tensors(file)
        if "task" in metadata and card.task.model_validate_json(metadata["task"]) != card.task:
            raise FerError(f"{folder / CARD} was edited: its weights learned {metadata['task']}")
        state |= tensors
    model = build(card, folder)
    try:
        load_weights(model, state)
    except RuntimeError as error:
        raise FerError(
            f"{folder}: the weights do not fit the network that {CARD} describes. Either its "
            f"classes or settings were edited, or a library now builds it differently. {error}"
        ) from error
    return model.to(device).eval(), card


def load_weights(model: Model, weights: Batch) -> None:
    for name, buffer in model.named_buffers():
        if buffer.numel() == 0 and name in weights:  # its length follows from the training data
            buffer.resize_(len(weights[name]), *(buffer.shape[1:] or weights[name].shape[1:]))
    model.load_state_dict(weights)
