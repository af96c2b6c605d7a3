"""Loading a raster as a variable of the grid and of every layer."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.raster_file import RasterFile, open_raster
from conflictgis.etl.raster_store import add_raster, refuse_overlap, store_lines

_OF_YEAR = "variable = %(variable)s AND year IS NOT DISTINCT FROM %(year)s"
_UNITS = """
    SELECT code, ST_AsBinary(geom) FROM conflict_store.units_under(%s, %s, ST_MakeEnvelope(%s, %s, %s, %s, 4326))
"""
_STORE_STATISTICS = f"""
    WITH known AS MATERIALIZED (
        SELECT code, value
        FROM unnest(%(codes)s::text[], %(values)s::float8[], %(shares)s::float8[]) AS s (code, value, share)
        JOIN conflict_store.units_under(%(layer)s, %(year)s, ST_GeomFromText(%(extent)s, 4326)) USING (code)
        WHERE conflict_store.is_land_known(geom, share * ST_Area(geom), (SELECT conflict_store.border_layer()),
                                           CASE %(stat)s WHEN 'mean' THEN 0.5 ELSE 0.9 END)
    ), gone AS (
        DELETE FROM conflict.indicator
        WHERE %(replace)s AND layer = %(layer)s AND {_OF_YEAR} AND code NOT IN (SELECT code FROM known)
    ), listed AS (
        INSERT INTO conflict.indicator_variable (layer, variable, file_name, stat)
        VALUES (%(layer)s, %(variable)s, %(file)s, %(stat)s)
        ON CONFLICT (layer, variable) DO UPDATE SET file_name = excluded.file_name, loaded_at = now()
    )
    INSERT INTO conflict.indicator AS i (layer, variable, code, year, value)
    SELECT %(layer)s, %(variable)s, code, %(year)s, value FROM known
    ON CONFLICT (layer, variable, code, year) DO UPDATE SET value = excluded.value WHERE i.value <> excluded.value
"""


@dataclass(frozen=True)
class RasterOptions:
    variable: str
    year: int | None = None
    stat: Literal["sum", "mean", "max"] | None = None
    band: int | None = None
    empty_is_zero: bool = False
    replace: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z]\w{0,62}", self.variable):
            raise UsageError("Name the variable with lower-case letters, digits and _, such as night_lights.")
        if self.year is not None and not 1000 <= self.year <= 2999:
            raise UsageError(f"{self.year} is not a year. Give all four digits.")


@dataclass(frozen=True)
class RasterReport:
    variable: str
    stat: str
    total: float | None
    # For each layer: how many units have a value, or None if it keeps its own variable of that name.
    n_values: dict[str, int | None]

    def lines(self) -> list[str]:
        total = "" if self.total is None else f", {self.total:,.0f} in all"
        lines = [f"Raster {self.variable}{total}."]
        for layer, n in self.n_values.items():
            outcome = f"keeps its own {self.variable}" if n is None else f"{n:,} units have a {self.stat}"
            lines.append(f"  {layer}: {outcome}")
        return lines


def load_raster(connection: Connection, path: Path, options: RasterOptions) -> RasterReport:
    """A sum's cells stay in the database, for later layers and any polygon. A mean or max is taken now."""
    with (
        job(connection, "load raster", {"file": path.name, **asdict(options)}),
        open_raster(path, options.band) as file,
    ):
        is_people = scalar(
            connection, "SELECT %s = ANY (conflict_store.population_names())", [options.variable]
        )
        stat = _checked_stat(connection, options, is_people)
        layers: dict[str, bool] = dict(
            connection.execute(
                """SELECT layer, conflict_store.has_own(layer, %s, NULL)
                   FROM (SELECT 'priogrid' AS layer UNION ALL SELECT layer FROM conflict.layer) AS l""",
                [options.variable],
            ).fetchall()
        )
        total = _keep_counts(connection, file, options, is_people) if stat == "sum" else None
        for layer in (layer for layer, has_own in layers.items() if not has_own):
            if stat == "sum":
                connection.execute(
                    "CALL conflict_store.sum_raster(%s, %s, %s)", [layer, options.variable, options.year]
                )
            else:
                _take_statistics(connection, file, options, stat, layer)
        connection.execute("ANALYZE conflict.indicator")
        counting = f"SELECT count(*) FROM conflict.indicator WHERE layer = %(layer)s AND {_OF_YEAR}".encode()
        n_values = {
            layer: None if has_own else scalar(connection, counting, {**asdict(options), "layer": layer})
            for layer, has_own in layers.items()
        }
        return RasterReport(options.variable, stat, total, n_values)


def _checked_stat(connection: Connection, options: RasterOptions, is_people: bool) -> str:
    earlier = scalar(
        connection,
        "SELECT stat FROM conflict.indicator_variable WHERE variable = %s AND stat IS NOT NULL LIMIT 1",
        [options.variable],
    ) or ("sum" if is_people else None)
    if not (stat := options.stat or earlier):
        raise UsageError(
            "Give --stat: sum for a count in each cell, or mean or max for a level, such as night lights."
        )
    if stat != (earlier or stat):
        raise UsageError(f"{options.variable} is a {earlier}. Give the {stat} another name with --variable.")
    return stat


def _keep_counts(connection: Connection, file: RasterFile, options: RasterOptions, is_people: bool) -> float:
    name = file.path.name
    with file.path.open("rb") as opened:
        digest = hashlib.file_digest(opened, "sha256")
    digest.update(repr((options.band or 1, options.empty_is_zero)).encode())
    scope = {**asdict(options), "file": name, "sha256": digest.hexdigest()}
    replaced = f"""FROM conflict_store.raster
                   WHERE {_OF_YEAR} AND sha256 <> %(sha256)s AND (file_name = %(file)s OR %(replace)s)"""
    if scalar(connection, f"SELECT count(*) {replaced}".encode(), scope):
        connection.execute("CALL conflict_store.keep_pinned_population(%(variable)s, NULL, %(year)s)", scope)
        connection.execute(f"DELETE {replaced}".encode(), scope)
    stored = f"""SELECT total FROM conflict_store.raster AS r,
                 conflict_store.walk_outline(r, conflict_store.as_polygons(conflict_store.raster_extent(r)))
                 WHERE {_OF_YEAR} AND sha256 = %(sha256)s"""
    if (total := scalar(connection, stored.encode(), scope)) is not None:
        return float(total)
    with file.in_degrees() as (grid, blocks):
        raster_id = add_raster(connection, options.variable, options.year, name, digest.hexdigest(), grid)
        total = store_lines(connection, raster_id, _checked(name, blocks, is_people, options.empty_is_zero))
    if total is None:
        raise UsageError(f"No cell of {name} has data.")
    refuse_overlap(connection, raster_id, name)
    return total


def _checked(
    name: str, blocks: Iterator[NDArray[np.float64]], is_people: bool, empty_is_zero: bool
) -> Iterator[NDArray[np.float64]]:
    for cells in blocks:
        if (is_odd := (np.abs(cells) > 1e15) | (is_people & (cells < 0))).any():
            raise UsageError(
                f"{name} has the value {cells[is_odd][0]:g}, which is no count. If it stands for no data, "
                "mark it so in the file, as with gdal_edit -a_nodata."
            )
        yield np.nan_to_num(cells) if empty_is_zero else cells


def _take_statistics(
    connection: Connection, file: RasterFile, options: RasterOptions, stat: str, layer: str
) -> None:
    units = connection.execute(_UNITS, [layer, options.year, *file.bounds()]).fetchall()
    codes = np.array([code for code, _ in units], object)
    shapes = shapely.from_wkb(np.array([wkb for _, wkb in units], object))
    values, shares = file.statistics(shapes, stat, options.empty_is_zero)
    has_data = np.isfinite(values) & (shares > 0)
    found = {"codes": codes, "values": values, "shares": shares}
    connection.execute(
        _STORE_STATISTICS.encode(),
        {
            **asdict(options),
            **{name: column[has_data].tolist() for name, column in found.items()},
            **{
                "layer": layer,
                "stat": stat,
                "file": file.path.name,
                "extent": shapely.box(*file.bounds()).wkt,
            },
        },
    )
