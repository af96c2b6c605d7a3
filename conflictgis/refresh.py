"""Bringing the derived layers up to date."""

from collections.abc import Callable

from conflictgis.analytics.spillover.flags import refresh_spillover
from conflictgis.analytics.zones.job import refresh_overlays, refresh_zones
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.db.status import mark_refreshed

# A step takes the connection, the run and whether to redo everything. It returns a line for each thing done.
STEPS: list[Callable[[Connection, int, bool], list[str]]] = [
    refresh_spillover,
    refresh_zones,
    refresh_overlays,
]


def refresh(connection: Connection, rebuild: bool = False) -> list[str]:
    with job(connection, "refresh", {"rebuild": rebuild}) as run_id:
        lines = [line for step in STEPS for line in step(connection, run_id, rebuild)]
        mark_refreshed(connection)
    return lines
