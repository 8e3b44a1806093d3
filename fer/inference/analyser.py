"""A loaded model's rows for one source after another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch

from fer.faces.clip import TrackedFrame
from fer.inference import columns
from fer.inference.columns import Row, Status
from fer.inference.jobs import Arrays, Job
from fer.inference.options import Options
from fer.inference.samples import Sample, Sampler
from fer.inference.sources import Source
from fer.inference.tables import table_writer
from fer.media.frame import MediaError
from fer.models import storage
from fer.models.base import Batch
from fer.runtime.device import pick_device
from fer.runtime.errors import FerError
from fer.runtime.progress import progress


class Analyser:
    """Every window goes through the model alone, so nothing else can change its answer."""

    def __init__(self, folder: Path) -> None:
        self.model, self.card = storage.load(folder, pick_device())
        self.schema = columns.prediction_schema(self.card.task.classes, self.card.task.levels)

    def run(self, job: Job) -> None:
        defaults = {"person_calibrated": False, "synthetic_model": self.card.synthetic}
        with ExitStack() as stack:
            add = stack.enter_context(table_writer(job.predictions, self.schema))
            add_landmarks = None
            if job.landmarks:
                add_landmarks = stack.enter_context(table_writer(job.landmarks, columns.LANDMARKS))
            for source in job.sources:
                for row in self._rows(source, job, add_landmarks):
                    add({"source": source.name} | defaults | row)

    def rendered(self, source: Source, options: Options) -> Iterator[Batch]:
        """The network's inputs for the largest face, in each window that has an answer."""
        sampler = Sampler(self.model, self.card, options)
        try:
            for window in sampler.windows(sampler.moments(source)):
                for sample in sampler.samples(window):
                    if sample.is_largest and sample.status == Status.OK:
                        yield self.model.render_plain(sampler.prepared(sample))
        except MediaError as error:
            raise FerError(f"{source.name}: {error}") from error

    @torch.no_grad()
    def baseline(self, footage: Sequence[Source], options: Options) -> Arrays:
        """What a person's own footage looks like to the model."""
        if not self.model.calibrates_to_people:
            raise FerError(f"this {self.card.model} model cannot be calibrated to a person")
        parts = [self.model.embed(x) for source in footage for x in self.rendered(source, options)]
        if not parts:
            raise FerError(f"{footage[0].name}: the calibration footage shows no usable face")
        return {n: torch.cat([part[n] for part in parts]).numpy(force=True) for n in parts[0]}

    def _rows(
        self, source: Source, job: Job, add_landmarks: Callable[[Row], None] | None
    ) -> Iterator[Row]:
        sampler = Sampler(self.model, self.card, job.options)
        problem = None

        def readable() -> Iterator[TrackedFrame]:
            nonlocal problem
            moments = sampler.moments(source)
            try:
                for moment in progress(moments, "frames") if job.counts_frames else moments:
                    if add_landmarks:
                        for row in columns.landmark_rows(source.name, moment):
                            add_landmarks(row)
                    yield moment
            except MediaError as error:
                problem = str(error)

        for window in sampler.windows(readable()):
            if problem and job.options.clip:
                break  # part of a clip does not speak for the whole
            times = columns.seconds(start_s=window.start_s, end_s=window.end_s)
            if not window.faces:
                yield times | {"status": Status.NO_FACE}
            for sample in sampler.samples(window):
                row = times | _whereabouts(sample)
                if sample.status == Status.OK:
                    baseline = job.baseline if sample.is_largest else None
                    row |= self._answer(sampler.prepared(sample), baseline)
                yield row
        if problem:
            yield {"status": Status.UNREADABLE, "problem": problem}

    @torch.no_grad()
    def _answer(self, prepared: list[Arrays], baseline: Arrays | None) -> Row:
        model, task = self.model, self.card.task
        if baseline:
            own = {n: torch.tensor(array, device=model.device) for n, array in baseline.items()}
            outputs = model.predict_calibrated(model.embed(model.render_plain(prepared)), own)
        else:
            outputs = model.infer(prepared)
        row = _choice("label", "p_", task.classes, outputs["emotion"])
        if "level" in outputs:
            row |= _choice("intensity", "intensity_", task.levels, outputs["level"])
        return row | {"person_calibrated": bool(baseline)}


def _whereabouts(sample: Sample) -> Row:
    seen = sample.seen
    return (
        {"face": sample.face, "status": sample.status, "frames": len(sample.usable)}
        | columns.seconds(first_seen_s=seen.times_s[0], last_seen_s=seen.times_s[-1])
        | columns.hundredths(columns.BOX, np.median(seen.boxes, axis=0))
    )


def _choice(column: str, prefix: str, names: list[str], probabilities: torch.Tensor) -> Row:
    shares = dict(zip(names, probabilities.mean(0).tolist(), strict=True))
    return {column: max(names, key=shares.__getitem__)} | {prefix + n: shares[n] for n in names}
