"""Decoding a video file, one frame at a time."""

import errno
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.error import ErrorType
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from fer.media import limits
from fer.media.control import intact_file
from fer.media.frame import Frame, MediaError
from fer.media.limits import MAX_PIXELS, check_length, check_size

ASSUMED_FRAMES_PER_S = 25

# FFmpeg picks a format by content, and playlists open whatever they name. These open nothing.
_CONTAINER_OPTIONS = {
    "format_whitelist": "asf,avi,flv,gif,matroska,mov,mpeg,mpegts,ogg",
    "protocol_whitelist": "file",
}
_DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS), "threads": "1"}
_DURATION_SLACK_S = 0.5  # headers of whole files are often off by a few frames

# The codes with which FFmpeg refuses a file's content. The general ones can also mean a wrong call.
_DAMAGED = {ErrorType.INVALIDDATA, ErrorType.EOF, errno.EINVAL, errno.EIO, errno.EPERM}
_UNSUPPORTED = {ErrorType.PATCHWELCOME, ErrorType.DECODER_NOT_FOUND, errno.ENOSYS, errno.ENOTSUP}
_CAUSES = {
    **dict.fromkeys(_DAMAGED, "damaged, truncated or not a video"),
    **dict.fromkeys(_UNSUPPORTED, "FFmpeg does not support how it is encoded, or it is damaged"),
    errno.ENOMEM: "damaged, as it states an impossible size",
}
_LARGEST_ALLOCATION = 2**31  # FFmpeg's: asked for more, it says that memory has run out


def read_video(path: Path, from_s: float = 0) -> Iterator[Frame]:
    try:
        yield from _read(path, path, from_s)
    except av.FFmpegError as error:
        if error.errno not in _CAUSES:
            raise
        if error.errno == errno.ENOMEM:
            np.empty(_LARGEST_ALLOCATION, np.uint8)  # raises if memory really is short
        list(_read(path, intact_file()))
        raise MediaError(f"{path}: {_CAUSES[error.errno]} ({error.strerror})") from error


def _read(path: Path, file: Path | BytesIO, from_s: float = 0) -> Iterator[Frame]:
    with _open(file) as container:
        yield from _frames(path, container, _video_stream(path, container), from_s)


def _open(file: Path | BytesIO) -> InputContainer:
    return av.open(file, "r", options=_DECODER_OPTIONS, container_options=_CONTAINER_OPTIONS)


def _video_stream(path: Path, container: InputContainer) -> av.VideoStream:
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving:
        raise MediaError(f"{path}: no video stream")
    stream = moving[0]
    decoder = stream.codec_context
    if decoder is None:
        raise MediaError(f"{path}: damaged, or in a video codec that FFmpeg cannot decode")
    if not decoder.width:  # how FFmpeg reports frames over `max_pixels`
        raise MediaError(f"{path}: damaged, truncated or past the limit of {MAX_PIXELS:,} pixels")
    check_size(path, decoder.width, decoder.height)
    check_length(path, stream.frames)
    if (container.duration or 0) / av.time_base * (stream.guessed_rate or 0) > limits.MAX_FRAMES:
        with _open(path) as again:  # the rate is a guess, and counting packets is quick
            for count, _ in enumerate(again.demux(again.streams[stream.index])):
                check_length(path, count)  # the last packet is empty
    decoder.options = dict(_DECODER_OPTIONS)
    decoder.thread_count = 1
    return stream


def _frames(
    path: Path, container: InputContainer, stream: av.VideoStream, from_s: float
) -> Iterator[Frame]:
    reformatter = VideoReformatter()
    pixel_aspect = float(stream.sample_aspect_ratio or 1)
    tick_s = float(stream.time_base or 0)
    step_s = 1 / float(stream.guessed_rate or ASSUMED_FRAMES_PER_S)
    is_avi = container.format.name == "avi"  # stores no presentation times; FFmpeg guesses badly
    number = -1

    def decoded() -> Iterator[av.VideoFrame]:
        if from_s > 1 and container.format.name.startswith(("mov", "matroska", "avi")):
            yield from islice(_decoded(path, container, stream), 1)
            container.seek(int(max(0, start_s + from_s - 1) / tick_s), stream=stream)
        yield from _decoded(path, container, stream)

    start_s = 0.0
    for number, frame in enumerate(decoded()):
        check_length(path, number + 1)
        stamp_s = ((frame.dts if is_avi else frame.best_effort_timestamp) or 0) * tick_s
        if number == 0:
            start_s, time_s, matrix = stamp_s, 0.0, _display_matrix(frame)
        elif number == 1 and from_s > 1 and stamp_s == start_s:
            continue
        else:  # stamps can be missing or repeated; time must still advance
            time_s = stamp_s - start_s if stamp_s - start_s > time_s else time_s + step_s
        width = max(1, round(frame.width * pixel_aspect))
        check_size(path, width, frame.height)
        # Copied: FFmpeg's aligned buffers, held for long, leave holes that the heap never reuses.
        rgb = reformatter.reformat(frame, width, format="rgb24", threads=1).to_ndarray().copy()
        yield Frame(number, time_s, _upright(rgb, matrix))
    if number < 0:
        raise MediaError(f"{path}: damaged or empty, no frame can be decoded")


def _decoded(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """FFmpeg ends quietly where a file is cut short, so compare with what its header promises."""
    reached_s = 0.0
    for packet in container.demux():  # sound included: it may outlast the picture
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None:
            reached_s = max(reached_s, (stamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream is stream:
            if packet.is_corrupt:
                raise MediaError(f"{path}: truncated or damaged at {reached_s:.1f} s")
            yield from stream.decode(packet)
    promised_s = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # its duration is an estimate from the bytes that are left
        promised_s = float(stream.frames * (stream.time_base or 0))
    if reached_s < promised_s - _DURATION_SLACK_S:
        raise MediaError(f"{path}: truncated at {reached_s:.1f} s of {promised_s:.1f} s")


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """The 2x2 matrix that takes a stored (x, y) to the screen: a phone's turn, or a mirroring."""
    tag = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if tag is None else np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2]


def _upright(rgb: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        rgb, matrix = cv2.transpose(rgb), matrix[::-1]
    if matrix[0, 0] < 0:
        rgb = cv2.flip(rgb, 1)
    if matrix[1, 1] < 0:
        rgb = cv2.flip(rgb, 0)
    return np.ascontiguousarray(rgb)
