"""The validation job: count, compare, fit, and write the tables."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from conflictgis.analytics.results import write_estimates, write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.validation.fitting import Fitter, choose_mesh
from conflictgis.analytics.validation.geostatistical import MaternField
from conflictgis.analytics.validation.report import build_report
from conflictgis.analytics.validation.results import Validation, measure_agreement, rank_against_reference
from conflictgis.analytics.validation.samples import Sample, Sampler
from conflictgis.analytics.validation.settings import Settings
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

PAPER_NOTE = (
    "The paper's design takes degrees as flat, which stretches east-west distances away from the equator. "
    "It has no leak: a source's presence model never sees the reference that it is scored against."
)
AMONG_ALL_NOTE = (
    "Under-reporting is modelled among all units, as in the paper. It is 0 where the reference has no event, so "
    "whatever predicts violence seems to predict under-reporting, even for a source that misses at random."
)


@dataclass(frozen=True)
class _Work:
    run_id: int
    samples: list[Sample]
    touching: pd.DataFrame
    outlines: dict[int, Any]
    agreement: pd.DataFrame
    notes: list[str]


def validate(
    connection: Connection,
    settings: Settings,
    progress: Callable[[float], None] = lambda share: None,
    report_path: Path | None = None,
) -> Validation:
    inputs = settings.counts and settings.counts.path, settings.mesh_vertices, settings.mesh_triangles
    if report_path and any(path and path.resolve() == report_path.resolve() for path in inputs):
        raise UsageError(f"The report would overwrite {report_path}. Give --report another name.")
    method = Method(
        "validate",
        lambda snapshot: _read(snapshot, settings, is_drawn=report_path is not None),
        lambda work: _fit(work, settings, progress),
        _store,
        build_report,
    )
    parameters = {name: value for name, value in asdict(settings).items() if value or value is False}
    return run_method(connection, method, parameters, report_path)[1]


def _read(snapshot: Snapshot, settings: Settings, is_drawn: bool) -> _Work:
    notes = [PAPER_NOTE] if settings.preset == "paper" else []
    notes += [] if settings.among_reference else [AMONG_ALL_NOTE]
    for source in [] if settings.counts else settings.all_sources:
        snapshot.use(settings.selection(source))
    sampler = Sampler(snapshot.connection, settings, notes)
    samples = sampler.samples()
    agreement = measure_agreement(snapshot.connection, samples, settings)
    outlines = sampler.outlines() if is_drawn else {}
    return _Work(snapshot.run_id, samples, sampler.touching(), outlines, agreement, notes)


def _fit(work: _Work, settings: Settings, progress: Callable[[float], None]) -> Validation:
    samples, notes = work.samples, work.notes
    mesh = choose_mesh(samples, settings, notes)
    fitter = Fitter(settings, MaternField(mesh) if mesh else None, work.touching, notes)
    fits = fitter.fit_all(samples, progress)
    aucs, curves = rank_against_reference(samples, fits, settings)
    return Validation(
        work.run_id, settings, mesh, samples, fits, work.agreement, aucs, curves, notes, work.outlines
    )


def _store(connection: Connection, run_id: int, validation: Validation) -> None:
    write_estimates(connection, run_id, validation.estimates())
    write_scores(connection, run_id, validation.scores())
    for sample in validation.samples:
        for source in validation.settings.sources:
            units = validation.units(sample, source).reset_index()
            write_rows(connection, "conflict.validation_unit", units.assign(run_id=run_id))
    if len(validation.curves):
        write_rows(connection, "conflict.validation_roc", validation.curves.assign(run_id=run_id))
