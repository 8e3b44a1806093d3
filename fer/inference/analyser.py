"""A loaded model's rows for one source after another."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from fer.faces.clip import TrackedFrame
from fer.features.inputs import Arrays
from fer.inference import columns
from fer.inference.columns import Row, Status
from fer.inference.samples import Options, Sample, Sampler
from fer.inference.sources import Source
from fer.media.frame import MediaError
from fer.runtime.errors import FerError


class Analyser:
    """Every window goes through the model alone, so nothing else can change its answer."""

    def __init__(self, folder: Path) -> None:
        from fer.inference.network import Network  # a process that only hands out jobs needs none

        self.network = Network(folder)
        self.card = self.network.card
        self.schema = columns.prediction_schema(self.card.task.classes, self.card.task.levels)

    def rows(
        self,
        source: Source,
        options: Options,
        baseline: Arrays | None,
        on_frame: Callable[[TrackedFrame], None],
    ) -> Iterator[Row]:
        sampler, problem = self._sampler(options), None
        common = {
            "source": source.name,
            "person_calibrated": False,
            "synthetic_model": self.card.synthetic,
        }

        def readable() -> Iterator[TrackedFrame]:
            nonlocal problem
            try:
                for frame in sampler.tracked(source):
                    on_frame(frame)
                    yield frame
            except MediaError as error:
                problem = str(error)

        for window in sampler.windows(readable()):
            if problem and options.clip:
                break  # part of a clip does not speak for the whole
            times = common | columns.seconds(start_s=window.start_s, end_s=window.end_s)
            if not window.faces:
                yield times | {"status": Status.NO_FACE}
            for sample in sampler.samples(window):
                row = times | _whereabouts(sample)
                if not sample.refusal:
                    own = baseline if sample.is_largest else None
                    row |= self._answer(sampler.inputs(sample), own)
                yield row
        if problem:
            yield common | {"status": Status.UNREADABLE, "problem": problem}

    def inputs(self, source: Source, options: Options) -> Iterator[Arrays]:
        """The network's inputs for the largest face, in each window that has an answer."""
        sampler = self._sampler(options)
        try:
            for window in sampler.windows(sampler.tracked(source)):
                for sample in sampler.samples(window):
                    if sample.is_largest and not sample.refusal:
                        yield sampler.inputs(sample)
        except MediaError as error:
            raise FerError(f"{source.name}: {error}") from error

    def baseline(self, footage: Sequence[Source], options: Options) -> Arrays:
        """What a person's own footage looks like to the model."""
        if not self.card.calibrates_to_people:
            raise FerError(f"this {self.card.model} model cannot be calibrated to a person")
        parts = [self.network.embed(x) for source in footage for x in self.inputs(source, options)]
        if not parts:
            raise FerError(f"{footage[0].name}: the calibration footage shows no usable face")
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _sampler(self, options: Options) -> Sampler:
        return Sampler(self.card, self.network.input, self.network.needs_clips, options)

    def _answer(self, inputs: Arrays, baseline: Arrays | None) -> Row:
        outputs, task = self.network.predict(inputs, baseline), self.card.task
        row = _choice("label", "p_", task.classes, outputs["emotion"])
        if "level" in outputs:
            row |= _choice("intensity", "intensity_", task.levels, outputs["level"])
        return row | {"person_calibrated": bool(baseline)}


def _whereabouts(sample: Sample) -> Row:
    seen, (status, problem) = sample.seen, sample.refusal or (Status.OK, None)
    return (
        {"face": sample.face, "status": status, "problem": problem, "frames": len(sample.usable)}
        | columns.seconds(first_seen_s=seen.times_s[0], last_seen_s=seen.times_s[-1])
        | columns.hundredths(columns.BOX, np.median(seen.boxes, axis=0))
    )


def _choice(column: str, prefix: str, names: list[str], probabilities: np.ndarray) -> Row:
    shares = dict(zip(names, probabilities.mean(0).tolist(), strict=True))
    return {column: max(names, key=shares.__getitem__)} | {prefix + n: shares[n] for n in names}
