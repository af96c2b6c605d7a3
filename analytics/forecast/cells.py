"""The cells to forecast: from a file, a box, countries or a layer."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from conflictgis.analytics.forecast.options import CellChoice
from conflictgis.analytics.forecast.panel import Array
from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters, scalar
from conflictgis.errors import UsageError

GID_COLUMNS = ("gid", "priogrid_gid", "pg_id")
N_CELLS = 259_200


def choose_cells(connection: Connection, source: str, choice: CellChoice, known_to: date) -> Array:
    """Sorted gids. Events and borders count only up to `known_to`, so that the choice leaks nothing."""
    if choice.file:
        gids = _read_file(choice.file)
    elif choice.box:
        gids = _in_box(connection, choice.box)
    elif choice.layer:
        gids = _in_layer(connection, choice.layer, choice.areas)
    else:
        codes = [code for name in choice.countries for code in _country_codes(connection, name)] or None
        gids = _near_events_or_in_borders(connection, source, codes, known_to)
    if not len(gids):
        raise UsageError(
            f"No cell is chosen as of {known_to}. Check the place, and that its events are loaded."
        )
    return np.unique(gids)


def _gids(connection: Connection, query: str, parameters: Parameters) -> Array:
    return np.array(scalar(connection, f"SELECT ARRAY({query})".encode(), parameters), dtype=np.int64)


def _read_file(path: Path) -> Array:
    try:
        frame = pd.read_csv(path, dtype=str, encoding="utf-8-sig").rename(columns=lambda c: c.strip().lower())
    except ValueError as error:
        raise UsageError(f"{path} is not a CSV file in UTF-8: {' '.join(str(error).split())}") from None
    column = next((name for name in GID_COLUMNS if name in frame), None)
    if column is None:
        raise UsageError(
            f"{path} needs a comma-separated header with gid. It has: {', '.join(frame.columns)}."
        )
    text = frame[column].dropna()
    gids = pd.to_numeric(text, errors="coerce")
    is_valid = gids.between(1, N_CELLS) & (gids % 1 == 0)
    if not is_valid.all():
        raise UsageError(f"{path} lists {text[~is_valid].iloc[0]!r}, which is not a gid from 1 to {N_CELLS}.")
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


def _country_codes(connection: Connection, name: str) -> list[int]:
    query = """SELECT array_agg(DISTINCT gw_code) FROM conflict.country
               WHERE lower(%s) IN (lower(name), lower(iso3), gw_code::text)"""
    codes: list[int] | None = scalar(connection, query, [name])
    if not codes:
        raise UsageError(f"No country is named {name!r}. Give a name, iso3 or gw_code from conflict.country.")
    return codes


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
