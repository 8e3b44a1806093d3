"""A model folder's network behind NumPy arrays: the one part of prediction that needs torch."""

from pathlib import Path
from threading import Lock

import torch

from fer.features.inputs import Arrays
from fer.models import storage
from fer.models.base import Batch
from fer.runtime.device import pick_device


class TorchNetwork:
    """Threads take turns: a model may keep state in a call, as hooks and kernel caches do."""

    def __init__(self, folder: Path) -> None:
        self._device, self._turn = pick_device(), Lock()
        self.model, self.card = storage.load(folder, self._device)
        self.input, self.needs_clips = self.model.input, self.model.needs_clips
        self.calibrates_to_people = self.card.calibrates_to_people

    @torch.inference_mode()
    def embed(self, inputs: Arrays) -> Arrays:
        with self._turn:
            return _arrays(self.model.embed(self._tensors(inputs)))

    @torch.inference_mode()
    def predict(self, inputs: Arrays, baseline: Arrays | None = None) -> Arrays:
        with self._turn:
            embedded = self.model.embed(self._tensors(inputs))
            if baseline:
                return _arrays(self.model.predict_calibrated(embedded, self._tensors(baseline)))
            return _arrays(self.model.predict(embedded))

    def _tensors(self, arrays: Arrays) -> Batch:
        return {name: torch.tensor(array, device=self._device) for name, array in arrays.items()}


def _arrays(tensors: Batch) -> Arrays:
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}
