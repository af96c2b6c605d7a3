"""Spreading tasks over this machine's cores or a Dask cluster."""

import gc
import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from conflictgis.analytics.zones.task import Result, Task, run_task
from conflictgis.errors import UsageError

# Polygons asked for at once, which bounds the results that wait in memory.
WAVE_POLYGONS = 60_000
_DAYS = {"none": float("inf"), "year": 365, "month": 30, "day": 1}


def import_solver() -> None:
    """Load scikit-learn once, for forked workers to inherit. The garbage collector would only slow that."""
    if "sklearn.svm" not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import sklearn.svm  # noqa: F401
        finally:
            gc.freeze()
            gc.enable()


def run_tasks(tasks: Sequence[Task], workers: int | None, scheduler: str | None) -> Iterator[list[Result]]:
    """Results in waves, the largest groups first."""
    if not tasks:
        return
    import_solver()
    import joblib
    from threadpoolctl import threadpool_limits

    settings = tasks[0].settings
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        count = min(workers or joblib.cpu_count(), len(list(_batches(tasks))))
        is_light = (
            settings.step in ("none", "year") and not settings.replicates and settings.method == "ocsvm"
        )
        if scheduler:
            stack.enter_context(_connect_dask(scheduler))
            backend, count = "dask", -1
        elif is_light and multiprocessing.get_all_start_methods()[0] == "fork":
            # A fresh interpreter takes as long to start as these tasks take to run.
            backend = "multiprocessing"
        else:
            backend = "loky"
        stack.enter_context(joblib.parallel_config(backend))
        parallel = stack.enter_context(joblib.Parallel(count, batch_size=1, max_nbytes=None))
        for wave in _waves(sorted(tasks, key=lambda task: -len(task.events))):
            batches = parallel(joblib.delayed(_run_batch)(batch) for batch in _batches(wave))
            yield [result for batch in batches for result in batch]


def _run_batch(tasks: list[Task]) -> list[Result]:
    """Takes a plain list: joblib would park any other large argument on a Dask worker, which may be lost."""
    return [run_task(task) for task in tasks]


def _polygons(task: Task) -> float:
    periods = (task.span[1] - task.span[0]) / _DAYS[task.settings.step]
    return (1 + periods) * (3 if task.settings.replicates else 1)


def _waves(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    return _split(tasks, [_polygons(task) / WAVE_POLYGONS for task in tasks])


def _batches(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """Small groups travel together, since sending one costs about as much as fitting it."""
    return _split(tasks, [(len(task.events) + 5 * _polygons(task) + 50) / 3000 for task in tasks])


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
