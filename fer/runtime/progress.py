"""Progress on standard error: bars on a terminal, and lines in a log."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_CONSOLE = Console(stderr=True)  # shared, so that bars can nest
_QUIET_S = 30


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    total = len(items) if total is None and isinstance(items, Sized) else total
    started = said = time.monotonic()
    with _bar() as bar:
        for done, item in enumerate(bar.track(items, total=total, description=description), 1):
            yield item
            if time.monotonic() - said > _QUIET_S:
                said = time.monotonic()
                count = f"{done}/{total}" if total else done
                _log(f"{description}: {count}", started, done, (total or done) - done)


@contextmanager
def steps(total: int) -> Iterator[Callable[[str], None]]:
    """For slow steps, each with something to say. Any thread may report one."""
    started = time.monotonic()
    with _bar(_CONSOLE.is_terminal) as bar:
        task = bar.add_task("starting", total=total)

        def report(news: str) -> None:
            bar.update(task, advance=1, description=news)
            done = int(bar.tasks[0].completed)
            _log(news, started, done, total - done)

        yield report


@contextmanager
def counter(description: str, is_shown: bool) -> Iterator[Callable[[], None]]:
    with _bar(is_shown) as bar:
        task = bar.add_task(description, total=None)
        yield lambda: bar.advance(task)


def _log(news: str, started: float, done: int, left: int) -> None:
    if not _CONSOLE.is_terminal:
        wait = timedelta(seconds=round((time.monotonic() - started) * left / done))
        _CONSOLE.out(news + f"; {wait} left" * (left > 0), highlight=False)


def _bar(is_shown: bool = True) -> Progress:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    return Progress(*columns, console=_CONSOLE, redirect_stdout=False, disable=not is_shown)
