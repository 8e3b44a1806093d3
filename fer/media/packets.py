"""A video's compressed frames: whether all are there, their times, and where a span starts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import av
from av.container import InputContainer
from av.format import Flags

from fer.media.frame import ASSUMED_FRAMES_PER_S, MediaError

_DURATION_SLACK_S = 0.5  # headers of whole files are often off by a few frames
_LONGEST_PAUSE_S = 10  # in a stream, as for FFmpeg's own tools: more is a clock that was reset
_INDEXED = ("avi", "matroska", "mov")
_ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le


def read_packets(
    path: Path, container: InputContainer, stream: av.VideoStream, from_s: float | None = None
) -> Iterator[av.Packet]:
    """From the start, or from the last key frame before `from_s` on the stream's own clock."""
    if from_s is not None and container.format.name.startswith(_INDEXED):
        with suppress(av.error.PermissionError):  # FFmpeg's word for a lost index
            container.seek(int(from_s / tick_s(stream)), stream=stream)
    packets = _to_the_promised_end(path, container, stream)
    if container.format.flags & (Flags.ts_discont | Flags.no_timestamps).value:
        packets = _on_one_clock(packets, stream)
    return packets if from_s is None else _from_key_frame(packets, from_s / tick_s(stream))


def tick_s(stream: av.VideoStream) -> float:
    return float(stream.time_base or 1)


def period_s(stream: av.VideoStream) -> float:
    return 1 / float(stream.guessed_rate or ASSUMED_FRAMES_PER_S)


def _stamp(packet: av.Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def _to_the_promised_end(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> Iterator[av.Packet]:
    """FFmpeg ends quietly where a file is cut short, so compare with what its header promises."""
    reached_s, shown_s, pause_s = 0.0, None, period_s(stream)
    for packet in container.demux():  # sound included: it may outlast the picture
        if (stamp := _stamp(packet)) is not None:
            tick = float(packet.time_base)
            reached_s = max(reached_s, (stamp + (packet.duration or 0)) * tick)
            if packet.stream is stream and (shown_s is None or stamp * tick > shown_s):
                pause_s = pause_s if shown_s is None else stamp * tick - shown_s
                shown_s = stamp * tick
        if packet.stream is stream:
            if packet.is_corrupt and container.format.name != "mpegts":  # there, a loss or a join
                raise MediaError(f"{path}: truncated or damaged at {reached_s:.1f} s")
            yield packet
    if (
        container.format.name == "asf"
        and not container.duration
        and _asf_size(path) > path.stat().st_size
    ):
        raise MediaError(f"{path}: truncated at {reached_s:.1f} s")
    if container.format.name in ("asf", "flv"):  # they do not say how long a frame lasts
        reached_s = max(reached_s, (shown_s or 0) + pause_s)
    is_stated = container.duration_estimation_method == "stream"
    promised_s = (container.duration or 0) / av.time_base if is_stated else 0
    if container.format.name == "avi":  # its duration is an estimate from the bytes that are left
        promised_s = stream.frames * tick_s(stream)
    if reached_s < promised_s - _DURATION_SLACK_S:
        raise MediaError(f"{path}: truncated at {reached_s:.1f} s of {promised_s:.1f} s")


def _asf_size(path: Path) -> int:
    """What a WMV file's header states. FFmpeg hides its duration where much is missing."""
    with path.open("rb") as file:
        fields = file.read(2**16).partition(_ASF_FILE_PROPERTIES)[2]
    is_broadcast = int.from_bytes(fields[72:73]) & 1  # its size was not known
    return 0 if is_broadcast else int.from_bytes(fields[24:32], "little")


def _on_one_clock(packets: Iterable[av.Packet], stream: av.VideoStream) -> Iterator[av.Packet]:
    """Recordings joined byte by byte each bring their own clock. Raw streams have none."""
    period = round(period_s(stream) / tick_s(stream))
    longest_pause = _LONGEST_PAUSE_S / tick_s(stream)
    last, due, shift = None, 0, 0
    for packet in packets:
        if packet.size:
            own = due - shift if packet.dts is None else packet.dts
            if last is not None and not last <= own + shift <= due + longest_pause:
                shift = due - own
            if packet.pts is not None:
                packet.pts += shift
            packet.dts = last = own + shift
            due = last + (packet.duration or period)
        yield packet


def _from_key_frame(packets: Iterator[av.Packet], wanted: float) -> Iterator[av.Packet]:
    held: list[av.Packet] = []
    for packet in packets:
        stamp = _stamp(packet)
        if packet.is_keyframe and stamp is not None and stamp <= wanted:
            held.clear()
        held.append(packet)
        if stamp is not None and stamp > wanted:
            break
    yield from held
    yield from packets
