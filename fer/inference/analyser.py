"""A loaded model's rows for one source after another."""

from collections.abc import Callable, Iterator, Sequence
from itertools import starmap

import numpy as np

from fer.faces.clip import TrackedFrame
from fer.features.inputs import Arrays
from fer.inference.columns import Row, Status
from fer.inference.network import Network
from fer.inference.options import Options
from fer.inference.reading import Reading
from fer.inference.sources import Source
from fer.media.frame import MediaError
from fer.runtime.errors import FerError


def source_rows(
    network: Network,
    source: Source,
    options: Options,
    baseline: Arrays | None,
    on_frame: Callable[[TrackedFrame], None],
) -> Iterator[Row]:
    reading, problem = Reading(network, options, baseline), None

    def readable() -> Iterator[TrackedFrame]:
        nonlocal problem
        try:
            for frame in reading.sampler.tracked(source):
                reading.origin_s = frame.origin_s
                on_frame(frame)
                yield frame
        except MediaError as error:
            problem = str(error)

    # Part of a clip does not speak for the whole.
    frames = starmap(reading.observe, _with_durations(readable()))
    windows = (w for w in reading.sampler.windows(frames) if not (problem and options.clip))
    rows = (row for window in windows for row in reading.rows(window))
    yield from reading.smoother.centred(rows) if reading.smoother else rows
    if problem:
        yield reading.caveats | {"status": Status.UNREADABLE, "problem": problem}


def _with_durations(frames: Iterator[TrackedFrame]) -> Iterator[tuple[TrackedFrame, float]]:
    frame, duration_s = next(frames, None), 0.0
    while frame:
        following = next(frames, None)
        duration_s = following.time_s - frame.time_s if following else duration_s
        yield frame, duration_s
        frame = following


def main_face_inputs(network: Network, source: Source, options: Options) -> Iterator[Arrays]:
    """The network's inputs for the main face, in each window that has an answer."""
    sampler = (reading := Reading(network, options)).sampler
    for window in sampler.windows(sampler.tracked(source)):
        main = reading.main_face(list(sampler.samples(window)))
        if main and not main.refusal:
            yield sampler.inputs(main)


def person_baseline(
    network: Network, footage: Sequence[Source], options: Options, is_strict: bool = True
) -> Arrays:
    """What a person's own footage looks like to the model. Empty if it shows no usable face."""
    if not network.calibrates_to_people:
        raise FerError(f"this {network.card.model} model cannot be calibrated to a person")
    # How rows are spaced and smoothed must not change what they are compared with.
    plain = Options(
        options.clip, options.window_s, cropped=options.cropped, sideways=options.sideways
    )
    parts: list[Arrays] = []
    for source in footage:
        try:
            parts += map(network.embed, main_face_inputs(network, source, plain))
        except MediaError as error:
            if is_strict:
                raise FerError(f"{source.name}: {error}") from error
    if is_strict and not parts:
        raise FerError(f"{footage[0].name}: the calibration footage shows no usable face")
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}
