"""Decoding in a process of its own, so that a crash in native code is one more unreadable file."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame, MediaError
from fer.runtime.errors import FerError

type _Request = Clip | Literal["next", "close"]


class _Decoder:
    """It answers each request with a frame, an error, or None at the clip's end."""

    def __init__(self) -> None:
        same_code = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | same_code,
            start_new_session=True,  # Ctrl-C is for the parent, whose end is also this one's
        )

    def ask(self, request: _Request) -> Frame | Exception | None:
        assert self.process.stdin
        assert self.process.stdout
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            return _death(self.process.wait())
        except BaseException:  # half a reply may be left in the pipe
            self.end()
            raise

    def end(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


_idle: list[_Decoder] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _end_idle() -> None:
    for decoder in _idle:
        decoder.end()


def start_decoder() -> None:
    """Lets one get ready while the caller does something else."""
    if not _idle:
        _idle.append(_Decoder())


def read_apart(clip: Clip) -> Iterator[Frame]:
    """As `read_frames`. Each reader borrows a process, so any number of threads may read."""
    decoder = _borrow()
    try:
        reply = decoder.ask(replace(clip, path=clip.path.absolute()))
        while isinstance(reply, Frame):
            try:
                yield reply
            except GeneratorExit:
                decoder.ask("close")
                raise
            reply = decoder.ask("next")
    finally:
        _idle.append(decoder)
    if reply:
        raise reply


def _borrow() -> _Decoder:
    with suppress(IndexError):
        while (decoder := _idle.pop()).process.poll() is not None:
            decoder.end()
        return decoder
    return _Decoder()


def _death(status: int) -> FerError:
    if status == 1:  # Python's, after its traceback: no file is to blame
        return FerError("the process that decodes media could not run")
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return MediaError(f"the decoder crashed on it ({cause})")


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no reply
    frames: Iterator[Frame] = iter(())
    while True:
        request: _Request = pickle.load(sys.stdin.buffer)
        if request != "next":
            frames = read_frames(request) if isinstance(request, Clip) else iter(())
        reply: Frame | Exception | None
        try:
            reply = next(frames, None)
        except Exception as error:
            if not isinstance(reply := error, FerError):
                error.add_note(traceback.format_exc())
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):  # the parent has ended
        _serve()
    os._exit(0)
