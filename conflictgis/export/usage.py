"""Which releases and layers a query uses. In doubt, a thing counts as used."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from psycopg.errors import Diagnostic

from conflictgis.db.connection import Connection
from conflictgis.export.plan import Scan, read_plan, whole_table

_EVENTS, _FITS = "conflict_store.location", "conflict.zone_fit"
_OUR_SCHEMAS = ("conflict.", "conflict_store.")
# A transaction keeps a lock on every table that it has touched.
_TABLES_TOUCHED = """
    SELECT oid::regclass::text FROM pg_locks JOIN pg_class ON oid = relation
    WHERE pid = pg_backend_pid() AND relkind = 'r' AND relnamespace::regnamespace::text ~ '^conflict(_store)?$'
"""
_RELEASES = "SELECT DISTINCT release_id FROM rows_read"
_RELEASES_OF_RUNS = """
    SELECT release_id FROM conflict.run JOIN conflict.release AS r ON release_id = ANY (release_ids)
    WHERE run_id = ANY (%s) AND NOT EXISTS (
        SELECT FROM conflict.zone_fit AS fit JOIN conflict.release AS own USING (source)
        WHERE fit.run_id = run.run_id AND own.source <> r.source)
"""


@dataclass
class Usage:
    """`layers` may hold priogrid. `own_tables` are the user's, whose origin nobody recorded."""

    selections: set[str] = field(default_factory=set)
    release_ids: set[int] = field(default_factory=set)
    run_ids: set[int] = field(default_factory=set)
    layers: set[str] = field(default_factory=set)
    own_tables: set[str] = field(default_factory=set)
    population_files: set[str] = field(default_factory=set)
    feature_layers: set[str] = field(default_factory=set)
    # Each as LAYER.VARIABLE.
    variables: set[str] = field(default_factory=set)


@contextmanager
def watch(connection: Connection, query: str) -> Iterator[Usage]:
    """Run the query in the block, in a transaction of its own. The usage is complete when the block ends."""
    usage = Usage()
    traced: dict[str, set[Any]] = {
        "selection": usage.selections,
        "layer": usage.layers,
        "run": usage.run_ids,
        "population": usage.population_files,
        "features": usage.feature_layers,
        "variable": usage.variables,
    }

    def note(notice: Diagnostic) -> None:
        if notice.message_primary == "conflictgis uses":
            for kind, value in json.loads(notice.message_detail or "{}").items():
                traced[kind].add(value)

    connection.execute("SET LOCAL conflictgis.trace = on; SET LOCAL client_min_messages = notice")
    connection.add_notice_handler(note)
    try:
        yield usage
    finally:
        connection.remove_notice_handler(note)
    connection.execute("SET LOCAL conflictgis.trace = off")

    touched = connection.execute(_TABLES_TOUCHED).fetchall()
    scans, calls_own_function = read_plan(connection, query)
    whole = [whole_table(connection, table) for (table,) in touched]
    if calls_own_function:
        scans += whole
    elif not any(traced.values()):
        # A function that reads events or results and does not say which may have read any.
        unplanned = [scan for scan in whole if scan.table not in {planned.table for planned in scans}]
        scans += [scan for scan in unplanned if scan.table == _EVENTS or "run_id" in scan.columns]
    if re.search(r"priogrid\w*\s*\(|\bpriogrid_gid\b", query, re.IGNORECASE):
        usage.layers.add("priogrid")
    ours = [scan for scan in scans if scan.table.startswith(_OUR_SCHEMAS)]
    usage.own_tables = {
        scan.table.removeprefix("pg_temp.")
        for scan in scans
        if not scan.table.startswith((*_OUR_SCHEMAS, "pg_catalog.", "information_schema."))
    }
    _add_releases(connection, usage, ours)
    _add_layers(connection, usage, ours)
    for scan in ours:
        if scan.table == "conflict.indicator":
            usage.variables |= scan.values(
                connection, "SELECT DISTINCT layer || '.' || variable FROM rows_read"
            )


def _add_releases(connection: Connection, usage: Usage, scans: list[Scan]) -> None:
    def having(*columns: str) -> list[Scan]:
        return [scan for scan in scans if set(columns) & set(scan.columns)]

    def of(table: str) -> list[Scan]:
        return [scan for scan in scans if scan.table == table]

    # Records, names and coverage that are joined to events add no release to the events' own.
    if of(_EVENTS) or usage.selections:
        deciding = of(_EVENTS)
    else:
        deciding = of("conflict.release") or having("release_id")
        # Links to areas and H3 cells come from the current events of every source.
        if not deciding and having("location_id"):
            deciding = [Scan(_EVENTS, [], _EVENTS, "l", ("is_current",))]
    for scan in deciding:
        release_ids = scan.values(connection, _RELEASES)
        # A publisher's view pairs each reading of its events with one of its records, which takes the conditions.
        records = [other for other in scans if _are_records_of(other, scan)]
        if records and len(records) == sum(other.relation == scan.relation for other in scans):
            release_ids &= {id for other in records for id in other.values(connection, _RELEASES)}
        usage.release_ids |= release_ids

    for scan in having("run_id"):
        if scan.table != "conflict.run":
            usage.run_ids |= scan.values(connection, "SELECT DISTINCT run_id FROM rows_read")
    if not of(_FITS):
        fits = "SELECT run_id FROM conflict.zone_fit WHERE "
        for scan in having("fit_id"):
            usage.run_ids |= scan.values(connection, fits + "fit_id IN (SELECT fit_id FROM rows_read)")
        for scan in having("zone_id"):
            usage.run_ids |= scan.values(connection, fits + "name = 'default'")
    usage.release_ids |= {
        id for (id,) in connection.execute(_RELEASES_OF_RUNS, [list(map(int, usage.run_ids))])
    }


def _are_records_of(scan: Scan, events: Scan) -> bool:
    source = events.relation.rpartition("location_of_")[2].strip('"')
    return scan.table == f"conflict_store.{source}_record"


def _add_layers(connection: Connection, usage: Usage, scans: list[Scan]) -> None:
    looked_up: set[str] = set()
    is_layer_given = bool(usage.layers - {"priogrid"})
    for scan in scans:
        if "gid" in scan.columns or "gids" in scan.columns:
            usage.layers.add("priogrid")
        if "layer" in scan.columns:
            layers = scan.values(connection, "SELECT DISTINCT layer FROM rows_read")
        elif "area_id" in scan.columns:
            layers = scan.values(connection, "SELECT layer FROM conflict.area JOIN rows_read USING (area_id)")
        else:
            continue
        is_limited = "layer" not in scan.columns or any(
            ".layer" in condition for condition in scan.conditions
        )
        is_layer_given |= is_limited and scan.is_joined_by_area
        (looked_up if scan.is_joined_by_area and not is_limited else usage.layers).update(layers)
    # Areas that are looked up by their key are in the layer that gave the key, if that is known.
    if usage.own_tables or not is_layer_given:
        usage.layers |= looked_up
