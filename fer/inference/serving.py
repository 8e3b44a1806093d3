"""What a logged model accepts. Behind a server, a path would reach into the server's files."""

import base64
import binascii
import os
import re
import sys
from pathlib import Path

import pandas as pd

from fer.inference.sources import File, find_sources
from fer.inference.study import is_table
from fer.runtime.errors import FerError

_BASE64 = re.compile(r"(?:data:[^,]*;base64,)?([A-Za-z0-9+/\r\n]{128,}={0,2}\s*)")


def is_served() -> bool:
    by_mlflow = "__pyfunc_model_path__" in os.environ
    return by_mlflow or "mlserver" in sys.modules or "FER_SERVE_FOLDER" in os.environ


def requested_input(value: object) -> bytes | str:
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if not isinstance(value, str | os.PathLike):
        raise FerError(f"expected a file's content or its path, got {type(value).__name__}")
    text = os.fspath(value)
    if (encoded := _BASE64.fullmatch(text)) and (is_served() or not os.path.exists(text)):  # noqa: PTH110
        try:
            return base64.b64decode(encoded[1])
        except binascii.Error as error:
            raise FerError(f"the base64 text is cut short ({error})") from error
    return _allowed(text) if is_served() else text


def as_response(table: pd.DataFrame) -> pd.DataFrame:
    """JSON has no NaN, and clients need not know where the served folder lies."""
    folder = Path(os.environ.get("FER_SERVE_FOLDER", "")).resolve()
    table = table.assign(source=table["source"].str.removeprefix(f"{folder}{os.sep}"))
    return table.astype(object).where(table.notna(), None)


def _allowed(name: str) -> str:
    if not (named := os.environ.get("FER_SERVE_FOLDER")):
        raise FerError("this server opens no paths: send the file's content, in base64")
    folder = Path(named).resolve()
    refusal = FerError(f"{name!r} is no picture, video or folder inside the one that is served")
    if "\0" in name or not (path := (folder / name).resolve()).is_relative_to(folder):
        raise refusal
    # A table's rows, and links in a folder, could lead anywhere.
    for source in find_sources(path):
        assert isinstance(source, File)
        if is_table(source) or not source.path.resolve().is_relative_to(folder):
            raise refusal
    return str(path)
