"""Timing a command as a user would run it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Sequence
from pathlib import Path


def measure(
    command: Sequence[str | Path], folder: str | Path, statuses: Container[int] = (0,)
) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    with tempfile.TemporaryFile("w+") as said:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed_s = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) not in statuses:
            said.seek(0)
            sys.exit(said.read())
    return elapsed_s, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def new_workspace(folder: Path) -> Path:
    """Without the demo."""
    measure(["fer", "init", folder], folder.parent)
    measure(["fer", "remove", "demo"], folder)
    return folder
