"""Errors that users can act on, and how they reach the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class FerError(Exception):
    """A problem with the user's input or set-up. Its message names the file or key, and why."""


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
