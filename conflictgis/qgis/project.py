"""Writing the .qgs file. It names a service and holds no address, password or data."""

from datetime import date
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, indent, tostring

from psycopg import sql

from conflictgis.db.connection import Connection
from conflictgis.db.styles.catalogue import STYLES
from conflictgis.db.styles.palette import SEA
from conflictgis.db.styles.qml import QGIS_VERSION, node
from conflictgis.errors import UsageError
from conflictgis.qgis.layers import Layer, project_layers

# QGIS drops comments when it saves, so this tells an untouched project from someone's work.
_HEADER = b"<!-- Written by conflictgis. -->\n"
_AREAS_BY_PERIOD = "area_period_id", "MULTIPOLYGON"
_WGS_84 = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]'
)


def check_target(path: Path, force: bool) -> None:
    if path.suffix.lower() != ".qgs":
        raise UsageError(f"A project's name ends in .qgs. Try {path.stem or 'conflictgis'}.qgs.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it first.")
    if path.exists() and not force and not path.read_bytes().startswith(_HEADER):
        raise UsageError(f"{path} may hold your own work. Choose another name, or replace it with --force.")


def write_project(connection: Connection, path: Path, service: str) -> list[Layer]:
    layers = project_layers(connection)
    sources = {
        table: (key, shape)
        for table, key, shape in connection.execute("""
            SELECT f_table_name, attname, type FROM geometry_columns JOIN pg_attribute
              ON attrelid = format('%I.%I', f_table_schema, f_table_name)::regclass AND attnum = 1
            WHERE f_table_schema = 'conflict'
        """)
    }
    ids = {layer: f"conflictgis_{layer.table}_{number}" for number, layer in enumerate(layers)}
    map_layers = (
        _map_layer(layer, ids[layer], service, *sources.get(layer.table, _AREAS_BY_PERIOD))
        for layer in layers
    )
    box, first_year, last_year = _reach(connection)
    corners = (
        node(name, text=value) for name, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    canvas = node("units", text="degrees"), node("extent", *corners), node("destinationsrs", _crs())
    project = node(
        "qgis",
        node("title", text="Conflict events"),
        node("projectCrs", _crs()),
        _legend(ids),
        node("mapcanvas", *canvas, name="theMapCanvas"),
        node("projectlayers", *map_layers),
        _properties(),
        _time_settings(first_year, last_year),
        version=QGIS_VERSION,
        projectname="Conflict events",
    )
    indent(project)
    path.write_bytes(_HEADER + tostring(project, "unicode").encode())
    return layers


def _reach(connection: Connection) -> tuple[list[float], int, int]:
    [(west, south, east, north, first, last)] = connection.execute("""
        SELECT min(longitude), min(latitude), max(longitude), max(latitude), min(date_start),
               greatest(max(date_end), (SELECT DATE '1979-12-01' + max(month_id) * interval '1 month'
                                        FROM conflict_store.forecast_month))
        FROM conflict.event_location
    """)
    if first is None:
        return [-180, -60, 180, 80], 1989, date.today().year
    return [west - 1, south - 1, east + 1, north + 1], first.year, last.year


def _crs() -> Element:
    return node("spatialrefsys", node("wkt", text=_WGS_84), node("authid", text="EPSG:4326"))


def _map_layer(layer: Layer, layer_id: str, service: str, key: str, shape: str) -> Element:
    table = f'"conflict"."{layer.table}"'
    if layer.arguments:
        arguments = ", ".join(sql.quote(argument).strip() for argument in layer.arguments)
        table = f'"(SELECT * FROM conflict.{layer.table}({arguments}))"'
    # With the key, type and SRID stated, QGIS need not scan a view to find them.
    source = (
        f"service='{service}' key='{key}' srid=4326 type={shape} checkPrimaryKeyUnicity='0' "
        f"table={table} (geom) sql={layer.where}"
    )
    style = layer.style or STYLES[layer.table]
    return node(
        "maplayer",
        node("id", text=layer_id),
        node("datasource", text=source),
        node("layername", text=layer.name),
        node("srs", _crs()),
        node("provider", text="postgres"),
        *style.elements(),
        type="vector",
        geometry={"POINT": "Point", "MULTILINESTRING": "Line"}.get(shape, "Polygon"),
        readOnly=1,
        **style.attributes(),
    )


def _legend(ids: dict[Layer, str]) -> Element:
    root = node("layer-tree-group")
    for group, members in groupby(ids, key=lambda layer: layer.group):
        parent = root
        if group:
            parent = node("layer-tree-group", name=group, checked="Qt::Checked", expanded=1)
            root.append(parent)
        for layer in members:
            entry = {"id": ids[layer], "name": layer.name, "expanded": int(layer.is_visible)}
            checked = "Qt::Checked" if layer.is_visible else "Qt::Unchecked"
            parent.append(node("layer-tree-layer", checked=checked, providerKey="postgres", **entry))
    return root


def _properties() -> Element:
    background = zip(("Red", "Green", "Blue"), bytes.fromhex(SEA[1:]), strict=True)
    return node(
        "properties",
        node("SpatialRefSys", node("ProjectionsEnabled", text=1, type="int")),
        node("Measure", node("Ellipsoid", text="EPSG:7030", type="QString")),
        node("Gui", *(node(f"CanvasColor{name}Part", text=value, type="int") for name, value in background)),
    )


def _time_settings(first_year: int, last_year: int) -> Element:
    start, end = f"{first_year:04}-01-01T00:00:00Z", f"{last_year + 1:04}-01-01T00:00:00Z"
    span = node("TemporalRange", node("start", text=start), node("end", text=end))
    return node("ProjectTimeSettings", span, timeStep=1, timeStepUnit="mon", frameRate=1)
