"""The cells to forecast: from a file, a box, countries or a layer."""

from datetime import date
from pathlib import Path

import numpy as np

from conflictgis.analytics.forecast.options import CellChoice
from conflictgis.analytics.forecast.panel import Array
from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.query import Parameters, scalar
from conflictgis.earth import N_CELLS
from conflictgis.errors import UsageError
from conflictgis.reading.table_file import TableFile

GID_COLUMNS = ("gid", "priogrid_gid", "pg_id")
# These would look peaceful, and be forecast as such.
UNREPORTED = """
    SELECT gid FROM conflict.priogrid_country AS cell
    WHERE daterange(valid_from, valid_to) @> %(day)s AND gw_code IS NOT NULL
      AND gw_code NOT IN (SELECT gw_code FROM conflict.selected_coverage(%(source)s))
    EXCEPT
    SELECT priogrid_gid FROM conflict.selected_locations(%(source)s) WHERE date_end <= %(day)s
"""


def choose_cells(connection: Connection, source: str, choice: CellChoice, known_to: date) -> Array:
    """Sorted gids. Events and borders count only up to `known_to`, so that the choice leaks nothing."""
    if choice.file:
        gids = _read_file(choice.file)
    elif choice.box:
        gids = _in_box(connection, choice.box)
    elif choice.layer:
        gids = _in_layer(connection, choice.layer, choice.areas)
    else:
        codes = list(map(Crosswalk(connection).require, choice.countries)) or None
        gids = _near_events_or_in_borders(connection, source, codes, known_to)
    gids = np.setdiff1d(gids, _gids(connection, UNREPORTED, {"source": source, "day": known_to}))
    if not len(gids):
        raise UsageError(
            f"No cell is chosen as of {known_to}. Check the place, and that its events are loaded."
        )
    return gids


def require_countries(connection: Connection, source: str) -> None:
    """Else cells without an event might lie, unnoticed, in a country that the source does not cover."""
    query = """SELECT conflict_store.borders_of(conflict_store.selection(%(source)s)) IS NULL
                      AND NOT EXISTS (SELECT FROM conflict.selected_coverage(%(source)s) WHERE gw_code = 0)"""
    if scalar(connection, query, {"source": source}):
        raise UsageError(
            "The source covers only some countries, and no borders are loaded, so a quiet cell cannot be told from "
            "one abroad. Run `conflictgis load areas FILE --level 0`, or forecast with --unit country."
        )


def _gids(connection: Connection, query: str, parameters: Parameters) -> Array:
    return np.array(scalar(connection, f"SELECT ARRAY({query})".encode(), parameters), dtype=np.int64)


def _read_file(path: Path) -> Array:
    file = TableFile(path, expected=GID_COLUMNS)
    gids = file.numbers(*GID_COLUMNS, required=True)
    is_valid = gids.between(1, N_CELLS) & (gids % 1 == 0)
    file.refuse(~is_valid, file.text(*GID_COLUMNS), f"not a gid from 1 to {N_CELLS}")
    return gids.to_numpy(np.int64)


def _in_box(connection: Connection, box: str) -> Array:
    try:
        west, south, east, north = map(float, box.split(","))
        is_valid = -180 <= west < east <= 180 and -90 <= south < north <= 90
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UsageError("--box takes west,south,east,north in degrees, such as 40,-2,52,12.")
    query = """SELECT gid FROM conflict.priogrid
               WHERE longitude > %s - 0.25 AND latitude > %s - 0.25
                 AND longitude < %s + 0.25 AND latitude < %s + 0.25"""
    return _gids(connection, query, [west, south, east, north])


def _in_layer(connection: Connection, layer: str, areas: list[str]) -> Array:
    connection.execute("SELECT conflict_store.require_layer(%s)", [layer])
    for area in areas:
        known = "SELECT count(*) FROM conflict.area WHERE layer = %s AND %s IN (code, name)"
        if not scalar(connection, known, [layer, area]):
            raise UsageError(f"No area of {layer} has the code or name {area!r}. See conflict.area.")
    query = """
        SELECT DISTINCT cell.gid FROM conflict.area AS a, conflict.overlay_priogrid(a.geom) AS cell
        WHERE a.layer = %(layer)s AND (%(all)s OR a.code = ANY (%(areas)s) OR a.name = ANY (%(areas)s))"""
    return _gids(connection, query, {"layer": layer, "all": not areas, "areas": areas})


def _near_events_or_in_borders(
    connection: Connection, source: str, codes: list[int] | None, day: date
) -> Array:
    """A country has the cells that lie mostly in it or, where no border of it is loaded, those near its events."""
    near = "SELECT conflict_store.cells_near_events(%s, %s, %s::integer[])"
    if codes is None:
        return _gids(connection, near, [source, day, None])
    within = """SELECT gid FROM conflict.priogrid_country
                WHERE gw_code = %s AND daterange(valid_from, valid_to) @> %s"""
    parts = [_gids(connection, within, [code, day]) for code in codes]
    borderless = [code for code, gids in zip(codes, parts, strict=True) if not len(gids)]
    return np.concatenate([*parts, _gids(connection, near, [source, day, borderless])])
