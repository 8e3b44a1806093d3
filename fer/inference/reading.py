"""From one recording's windows to its rows, for files and live streams alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fer.faces.clip import Detection, TrackedFrame
from fer.faces.quality import CAUSES
from fer.features.inputs import Arrays
from fer.inference import columns
from fer.inference.columns import Answers, Row, Status
from fer.inference.measures import BlinkCounter, measure
from fer.inference.network import Network
from fer.inference.options import Options
from fer.inference.samples import Sample, Sampler
from fer.inference.smoothing import Smoother
from fer.inference.windows import Window
from fer.recipes.labels import Refusal


class Reading:
    """Every window goes through the model alone, so nothing else can change its answer."""

    def __init__(self, network: Network, options: Options, baseline: Arrays | None = None) -> None:
        self._network, self._options, self._baseline = network, options, baseline
        self.sampler = Sampler(network.card, network.input, network.needs_clips, options)
        self.answers = Answers.of(network.card.task, options)
        self.smoother = Smoother(self.answers, options.smooth_s) if options.smooth_s else None
        self.caveats = {"person_calibrated": False, "synthetic_model": network.card.synthetic}
        self.origin_s = 0.0  # of the first frame, on the clock that the rows keep
        self._blinks = BlinkCounter()
        self._seen_s: dict[int, float] = defaultdict(float)
        # By face. Windows overlap, and each frame and blink counts in the first row that has it.
        self._told: dict[int, tuple[float, int]] = {}
        self._read_until: dict[int, int] = {}
        self._is_main: dict[int, bool] = {}

    def observe(self, frame: TrackedFrame, duration_s: float = 0.0) -> TrackedFrame:
        timed = []
        for one in frame.detections:
            self._seen_s[one.face.id] += duration_s
            timed.append(replace(one, duration_s=duration_s, seen_s=self._seen_s[one.face.id]))
        frame = replace(frame, detections=timed)
        return self._blinks.count(frame) if self._options.measures else frame

    def main_face(self, samples: list[Sample]) -> Sample | None:
        """The largest at first. It stays so, and nobody who was seen beside it takes its place."""
        known = [sample for sample in samples if self._is_main.get(sample.face)]
        new = [sample for sample in samples if sample.face not in self._is_main]
        main = max(known or new, key=lambda sample: sample.area, default=None)
        self._is_main |= {sample.face: sample is main for sample in new}
        return main

    def rows(self, window: Window) -> Iterator[Row]:
        common = self.caveats | self._times(start_s=window.start_s, end_s=window.end_s)
        if frame := window.frame:
            common |= {"frame": frame.number} | self._times(time_s=frame.time_s)
        samples = list(self.sampler.samples(window))
        if not samples:
            yield common | {"status": Status.NO_FACE}
        main = self.main_face(samples) if self._baseline else None
        for sample in samples:
            yield common | self._row(sample, window, self._baseline if sample is main else None)

    def _row(self, sample: Sample, window: Window, baseline: Arrays | None) -> Row:
        shown, refusal, boxes = sample.detections, sample.refusal, sample.seen.boxes
        if window.frame:
            shown = [one for one in shown if one.frame == window.frame.number]
            boxes = shown[0].face.box[None]
            if not refusal and shown[0].face.unclear:
                refusal = Refusal(Status.UNCLEAR, CAUSES[shown[0].face.unclear])
        status, problem = refusal or (Status.OK, None)
        row = {"face": sample.face, "status": status, "problem": problem}
        row |= {"frames": len(sample.usable)}
        row |= self._times(first_seen_s=shown[0].time_s, last_seen_s=shown[-1].time_s)
        row |= columns.hundredths(columns.BOX, np.median(boxes, axis=0))
        row["seen_s"], blinks = self._since_last_row(shown)
        if not refusal:
            row["readable_s"] = window.stride * self._newly_read_s(sample, shown)
            outputs = self._network.predict(self.sampler.inputs(sample), baseline)
            row |= self.answers.of_outputs(outputs) | {"person_calibrated": bool(baseline)}
        return row | (measure(shown) | {"blinks": blinks} if self._options.measures else {})

    def _since_last_row(self, shown: list[Detection]) -> tuple[float, int]:
        """The time seen, and the blinks. A clip's subject may have had several ids."""
        totals = {one.face.id: (one.seen_s, one.blinks) for one in shown}
        before = [self._told.get(face, (0, 0)) for face in totals]
        self._told |= totals
        seen_s, blinks = np.subtract([*totals.values()], before).sum(0).tolist()
        return seen_s, round(blinks)

    def _newly_read_s(self, sample: Sample, shown: list[Detection]) -> float:
        usable, last = {*sample.usable.frames.tolist()}, self._read_until.get(sample.face, -1)
        self._read_until[sample.face] = shown[-1].frame
        return sum(one.duration_s for one in shown if one.frame > last and one.frame in usable)

    def _times(self, **times_s: float) -> Row:
        return columns.seconds(**{name: self.origin_s + t for name, t in times_s.items()})
