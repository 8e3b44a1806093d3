"""Where networks run, and at what precision."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

import numpy as np
import torch
from filelock import FileLock, Timeout
from joblib import cpu_count
from platformdirs import user_cache_path

from fer.runtime.errors import FerError


def devices() -> list[torch.device]:
    """FER_DEVICE's, else every accelerator, else the CPU. No param: changing it reruns nothing."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    count = torch.accelerator.device_count() if accelerator else 0
    present = [f"{accelerator}:{index}" for index in range(count)]
    wanted = os.environ.get("FER_DEVICE", ",".join(present) or "cpu").split(",")
    if not set(wanted) <= {"cpu", str(accelerator or "cpu"), *present}:
        offered = ", ".join(["cpu", *present])
        raise FerError(f"FER_DEVICE is {','.join(wanted)}, but this machine has {offered}")
    # torch counts the machine's cores, also those that a container may not use.
    torch.set_num_threads(min(torch.get_num_threads(), cpu_count()))
    return [torch.device(name) for name in wanted]


def pick_device() -> torch.device:
    return devices()[0]


@contextmanager
def claim_device() -> Iterator[torch.device]:
    """A device that no other fold of this user's is training on, where there are several."""
    choices = devices()
    if len(choices) == 1:
        yield choices[0]
        return
    locks = user_cache_path("fer", ensure_exists=True)
    for slot, device in cycle(enumerate(choices)):
        lock = FileLock(locks / f"{socket.gethostname()}-{slot}-{device.index}.lock")
        try:
            claim = lock.acquire(timeout=0.2)
        except Timeout:
            continue
        with claim:
            yield device
        return


def seed_torch(*key: int) -> None:
    torch.manual_seed(int(np.random.default_rng(key).integers(2**63)))


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU (threads: {torch.get_num_threads()})" if device.type == "cpu" else device.type


def has_fast_bfloat16(device: torch.device) -> bool:
    """Only in hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(name) for name in ("amx_bf16", "avx512_bf16"))
