"""Progress bars on standard error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_CONSOLE = Console(stderr=True)  # shared, so that bars can nest


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with _bar() as bar:
        yield from bar.track(items, total=total, description=description)


@contextmanager
def counter(description: str, is_shown: bool) -> Iterator[Callable[[], None]]:
    with _bar(is_shown) as bar:
        task = bar.add_task(description, total=None)
        yield lambda: bar.advance(task)


def _bar(is_shown: bool = True) -> Progress:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    return Progress(*columns, console=_CONSOLE, redirect_stdout=False, disable=not is_shown)
