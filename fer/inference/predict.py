"""One prediction, from sources to outputs: what the command and the Python API share."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from pyarrow import parquet

from fer.inference.columns import Row, Status
from fer.inference.jobs import Job, ModelFolder, in_groups, worthwhile_workers
from fer.inference.outputs import Outputs
from fer.inference.samples import Options
from fer.inference.sources import Source
from fer.inference.tables import as_frame, read_rows, table_writer
from fer.runtime.errors import FerError
from fer.runtime.parallel import run_jobs
from fer.runtime.progress import progress

_WORKERS = Lock()  # a process has one pool, which a call resizes, and ends if it fails


def predict(
    model: ModelFolder,
    sources: Sequence[Source],
    footage: Sequence[Source],
    options: Options,
    outputs: Outputs,
    shows_progress: bool = False,
) -> Iterator[Row]:
    """Writes the outputs, then yields the predictions. `footage` is what to calibrate with."""
    if not sources:
        raise FerError("there is nothing to predict: the list of inputs is empty")
    outputs.check(sources, footage, model.path)
    baseline = model.analyser.baseline(footage, options) if footage else None
    needs_landmarks = outputs.landmarks or outputs.video
    # Each job's rows wait on disk, so no process holds more than a few.
    with TemporaryDirectory(prefix="fer-") as scratch:
        jobs = [
            Job(
                group,
                options,
                baseline,
                Path(scratch, f"{number}.parquet"),
                Path(scratch, f"{number}-landmarks.parquet") if needs_landmarks else None,
                counts_frames=shows_progress and len(sources) == 1,
            )
            for number, group in enumerate(in_groups(sources))
        ]
        _run(model, jobs, worthwhile_workers(sources), shows_progress)
        predictions = [job.predictions for job in jobs]
        if outputs.out:
            _join(predictions, outputs.out)
        if outputs.landmarks:
            _join([job.landmarks for job in jobs if job.landmarks], outputs.landmarks)
        if outputs.video or outputs.plot:
            _draw(model, jobs[0], outputs)
        yield from read_rows(predictions)


def _run(model: ModelFolder, jobs: list[Job], workers: int, shows_progress: bool) -> None:
    if workers > 1 and len(jobs) > 1:
        with _WORKERS:
            list(
                run_jobs(model.for_workers(), jobs, "predicting" if shows_progress else "", workers)
            )
        return
    analyser = model.analyser
    for job in progress(jobs, "predicting") if shows_progress and len(jobs) > 1 else jobs:
        job.run(analyser)


def _join(parts: list[Path], out: Path) -> None:
    with table_writer(out, parquet.read_schema(parts[0])) as add:
        for row in read_rows(parts):
            add(row)


def _draw(model: ModelFolder, job: Job, outputs: Outputs) -> None:
    from fer.inference.annotate import annotate
    from fer.inference.timeline import plot_timeline  # matplotlib is slow to import

    table = as_frame(parquet.read_table(job.predictions))
    if (table["status"] == Status.UNREADABLE).all():
        return
    if outputs.plot:
        plot_timeline(table, outputs.plot)
    if outputs.video and job.landmarks:
        align = model.analyser.card.preprocessing.align
        frames = job.sources[0].frames(align, job.options.sideways)
        annotate(frames, read_rows([job.landmarks]), table, outputs.video)
