"""Progress bars on standard error."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_CONSOLE = Console(stderr=True)  # shared, so that bars can nest


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    with Progress(*columns, console=_CONSOLE, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=description)
