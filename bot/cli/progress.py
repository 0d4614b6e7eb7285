"""Signs of life during long work. They appear only on a terminal, and leave no trace."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any


@contextmanager
def working(doing: str) -> Iterator[Callable[[Sequence[Any]], Iterable[Any]]]:
    """Show what is being done, and for how long. Print nothing inside it. It yields a way to count steps."""
    if not sys.stderr.isatty():
        yield iter
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TaskProgressColumn())
    console, clock = Console(stderr=True), TimeElapsedColumn()
    with Progress(*columns, clock, console=console, transient=True, redirect_stdout=False) as progress:
        progress.add_task(doing, total=None)
        yield partial(progress.track, description="Done so far:")
