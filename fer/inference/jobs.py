"""One process's share of a prediction: a few sources, and the files that their rows wait in."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from fer.faces.clip import TrackedFrame
from fer.features.inputs import Arrays
from fer.inference import columns
from fer.inference.analyser import person_baseline, source_rows
from fer.inference.columns import Row, Schema, Status
from fer.inference.network import Network
from fer.inference.options import Options
from fer.inference.outputs import Pictures
from fer.inference.sources import File, Source
from fer.inference.tables import as_frame, table_writer
from fer.runtime.progress import counter

# Rough costs. They decide only how the work is divided.
_STILL_S = 0.02
_VIDEO_S = 0.2
_VIDEO_S_PER_BYTE = 1e-6
_JOB_S = 0.5


@dataclass(frozen=True)
class Item:
    source: Source
    baseline: Arrays | None
    pictures: Pictures


@dataclass(frozen=True)
class Job:
    items: list[Item]
    options: Options
    schema: Schema
    predictions: Path  # it appears last
    landmarks: Path | None
    counts_frames: bool

    def __str__(self) -> str:
        return " or ".join(item.source.name for item in self.items)

    @property
    def is_done(self) -> bool:
        pictures = (path for item in self.items for path in item.pictures if path)
        return all(path.exists() for path in (self.predictions, *pictures))

    def __call__(self, network: Network) -> None:
        with ExitStack() as stack:
            add = stack.enter_context(table_writer(self.predictions, self.schema))
            count = stack.enter_context(counter("frames", self.counts_frames))
            add_landmarks = None
            if self.landmarks:
                add_landmarks = stack.enter_context(table_writer(self.landmarks, columns.LANDMARKS))
            for number, item in enumerate(self.items):
                for row in self._rows(network, item, count, add_landmarks):
                    add(row | {"input": number})

    def _rows(
        self,
        network: Network,
        item: Item,
        count: Callable[[], None],
        add_landmarks: Callable[[Row], None] | None,
    ) -> Iterator[Row]:
        """Draws the item's pictures after its last row."""
        source, rows, boxes = item.source, list[Row](), list[Row]()

        def on_frame(frame: TrackedFrame) -> None:
            count()
            if add_landmarks:
                for row in columns.landmark_rows(source.name, frame):
                    add_landmarks(row)
            if item.pictures.video:
                boxes.extend(columns.box_rows(frame))

        about = {"source": source.name, **(source.given if isinstance(source, File) else {})}
        for row in source_rows(network, source, self.options, item.baseline, on_frame):
            yield (row := about | row)
            if any(item.pictures):
                rows.append(row)
        if any(row["status"] != Status.UNREADABLE for row in rows):
            self._draw(network, item, rows, boxes)

    def _draw(self, network: Network, item: Item, rows: list[Row], boxes: list[Row]) -> None:
        table = as_frame(rows, self.schema)
        if item.pictures.plot:
            from fer.inference.timeline import plot_timeline  # matplotlib is slow to import

            plot_timeline(table, item.pictures.plot)
        if item.pictures.video:
            from fer.inference.annotate import annotate

            frames = item.source.frames(network.card.preprocessing.align, self.options.sideways)
            annotate(frames, iter(boxes), table, item.pictures.video)


@dataclass(frozen=True)
class Calibration:
    """The job of looking at all of one subject's inputs."""

    footage: list[Source]
    options: Options

    def __str__(self) -> str:
        return " or ".join(source.name for source in self.footage)

    def __call__(self, network: Network) -> Arrays:
        # A broken file gets its row later, and must not stop the others.
        return person_baseline(network, self.footage, self.options, is_strict=False)


def in_groups(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Neighbours that together are worth a job."""
    group, total_s = [], 0.0
    for item in items:
        group.append(item)
        if (total_s := total_s + cost_s(item.source)) >= _JOB_S:
            yield group
            group, total_s = [], 0.0
    if group:
        yield group


def cost_s(source: Source) -> float:
    if not isinstance(source, File) or source.is_still:
        return _STILL_S
    size = source.path.stat().st_size if os.access(source.path, os.R_OK) else 0
    return max(_VIDEO_S, size * _VIDEO_S_PER_BYTE)
