"""Model folders: safetensors beside a card."""

import os
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from fer.models.base import Batch, Model
from fer.models.card import CARD, Card
from fer.models.registry import model_type
from fer.recipes.split import FINAL
from fer.runtime.errors import FerError
from fer.runtime.files import atomic, file_sha256, write_json


def fold_folder(run: Path, fold: str) -> Path:
    return run if fold == FINAL else run / "folds" / fold


def build(card: Card) -> Model:
    kind = model_type(card.model)
    return kind(kind.settings_type.parse(card.settings, "settings", CARD), card.task)


def place(model: Model, device: torch.device) -> Model:
    # Channels last is what both oneDNN and tensor cores convolve fastest.
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def save_tensors(tensors: Batch, file: Path, metadata: dict[str, str] | None = None) -> None:
    with atomic(file) as scratch:
        try:
            save_file(
                {name: t.cpu().contiguous() for name, t in tensors.items()}, scratch, metadata
            )
        except SafetensorError as error:
            raise FerError(f"cannot write {file}: {error}") from error


def save(model: Model, card: Card, run: Path, fold: str = FINAL) -> None:
    """Frozen weights are the same in every fold, so only the run's own folder holds them."""
    folder, state = fold_folder(run, fold), model.state_dict()
    frozen = {name: state.pop(name) for name in list(state) if name.startswith("frozen.")}
    files = [folder / "weights.safetensors"]
    save_tensors(state, files[0])
    if frozen:
        files.append(run / "frozen.safetensors")
        if not files[1].exists():
            save_tensors(frozen, files[1])
    weights = {Path(os.path.relpath(f, folder)).as_posix(): file_sha256(f) for f in files}
    write_json(folder / CARD, card.model_copy(update={"weights": weights}).model_dump())


def load(folder: Path, device: torch.device) -> tuple[Model, Card]:
    card = Card.read(folder)
    state: Batch = {}
    for name, sha256 in card.weights.items():
        file = folder / name
        if not file.is_file() or file_sha256(file) != sha256:
            raise FerError(f"{file} is missing or damaged: it is not the file that {CARD} lists")
        state |= load_file(file)
    model = build(card)
    try:
        model.load_weights(state)
    except RuntimeError as error:
        raise FerError(
            f"{folder}: the weights do not fit the network that {CARD} describes. Either its "
            f"settings were edited, or a library now builds that network differently. {error}"
        ) from error
    return place(model, device).eval(), card
