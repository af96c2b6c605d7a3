"""Loading a polygon layer from any file that GDAL reads."""

import hashlib
import json
import warnings
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
import pyproj
import shapely
from numpy.typing import NDArray
from psycopg.types.json import Jsonb

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl import polygons
from conflictgis.etl.keys import hashed_key


@dataclass(frozen=True)
class LayerOptions:
    code: str | None = None
    name: str | None = None
    level: int | None = None
    file_layer: str | None = None
    crs: str | None = None
    encoding: str | None = None


@dataclass
class LayerReport:
    layer: str
    n_areas: int = 0
    is_unchanged: bool = False
    repairs: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    links: dict[str, int] = field(default_factory=dict)

    def lines(self) -> list[str]:
        if self.is_unchanged:
            return [f"Layer {self.layer} already holds these polygons; nothing changed."]
        lines = [f"Layer {self.layer}: {self.n_areas:,} areas, {len(self.repairs):,} repaired."]
        lines += [f"  repaired {code}: {fault}" for code, fault in list(self.repairs.items())[:10]]
        if self.skipped:
            lines.append(f"  skipped {len(self.skipped):,} without a polygon: {', '.join(self.skipped[:10])}")
        if self.links:
            lines.append(
                "  locations linked: " + ", ".join(f"{n:,} {method}" for method, n in self.links.items())
            )
        return lines


def load_areas(connection: Connection, path: Path, layer: str, options: LayerOptions) -> LayerReport:
    """Load or replace a layer, and link every current location to it."""
    with job(connection, "load areas", {"file": path.name, "layer": layer, **asdict(options)}):
        attributes, wkb, crs = _read(path, options)
        properties = [{k: None if v != v else v for k, v in row.items()} for row in attributes.to_pylist()]
        properties_json = [json.dumps(row, default=str) for row in properties]
        digest = hashlib.sha256("".join([crs or "", *properties_json]).encode() + b"".join(filter(None, wkb)))
        fingerprint = [layer, digest.hexdigest(), Jsonb(asdict(options))]
        if scalar(
            connection,
            "SELECT 1 FROM conflict.layer WHERE (layer, sha256, options) = (%s, %s, %s)",
            fingerprint,
        ):
            return LayerReport(layer, is_unchanged=True)

        codes = _text_column(path, attributes, options.code) or [str(n + 1) for n in range(len(wkb))]
        geometries, faults = _clean(path, shapely.from_wkb(wkb, on_invalid="fix"), options.crs or crs)
        is_kept = shapely.area(geometries) > 0
        areas = pa.table(
            {
                "area_id": [hashed_key("area", layer, code) for code in codes],
                "code": pa.array(codes, pa.string()),
                "name": pa.array(
                    _text_column(path, attributes, options.name) or [None] * len(wkb), pa.string()
                ),
                "repair": pa.array(faults, pa.string()),
                "properties": properties_json,
            }
        ).filter(pa.array(is_kept))
        if not len(areas):
            raise UsageError(f"{path.name} holds no polygons.")
        _require_unique(path, areas["code"].to_pylist(), options.code)

        connection.execute(
            """INSERT INTO conflict.layer (layer, sha256, options, level, file_name) VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT (layer) DO UPDATE SET sha256 = excluded.sha256, options = excluded.options,
                   level = excluded.level, file_name = excluded.file_name, loaded_at = now()""",
            [*fingerprint, options.level, path.name],
        )
        _store(
            connection,
            layer,
            areas.append_column("geom", [polygons.as_hex_multipolygons(geometries[is_kept])]),
        )
        links = (
            "SELECT method, count(*) FROM conflict.location_area WHERE layer = %s GROUP BY 1 ORDER BY 2 DESC"
        )
        return LayerReport(
            layer,
            len(areas),
            repairs={
                row["code"]: row["repair"] for row in areas.select(["code", "repair"]).drop_null().to_pylist()
            },
            skipped=[str(codes[index]) for index in np.flatnonzero(~is_kept)],
            links=dict(connection.execute(links, [layer]).fetchall()),
        )


def _read(path: Path, options: LayerOptions) -> tuple[pa.Table, list[bytes | None], str | None]:
    try:
        names = [name for name, geometry_type in pyogrio.list_layers(path) if geometry_type]
        if options.file_layer is None and len(names) != 1:
            raise UsageError(
                f"{path.name} holds the layers {', '.join(names)}. Pick one with --file-layer."
                if names
                else f"{path.name} holds no polygons."
            )
        with warnings.catch_warnings(action="ignore"):
            meta, table = pyogrio.read_arrow(path, options.file_layer or names[0], encoding=options.encoding)
        table.validate(full=True)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise UsageError(f"{path.name} cannot be read as a map layer: {str(error).split(';')[0]}") from None
    except (pa.ArrowInvalid, UnicodeDecodeError):
        raise UsageError(
            f"{path.name} has text that is not UTF-8. Name its encoding with --encoding."
        ) from None
    geometry = meta["geometry_name"] or "wkb_geometry"
    return table.drop_columns([geometry]), table[geometry].to_pylist(), meta["crs"]


def _text_column(path: Path, attributes: pa.Table, name: str | None) -> list[Any]:
    if name is None:
        return []
    names = attributes.column_names
    match = name if name in names else next((n for n in names if n.lower() == name.lower()), None)
    if match is None:
        raise UsageError(f'{path.name} has no column "{name}". Its columns are: {", ".join(names)}.')
    values = attributes[match].to_pylist()
    return [
        None if v in (None, "") else str(int(v) if isinstance(v, float) and v.is_integer() else v)
        for v in values
    ]


def _require_unique(path: Path, codes: list[str | None], column: str | None) -> None:
    for code, count in Counter(codes).items():
        if code is None or count > 1:
            fault = "is empty" if code is None else f'is "{code}"'
            raise UsageError(
                f"In {path.name}, {column} {fault} for {count} features. "
                "Give --code a column that tells them apart, or leave it out to number them."
            )


def _clean(
    path: Path, geometries: NDArray[np.object_], crs: str | None
) -> tuple[NDArray[np.object_], list[Any]]:
    """Valid polygons in EPSG:4326, and what was wrong with each. A feature without an area comes out empty."""
    geometries = shapely.force_2d(geometries)
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(geometries), (3, 6))):
        geometries[index] = shapely.MultiPolygon(polygons.polygon_parts(geometries[index]))
    if crs:
        geometries = _reproject(geometries, crs)
    west, south, east, north = shapely.bounds(geometries).T
    if np.any((west < -360) | (east > 360) | (south < -90.001) | (north > 90.001)):
        raise UsageError(
            f"The coordinates in {path.name} are not on the globe. Name their system with --crs."
        )
    faults: list[str | None] = [None] * len(geometries)
    for index in np.flatnonzero(~shapely.is_valid(geometries)):
        faults[index] = shapely.is_valid_reason(geometries[index])
        geometries[index] = polygons.repair(geometries[index])
    for index in np.flatnonzero((west < -180) | (east > 180) | (south < -90) | (north > 90)):
        geometries[index] = polygons.split_at_antimeridian(geometries[index])
    return geometries, faults


def _reproject(geometries: NDArray[np.object_], crs: str) -> NDArray[np.object_]:
    try:
        system = pyproj.CRS(crs)
        if system.equals("EPSG:4326", ignore_axis_order=True):
            return geometries
        transformer = pyproj.Transformer.from_crs(system, 4326, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise UsageError(
            "The layer's coordinate system is unknown. Name it with --crs, like EPSG:32738."
        ) from None
    if system.is_projected:
        # A long straight edge is a curve in degrees.
        geometries = shapely.segmentize(geometries, 10_000 / system.axis_info[0].unit_conversion_factor)
    moved: NDArray[np.object_] = shapely.transform(geometries, transformer.transform, interleaved=False)
    west, _, east, _ = shapely.bounds(moved).T
    for index in np.flatnonzero((east - west > 180) & np.isfinite(east - west) & system.is_projected):
        moved[index] = polygons.unwrap_polygons(moved[index])
    return moved


def _store(connection: Connection, layer: str, areas: pa.Table) -> None:
    connection.execute(
        """CREATE TEMP TABLE staged_area ON COMMIT DROP AS
           SELECT area_id, code, name, gw_code, valid_from, valid_to, repair, properties, geom
           FROM conflict.area WITH NO DATA"""
    )
    write_rows(connection, "pg_temp.staged_area", areas)
    connection.execute("DELETE FROM conflict.area WHERE layer = %s", [layer])
    connection.execute(
        """INSERT INTO conflict.area
               (area_id, code, name, gw_code, valid_from, valid_to, repair, properties, geom, layer, area_km2)
           SELECT *, %s, conflict.area_km2(geom) FROM pg_temp.staged_area""",
        [layer],
    )
    connection.execute("CALL conflict_store.index_layer(%s)", [layer])
