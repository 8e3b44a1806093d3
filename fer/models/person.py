"""What person calibration subtracts."""

from typing import Any


def person_offset[Array: Any](centred: Array) -> Array:
    """The mean of one person's rows and one average row, so that few rows are trusted less."""
    return centred.sum(0) / (len(centred) + 1)
