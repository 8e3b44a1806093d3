"""Errors that users can act on, and how they reach the terminal."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class FerError(Exception):
    """A problem with the user's input or set-up. Its message names the file or key, and why."""


def require_full_install(subject: str) -> None:
    if not find_spec("torch"):
        raise FerError(
            f"{subject} needs torch, which fer-predict leaves out. For all of fer: "
            "`pip uninstall fer-predict opencv-python-headless`, then `pip install .` in its clone"
        )


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with a message instead of a traceback, unless the fault is ours."""
    try:
        yield
    except (FerError, OSError) as error:
        sys.exit(f"error: {error}")
    except ImportError as error:
        if "cannot open shared object file" not in str(error):
            raise
        sys.exit(f"error: {error}; on Debian or Ubuntu: apt-get install libgl1 libglib2.0-0")


def end_quietly_on_interrupt() -> None:
    """Ctrl-C still unwinds the program, but prints no traceback."""
    signal.signal(signal.SIGINT, lambda number, _: sys.exit(128 + number))
