"""From one recording's windows to its rows, for files and live streams alike."""

from collections import Counter
from collections.abc import Iterator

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
        # By face. Windows overlap, and each frame and blink counts in the first row that has it.
        self._seen_until: dict[int, int] = {}
        self._read_until: dict[int, int] = {}
        self._blinks_told: Counter[int] = Counter()

    def observe(self, frame: TrackedFrame) -> TrackedFrame:
        return self._blinks.count(frame) if self._options.measures else frame

    def rows(self, window: Window) -> Iterator[Row]:
        common = self.caveats | self._times(start_s=window.start_s, end_s=window.end_s)
        if frame := window.frame:
            common |= {"frame": frame.number} | self._times(time_s=frame.time_s)
        samples = list(self.sampler.samples(window))
        if not samples:
            yield common | {"status": Status.NO_FACE}
        for sample in samples:
            yield common | self._row(sample, window)

    def _row(self, sample: Sample, window: Window) -> Row:
        shown, refusal, usable = sample.detections, sample.refusal, sample.usable.frames
        boxes = sample.seen.boxes
        if window.frame:
            shown = [one for one in shown if one.frame == window.frame.number]
            boxes, usable = shown[0].face.box[None], usable[usable == window.frame.number]
            if not refusal and shown[0].face.unclear:
                refusal = Refusal(Status.UNCLEAR, CAUSES[shown[0].face.unclear])
        status, problem = refusal or (Status.OK, None)
        row = {"face": sample.face, "status": status, "problem": problem}
        row |= {"frames": len(sample.usable)}
        row |= self._times(first_seen_s=shown[0].time_s, last_seen_s=shown[-1].time_s)
        row |= columns.hundredths(columns.BOX, np.median(boxes, axis=0))
        numbers = np.array([one.frame for one in shown])
        row["seen_s"] = window.frame_s * _count_new(self._seen_until, sample.face, numbers)
        if not refusal:
            row["readable_s"] = window.frame_s * _count_new(self._read_until, sample.face, usable)
            row |= self._answer(sample)
        if self._options.measures:
            row |= measure(shown) | {"blinks": self._new_blinks(shown)}
        return row

    def _answer(self, sample: Sample) -> Row:
        baseline = self._baseline if sample.is_largest else None
        outputs = self._network.predict(self.sampler.inputs(sample), baseline)
        return self.answers.of_outputs(outputs) | {"person_calibrated": bool(baseline)}

    def _new_blinks(self, shown: list[Detection]) -> int:
        new = Counter({one.face.id: one.blinks for one in shown}) - self._blinks_told
        self._blinks_told += new
        return new.total()

    def _times(self, **times_s: float) -> Row:
        return columns.seconds(**{name: self.origin_s + t for name, t in times_s.items()})


def _count_new(counted_until: dict[int, int], face: int, numbers: np.ndarray) -> int:
    last = counted_until.get(face, -1)
    counted_until[face] = numbers.max(initial=last)
    return int((numbers > last).sum())
