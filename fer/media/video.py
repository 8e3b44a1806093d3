"""Decoding a video file, one frame at a time."""

import errno
from collections.abc import Generator, Iterable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.error import ErrorType
from av.format import Flags
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from fer.media.frame import (
    MAX_FRAMES,
    MAX_PIXELS,
    MediaError,
    Timed,
    check_length,
    check_size,
    intact_file,
)
from fer.media.interlace import Stamped, deinterlaced
from fer.media.packets import period_s, read_packets, tick_s
from fer.media.tones import HLG, PQ, hdr_as_sdr

# FFmpeg picks a format by content, and playlists open whatever they name. These open nothing.
_CONTAINER_OPTIONS = {
    "format_whitelist": "asf,avi,dv,flv,gif,ivf,matroska,mov,mpeg,mpegts,mxf,ogg,yuv4mpegpipe,"
    "h264,hevc,jpeg_pipe,m4v,mjpeg,mpegvideo,mpjpeg",
    "protocol_whitelist": "file",
}
_DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS), "threads": "1"}
_MOST_DAMAGED = 0.1  # the share of frames past which a video is refused
_LEAD_FRAMES = 16  # before a span: the most that decoders reorder, and context for deinterlacing

# The codes with which FFmpeg refuses a file's content. The general ones can also mean a wrong call.
_DAMAGED = {ErrorType.INVALIDDATA, ErrorType.EOF, errno.EINVAL, errno.EIO, errno.EPERM}
_UNSUPPORTED = {ErrorType.PATCHWELCOME, ErrorType.DECODER_NOT_FOUND, errno.ENOSYS, errno.ENOTSUP}
_CAUSES = {
    **dict.fromkeys(_DAMAGED, "damaged, truncated or not a video"),
    **dict.fromkeys(_UNSUPPORTED, "FFmpeg does not support how it is encoded, or it is damaged"),
    errno.ENOMEM: "damaged, as it states an impossible size",
}
_LARGEST_ALLOCATION = 2**31  # FFmpeg's: asked for more, it says that memory has run out


def read_video(path: Path, from_s: float = 0) -> Generator[Timed]:
    """Starts with the last frame that is no later than `from_s`."""
    try:
        yield from _read(path, path, from_s)
    except av.FFmpegError as error:
        if error.errno not in _CAUSES:
            raise
        if error.errno == errno.ENOMEM:
            np.empty(_LARGEST_ALLOCATION, np.uint8)  # raises if memory really is short
        list(_read(path, intact_file()))
        raise MediaError(f"{path}: {_CAUSES[error.errno]} ({error.strerror})") from error


def _read(path: Path, file: Path | BytesIO, from_s: float = 0) -> Iterator[Timed]:
    reformatter = VideoReformatter()
    with _open(file) as container:
        stream = _video_stream(path, container)
        stamped = _decoded(path, container, stream)
        start_s, first = next(stamped)
        matrix, aspect = _display_matrix(first), float(stream.sample_aspect_ratio or 1)
        step_s = period_s(stream)
        frames: Iterable[Stamped] = chain([(start_s, first)], stamped)
        if (skip_s := from_s - _LEAD_FRAMES * step_s) > 0:
            frames = _decoded_from(path, start_s + skip_s)
        for time_s, frame in _since(deinterlaced(_timed(frames, start_s, step_s)), from_s):
            width = max(1, round(frame.width * aspect))
            check_size(path, width, frame.height)
            yield time_s, _upright(_as_rgb(reformatter, frame, width), matrix)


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
    if (container.duration or 0) / av.time_base * (stream.guessed_rate or 0) > MAX_FRAMES:
        with _open(path) as again:  # the rate is a guess, and counting packets is quick
            for count, _ in enumerate(again.demux(again.streams[stream.index])):
                check_length(path, count)  # the last packet is empty
    decoder.options = dict(_DECODER_OPTIONS)
    decoder.thread_count = 1
    return stream


def _decoded_from(path: Path, from_s: float) -> Iterator[Stamped]:
    with _open(path) as container:
        yield from _decoded(path, container, _video_stream(path, container), from_s)


def _decoded(
    path: Path, container: InputContainer, stream: av.VideoStream, from_s: float | None = None
) -> Iterator[Stamped]:
    """Plays past a lost packet as players do, but not past much damage or a torn last frame."""
    # These store no presentation times, and FFmpeg guesses them badly.
    by_dts = container.format.name == "avi" or container.format.flags & Flags.no_timestamps.value
    tick = tick_s(stream)
    count, damaged, is_torn, refusal = 0, 0, False, None
    for packet in read_packets(path, container, stream, from_s):
        frames, is_bad = [], packet.is_corrupt
        try:
            frames = stream.decode(packet)
        except av.FFmpegError as error:
            if error.errno not in _DAMAGED:
                raise
            is_bad, refusal = True, error
        if packet.size:
            is_torn = is_bad
            damaged += is_bad and count > 0  # a capture may start between two key frames
        for frame in frames:
            count += 1
            check_length(path, count)
            yield ((frame.dts if by_dts else frame.best_effort_timestamp) or 0) * tick, frame
    if not count:
        raise refusal or MediaError(f"{path}: damaged, truncated or empty: it holds no frame")
    if is_torn:
        raise MediaError(f"{path}: truncated, or damaged in its last frame")
    if damaged > max(1, _MOST_DAMAGED * count):
        raise MediaError(f"{path}: damaged in {damaged} frames")


def _timed(frames: Iterable[Stamped], start_s: float, step_s: float) -> Iterator[Stamped]:
    """Stamps can be missing or repeated; time must still advance."""
    time_s = -step_s
    for stamp_s, frame in frames:
        time_s = stamp_s - start_s if stamp_s - start_s > time_s else time_s + step_s
        yield time_s, frame


def _since(frames: Iterator[Stamped], from_s: float) -> Iterator[Stamped]:
    held: list[Stamped] = []
    for stamped in frames:
        held = [stamped] if stamped[0] <= from_s else [*held, stamped]
        if stamped[0] >= from_s:
            break
    return chain(held, frames)


def _as_rgb(reformatter: VideoReformatter, frame: av.VideoFrame, width: int) -> np.ndarray:
    if frame.color_trc in (PQ, HLG):
        signal = reformatter.reformat(frame, width, format="rgb48le", threads=1).to_ndarray()
        return hdr_as_sdr(signal, frame.color_trc)
    # Copied: FFmpeg's aligned buffers, held for long, leave holes that the heap never reuses.
    return reformatter.reformat(frame, width, format="rgb24", threads=1).to_ndarray().copy()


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
