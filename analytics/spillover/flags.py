"""Keeping conflict.spillover up to date. The work is in db/sql/spillover/flags.sql."""

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar


def refresh_spillover(connection: Connection, rebuild: bool) -> list[str]:
    stale = connection.execute(
        """SELECT s.source FROM conflict_store.source AS s
           LEFT JOIN conflict_store.refreshed AS r ON r.step = 'spillover' AND r.source = s.source
           WHERE %s OR r.revision IS DISTINCT FROM s.revision ORDER BY s.source""",
        [rebuild],
    )
    lines = []
    for (source,) in stale.fetchall():
        n_changed = scalar(connection, "SELECT conflict_store.refresh_spillover(%s, %s)", [source, rebuild])
        lines.append(f"Spillover of {source}: flags set or changed on {n_changed:,} locations.")
    return lines
