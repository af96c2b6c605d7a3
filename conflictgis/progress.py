"""Progress on stderr: a bar on a terminal, one line in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from conflictgis.text import printable

# Takes the share done, from 0 to 1.
Advance = Callable[[float], None]


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        print(f"{printable(label)}...", file=sys.stderr)
        yield lambda share: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(printable(label), total=None)
        # The bar stops short of full, since storing and indexing follow the reading.
        yield lambda share: display.update(task, total=1.25, completed=share)
