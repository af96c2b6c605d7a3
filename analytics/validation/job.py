"""The validation job: count, compare, fit, and write the tables."""

from collections.abc import Callable
from dataclasses import asdict

from conflictgis.analytics.results import write_estimates, write_scores
from conflictgis.analytics.validation.fitting import Fitter, choose_mesh
from conflictgis.analytics.validation.geostatistical import MaternField
from conflictgis.analytics.validation.results import Validation, measure_agreement, rank_against_reference
from conflictgis.analytics.validation.samples import Sampler
from conflictgis.analytics.validation.settings import Settings
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job

PAPER_NOTE = (
    "The paper's design takes degrees as flat, which stretches east-west distances away from the equator. "
    "It has no leak: a source's presence model never sees the reference that it is scored against."
)


def validate(
    connection: Connection, settings: Settings, progress: Callable[[float], None] = lambda share: None
) -> Validation:
    notes = [PAPER_NOTE] if settings.preset == "paper" else []
    parameters = {name: value for name, value in asdict(settings).items() if value}
    with job(connection, "validate", parameters) as run_id:
        sampler = Sampler(connection, settings, notes)
        samples = sampler.samples()
        agreement = measure_agreement(connection, samples, settings)
        mesh = choose_mesh(samples, settings, notes)
        fitter = Fitter(settings, MaternField(mesh) if mesh else None, sampler.neighbours, notes)
        fits = fitter.fit_all(samples, progress)
        aucs, curves = rank_against_reference(samples, fits, settings)
        validation = Validation(run_id, settings, mesh, samples, fits, agreement, aucs, curves, notes)
        _store(connection, validation)
    return validation


def _store(connection: Connection, validation: Validation) -> None:
    run_id = validation.run_id
    write_estimates(connection, run_id, validation.estimates())
    write_scores(connection, run_id, validation.scores())
    for sample in validation.samples:
        for source in validation.settings.sources:
            units = validation.units(sample, source).reset_index()
            write_rows(connection, "conflict.validation_unit", units.assign(run_id=run_id))
    if len(validation.curves):
        write_rows(connection, "conflict.validation_roc", validation.curves.assign(run_id=run_id))
