"""Messages and progress bars. Markup is off, so that users' text stays text."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

T = TypeVar("T")

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `steps` behind a bar on standard error. A log file gets the finished bar as one line."""
    columns = TextColumn("  {task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        yield from bar.track(steps, total=total, description=description)
