"""What a database holds, and what has changed since its last refresh."""

from importlib.metadata import version

from conflictgis.db import jobs, schema
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar

_TO_REFRESH = """
    WITH last_refresh AS (
        SELECT * FROM conflict.run WHERE job = 'refresh' AND outcome = 'succeeded' ORDER BY run_id DESC LIMIT 1
    )
    SELECT format('spillover and zones of %%s: its events changed', s.source)
    FROM conflict_store.source AS s
    LEFT JOIN conflict_store.refreshed AS r ON r.step = 'all' AND r.source = s.source
    WHERE r.revision IS DISTINCT FROM s.revision
    UNION ALL
    SELECT 'the default zones: they were dropped' FROM conflict_store.refreshed
    WHERE (step, source) = ('all', 'ged') AND NOT EXISTS (SELECT FROM conflict.zone_fit WHERE name = 'default')
    UNION ALL
    SELECT format('the zones %%L: %%s', name, reason)
    FROM conflict.zone_fit, conflict_store.staleness(run_id, source) AS reason
    WHERE name <> 'default' AND reason IS NOT NULL
    UNION ALL
    SELECT format('overlays with %%s: its polygons changed', layer) FROM conflict.layer
    WHERE loaded_at > coalesce((SELECT started_at FROM last_refresh), '-infinity')
    UNION ALL
    SELECT format('layers made by conflictgis %%s', product_version) FROM last_refresh WHERE product_version <> %s
    ORDER BY 1
"""
_TO_RUN_AGAIN = """
    SELECT format('the last %s, run %s: %s. Run it again', job, run_id, reason)
    FROM (SELECT job, max(run_id) AS run_id FROM conflict.run
          WHERE outcome = 'succeeded' AND selections <> '[]' AND job NOT IN ('refresh', 'zones fit')
          GROUP BY job) AS last,
         conflict_store.staleness(run_id) AS reason
    WHERE reason IS NOT NULL ORDER BY job
"""


def stale(connection: Connection) -> list[str]:
    """Each derived layer that a refresh would change, with the reason."""
    return [reason for (reason,) in connection.execute(_TO_REFRESH, [version("conflictgis")])]


def stale_models(connection: Connection) -> list[str]:
    """Each model whose latest results are older than their events. A refresh runs none of them again."""
    return [reason for (reason,) in connection.execute(_TO_RUN_AGAIN)]


def last_job(connection: Connection, name_pattern: str = "%") -> tuple[str, str] | None:
    """The outcome of the latest job whose name is LIKE the pattern, and a line about it."""
    row = connection.execute(
        """SELECT run_id, job, outcome, started_at, message FROM conflict.run WHERE job LIKE %s
           ORDER BY run_id DESC LIMIT 1""",
        [name_pattern],
    ).fetchone()
    if row is None:
        return None
    run_id, name, outcome, started_at, message = row
    if outcome == "running" and not jobs.is_alive(connection, run_id):
        outcome = "interrupted"
    line = f"{name}, started {started_at:%Y-%m-%d %H:%M %Z}, {outcome}"
    return outcome, f"{line}: {message.splitlines()[0]}" if message else line


def report(connection: Connection) -> list[tuple[str, str]]:
    """Labelled lines."""
    size = scalar(connection, "SELECT pg_size_pretty(pg_database_size(current_database()))")
    stamp = schema.expected_stamp()
    lines = [
        ("Database", f"{address(connection)} ({size})"),
        ("Server", server_versions(connection)),
        ("Schema", f"{stamp.revision}, conflictgis {stamp.product_version}"),
    ]
    sources = connection.execute("""
        SELECT source, count(*) FILTER (WHERE is_active), max(as_of) FILTER (WHERE is_active),
               (SELECT count(*) FROM conflict.event AS e WHERE e.source = r.source)
        FROM conflict.release AS r GROUP BY source ORDER BY source
    """)
    lines += [
        ("Source", f"{source}: {n_events:,} events as of {as_of or 'no date'}; active releases: {n_releases}")
        for source, n_releases, as_of, n_events in sources
    ] or [("Source", "none yet; `conflictgis run` loads the publishers' data")]
    layers = connection.execute("SELECT layer, count(*) FROM conflict.area GROUP BY layer ORDER BY layer")
    lines += [("Layer", f"{layer}: {n_areas:,} areas") for layer, n_areas in layers]
    lines += [("Stale", reason) for reason in stale(connection) + stale_models(connection) or ["nothing"]]
    if latest := last_job(connection):
        lines.append(("Last job", latest[1]))
    if (scheduled := last_job(connection, "run")) and scheduled != latest:
        lines.append(("Last run", scheduled[1]))
    return lines


def address(connection: Connection) -> str:
    info = connection.info
    return f"{info.dbname} on {info.host}:{info.port} as {info.user}"


def server_versions(connection: Connection) -> str:
    postgis = scalar(connection, "SELECT extversion FROM pg_extension WHERE extname = 'postgis'")
    major, minor = divmod(connection.info.server_version, 10_000)
    return f"PostgreSQL {major}.{minor}, PostGIS {postgis or 'missing'}"
