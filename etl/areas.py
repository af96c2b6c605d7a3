"""Loading a polygon layer."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pyarrow as pa
import shapely
from psycopg.types.json import Jsonb

from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.area_attributes import Attributes, LayerOptions, properties_of
from conflictgis.etl.area_store import store_areas
from conflictgis.etl.borders import apply_borders
from conflictgis.etl.layer_file import clean_polygons, read_features
from conflictgis.etl.polygons import as_multipolygons

__all__ = ["LayerOptions", "LayerReport", "load_areas"]

RESERVED_NAMES = ("", "country", "h3", "priogrid")
_PINS_THAT_REST_ON = """
    SELECT string_agg(name, ', ' ORDER BY name) FROM conflict_store.pin, conflict_store.layer_version AS v
    WHERE v.layer = %s AND state #>> ARRAY['pinned', 'layers', v.layer, 'version'] = v.version
"""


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


def load_areas(
    connection: Connection, path: Path, layer: str, options: LayerOptions, break_pins: bool = False
) -> LayerReport:
    """Load or replace a layer, and link every current location to it."""
    if layer in RESERVED_NAMES:
        raise UsageError(f'"{layer}" names a built-in unit. Give --layer another name, such as admin0.')
    with job(connection, "load areas", {"file": path.name, "layer": layer, **asdict(options)}):
        table, wkb, crs = read_features(path, options.file_layer, options.encoding)
        properties = properties_of(table, len(wkb))
        digest = hashlib.sha256("".join([crs or "", *properties]).encode() + b"".join(filter(None, wkb)))
        fingerprint = [layer, digest.hexdigest(), Jsonb(asdict(options))]
        if scalar(
            connection,
            """SELECT 1 FROM conflict.layer
               WHERE (layer, sha256, jsonb_strip_nulls(options)) = (%s, %s, jsonb_strip_nulls(%s))""",
            fingerprint,
        ):
            return LayerReport(layer, is_unchanged=True)
        if not break_pins and (pins := scalar(connection, _PINS_THAT_REST_ON, [layer])):
            raise UsageError(
                f"Other polygons in {layer} would change the figures of pinned selections: {pins}. "
                "Load the file under another --layer, drop those selections, or give --break-pins."
            )

        attributes = Attributes(path, table, len(wkb), options)
        columns = attributes.describe(layer, Crosswalk(connection))
        geometries, faults = clean_polygons(path, shapely.from_wkb(wkb, on_invalid="fix"), options.crs or crs)
        is_kept = shapely.area(geometries) > 0
        if not is_kept.any():
            raise UsageError(f"{path.name} holds no polygons.")
        areas = pa.table(
            {**columns, "repair": pa.array(faults, pa.string()), "properties": properties}
        ).filter(is_kept)
        attributes.require_distinct(areas)

        connection.execute(
            """INSERT INTO conflict.layer (layer, sha256, options, level, file_name) VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT (layer) DO UPDATE SET sha256 = excluded.sha256, options = excluded.options,
                   level = excluded.level, file_name = excluded.file_name, loaded_at = now()""",
            [*fingerprint, attributes.options.level, path.name],
        )
        store_areas(connection, layer, areas.append_column("geom", [as_multipolygons(geometries[is_kept])]))
        if attributes.options.level is not None:
            apply_borders(connection)
        links = (
            "SELECT method, count(*) FROM conflict.location_area WHERE layer = %s GROUP BY 1 ORDER BY 2 DESC"
        )
        return LayerReport(
            layer,
            len(areas),
            repairs={
                row["code"]: row["repair"] for row in areas.select(["code", "repair"]).drop_null().to_pylist()
            },
            skipped=list(map(str, columns["code"].filter(~is_kept).to_pylist())),
            links=dict(connection.execute(links, [layer]).fetchall()),
        )
