"""One prediction, from sources to outputs: what the command and the Python API share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fer.features.inputs import Arrays
from fer.inference.analyser import person_baseline
from fer.inference.columns import (
    LANDMARKS,
    TALLIES,
    Answers,
    Row,
    Schema,
    prediction_schema,
    summary_schema,
)
from fer.inference.jobs import Calibration, Item, Job, in_groups
from fer.inference.options import Options
from fer.inference.outputs import Outputs
from fer.inference.resume import part_name, parts_folder
from fer.inference.sources import File, Source
from fer.inference.study import by_subject, with_columns
from fer.inference.summary import summary_rows
from fer.inference.tables import PART, read_parts, table_writer
from fer.inference.workers import StoredModel, worthwhile_workers
from fer.runtime.errors import FerError


@dataclass(frozen=True)
class Inputs:
    """`Predictor.predict` explains each one."""

    sources: Sequence[Source]
    pattern: str | None = None
    columns: Mapping[str, str] | None = None
    calibrate_with: Sequence[Source] = ()
    calibrate_subjects: bool = False


class Prediction:
    """Making one checks all that can be checked before the work."""

    def __init__(
        self, model: StoredModel, inputs: Inputs, options: Options, outputs: Outputs
    ) -> None:
        self._model, self._options, self._outputs = model, options, outputs
        self._sources = sources = with_columns(inputs.sources, inputs.pattern, inputs.columns)
        if not sources:
            raise FerError("there is nothing to predict: the list of inputs is empty")
        if inputs.calibrate_with and inputs.calibrate_subjects:
            raise FerError("calibrate either with one person's footage or by subject, not both")
        self._footage = with_columns(inputs.calibrate_with)
        self._subjects = by_subject(sources) if inputs.calibrate_subjects else {}
        self._given = [*{n: None for one in sources if isinstance(one, File) for n in one.given}]
        self._pictures = outputs.pictures(sources)
        read = [*inputs.sources, *sources, *inputs.calibrate_with, *self._footage]
        outputs.check(self._pictures, read, model.path, self._given)
        self._answers = Answers.of(model.card.task, options)
        self.schema = prediction_schema(self._answers, options, self._given)

    def run(self, shows_progress: bool = False) -> Iterator[Row]:
        """Writes the outputs, then yields the predictions, which also hold their TALLIES."""
        outputs, options = self._outputs, self._options
        workers = worthwhile_workers(self._sources)
        baselines = self._baselines(workers, "calibrating" * shows_progress)
        parts = zip(self._sources, baselines, self._pictures, strict=True)
        items = [Item(*part) for part in parts]
        schema = self.schema | TALLIES
        settings = self._model.card.model_dump(), options, [*schema], bool(outputs.landmarks)
        # Each job's rows wait on disk, so no process holds more than a few.
        with parts_folder(outputs.first) as folder:
            jobs = []
            for group in in_groups(items):
                part = folder / f"{part_name(group, settings)}{PART}"
                marks = part.with_stem(f"{part.stem}-landmarks") if outputs.landmarks else None
                counts_frames = shows_progress and len(items) == 1
                jobs.append(Job(group, options, schema, part, marks, counts_frames))
            waiting = [job for job in jobs if not job.is_done]
            self._model.run(waiting, workers, "predicting" * shows_progress)

            if outputs.out:
                _write(_rows(jobs), self.schema, outputs.out)
            if outputs.summary:
                columns = summary_schema(self._answers, options, self._given)
                _write(summary_rows(_rows(jobs), self._answers), columns, outputs.summary)
            if outputs.landmarks:
                landmarks = read_parts([job.landmarks for job in jobs if job.landmarks], LANDMARKS)
                _write(landmarks, LANDMARKS, outputs.landmarks)
            yield from _rows(jobs)

    def _baselines(self, workers: int, description: str) -> list[Arrays | None]:
        """For each source."""
        if self._footage:
            baseline = person_baseline(self._model.network, self._footage, self._options)
            return [baseline] * len(self._sources)
        if not self._subjects:
            return [None] * len(self._sources)
        jobs = [Calibration(footage, self._options) for footage in self._subjects.values()]
        found = dict(zip(self._subjects, self._model.run(jobs, workers, description), strict=True))
        return [found[str(one.subject)] for one in self._sources if isinstance(one, File)]


def _rows(jobs: list[Job]) -> Iterator[Row]:
    """A job numbers only its own inputs, so that it stays done when others are added."""
    first = 0
    for job in jobs:
        for row in read_parts([job.predictions], job.schema):
            yield row | {"input": first + row["input"]}
        first += len(job.items)


def _write(rows: Iterable[Row], schema: Schema, out: Path) -> None:
    with table_writer(out, schema) as add:
        for row in rows:
            add(row)
