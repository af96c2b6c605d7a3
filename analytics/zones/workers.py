"""Spreading tasks over this machine's cores or a Dask cluster."""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from conflictgis.analytics.zones.task import Result, Task, run_task
from conflictgis.errors import UsageError

# Polygons asked for at once, which bounds the results that wait in memory.
WAVE_POLYGONS = 25_000
_DAYS = {"none": float("inf"), "year": 365, "month": 30, "day": 1}


def preload(*modules: str) -> None:
    """Import once, for forked workers to inherit. The garbage collector would only slow that."""
    if not sys.modules.keys() >= set(modules) and gc.isenabled():
        gc.disable()
        try:
            for module in modules:
                importlib.import_module(module)
        finally:
            gc.freeze()
            gc.enable()


def run_tasks(tasks: Sequence[Task], workers: int | None, scheduler: str | None) -> Iterator[list[Result]]:
    """Results in waves. scikit-learn takes a second to load, so groups that need none are fitted meanwhile."""
    tasks = sorted(tasks, key=lambda task: -len(task.group.events))
    heavy = [task for task in tasks if task.needs_solver]
    light = [task for task in tasks if not task.needs_solver]
    solver = ["sklearn.svm"] if heavy else []
    yield from _run(light, workers, scheduler, meanwhile=lambda: preload(*solver))
    preload(*solver)
    yield from _run(heavy, workers, scheduler, meanwhile=lambda: None)


def _run(
    tasks: Sequence[Task], workers: int | None, scheduler: str | None, meanwhile: Callable[[], None]
) -> Iterator[list[Result]]:
    if not tasks:
        return
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), _pool(tasks, workers, scheduler) as run:
        for wave in _waves(tasks):
            try:
                batches = run(_batches(wave))
                meanwhile()
                results = [result for batch in batches for result in batch]
            except BrokenExecutor:
                raise UsageError(
                    "A process that was fitting zones was killed, perhaps for lack of memory. The stored zones are "
                    "as they were. Run it again, or use `conflictgis zones fit --workers 1`."
                ) from None
            yield results


@contextmanager
def _pool(
    tasks: Sequence[Task], workers: int | None, scheduler: str | None
) -> Iterator[Callable[[Iterable[list[Task]]], Iterable[list[Result]]]]:
    """Gives a function that runs batches of tasks."""
    import joblib

    count = min(workers or joblib.cpu_count(), len(list(_batches(tasks))))
    with ExitStack() as stack:
        if not scheduler and count > 1 and sys.platform == "linux":
            # A fresh interpreter takes as long to start as most fits take to run.
            pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _end_with_parent)
            stack.callback(pool.shutdown, cancel_futures=True)
            yield lambda batches: pool.map(_run_batch, batches)
            return
        if scheduler:
            stack.enter_context(_connect_dask(scheduler))
        stack.enter_context(joblib.parallel_config("dask" if scheduler else "loky"))
        parallel = stack.enter_context(
            joblib.Parallel(-1 if scheduler else count, batch_size=1, max_nbytes=None)
        )
        yield lambda batches: parallel(map(joblib.delayed(_run_batch), batches))


def _end_with_parent() -> None:
    """A forked worker shares its parent's connection, so an orphan would keep the job's locks."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    # Ctrl-C reaches the workers too, and they have nothing to say about it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def _run_batch(tasks: list[Task]) -> list[Result]:
    """Takes a plain list: joblib would park any other large argument on a Dask worker, which may be lost."""
    return [run_task(task) for task in tasks]


def _polygons(task: Task) -> float:
    days = 365 * len(task.years) if task.settings.dating == "past" else task.span[1] - task.span[0]
    periods = days / _DAYS[task.settings.step]
    return (1 + periods) * (3 if task.settings.replicates else 1)


def _waves(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    return _split(tasks, [_polygons(task) / WAVE_POLYGONS for task in tasks])


def _batches(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """Small groups travel together, since sending one costs about as much as fitting it."""
    return _split(tasks, [(len(task.group.events) + 5 * _polygons(task) + 50) / 3000 for task in tasks])


def _split(tasks: Sequence[Task], sizes: Sequence[float]) -> Iterator[list[Task]]:
    """Runs of tasks whose sizes add up to about 1."""
    start, total = 0, 0.0
    for end, size in enumerate(sizes, 1):
        total += size
        if total >= 1 or end == len(tasks):
            yield list(tasks[start:end])
            start, total = end, 0.0


def _connect_dask(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask. Run: pip install distributed") from None
    return Client(address)
