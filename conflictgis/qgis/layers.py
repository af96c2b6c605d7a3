"""Which layers a project gets, from the top of the legend down."""

from dataclasses import dataclass, replace

from psycopg import errors, sql

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.db.styles import choropleths
from conflictgis.db.styles.catalogue import ERROR_FIELD, STYLES, event_locations
from conflictgis.db.styles.palette import BORDER, LAND, PROVINCE
from conflictgis.db.styles.qml import Fill, Single, Style


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    table: str
    where: str = ""
    is_visible: bool = False
    group: str | None = None
    style: Style | None = None
    # With these, `table` is a function that gives areas by period.
    arguments: tuple[str, ...] = ()


# These join the project once a run has filled them.
RESULTS = [
    Layer("Forecast of deaths per month", "forecast", group="Models"),
    Layer("Hot spots", "hotspot", group="Models"),
    Layer("Under-reporting", "validation_area", "is_default", group="Models"),
    Layer(
        "Error field",
        "validation_area",
        "is_default AND field_mean IS NOT NULL",
        group="Models",
        style=ERROR_FIELD,
    ),
]


def project_layers(connection: Connection) -> list[Layer]:
    """Sources get a layer each, since two of them may report the same event."""
    query = "SELECT source FROM conflict.release GROUP BY source ORDER BY source <> 'ged', source"
    sources = [source for (source,) in connection.execute(query)] or ["ged"]
    return [
        *(_events(source, is_visible=source == sources[0]) for source in sources),
        *_selections(connection),
        *(Layer(f"Spillover ({s})", "spillover", _equals("source", s), group="Spillover") for s in sources),
        *_features(connection),
        *_zones(connection),
        *(layer for layer in (*_area_forecasts(connection), *RESULTS) if _has_rows(connection, layer)),
        *_choropleths(connection),
        Layer("PRIO-GRID", "priogrid", group="Grids"),
        Layer("H3 cells with events", "h3", group="Grids"),
        *_areas(connection),
    ]


def _has_rows(connection: Connection, layer: Layer) -> bool:
    query = f"SELECT EXISTS (SELECT FROM conflict.{layer.table} WHERE {layer.where or 'true'})"
    try:
        with connection.transaction():
            return bool(scalar(connection, query.encode()))
    except errors.InvalidParameterValue:
        # Stale results refuse to be read, in QGIS too.
        return False


def _equals(column: str, value: object) -> str:
    return f"{column} = {sql.quote(value).strip()}"


def _events(source: str, is_visible: bool) -> Layer:
    kinds = ["1", "2", "3"] if source == "ged" else ["other"]
    style = event_locations([*kinds, "vague", "centroid"])
    return Layer(f"Events ({source})", "event_location", _equals("source", source), is_visible, style=style)


def _selections(connection: Connection) -> list[Layer]:
    rows = connection.execute("SELECT name, is_pinned FROM conflict.selection ORDER BY name")
    return [
        Layer(
            name + " (pinned)" * is_pinned,
            f"selection_{name}",
            group="Selections",
            style=STYLES["event_location"],
        )
        for name, is_pinned in rows
    ]


def _features(connection: Connection) -> list[Layer]:
    names = connection.execute("SELECT layer FROM conflict.feature_layer ORDER BY layer").fetchall()
    layers = (
        Layer(
            name,
            table,
            _equals("layer", name),
            group="Points and lines",
            style=replace(STYLES[table], label="name"),
        )
        for table in ("point_feature", "line_feature")
        for (name,) in names
    )
    return [layer for layer in layers if _has_rows(connection, layer)]


def _zones(connection: Connection) -> list[Layer]:
    static = "valid_from IS NULL"
    others = scalar(connection, "SELECT array_agg(name ORDER BY name) FROM conflict.zone_fit") or []
    layers = [
        Layer("Zones with their bounds", "fitted_zone", f"fit = 'default' AND {static}", is_visible=True),
        Layer("Zones by period", "zone_period"),
        *(
            Layer(f"Zones ({fit})", "fitted_zone", f"{_equals('fit', fit)} AND {static}")
            for fit in others
            if fit != "default"
        ),
    ]
    return [replace(layer, group="Zones") for layer in layers]


def _area_forecasts(connection: Connection) -> list[Layer]:
    units = connection.execute(
        "SELECT DISTINCT unit FROM conflict.forecast_run WHERE unit <> 'priogrid' ORDER BY 1"
    )
    return [
        Layer(
            f"Forecast of deaths per month, {unit}", "forecast_area", _equals("layer", unit), group="Models"
        )
        for (unit,) in units
    ]


def _choropleths(connection: Connection) -> list[Layer]:
    """For each polygon layer, a panel of every source and selection that covers something, and its exposure."""
    sources = connection.execute("""
        SELECT name FROM (SELECT source, 1 FROM conflict.release WHERE is_active
                          UNION SELECT name, 2 FROM conflict.selection) AS chosen (name, rank)
        ORDER BY rank, name <> 'ged', name
    """).fetchall()
    fits = connection.execute(
        "SELECT name FROM conflict.zone_fit WHERE step <> 'none' ORDER BY name <> 'default', name"
    )
    kinds = [
        *(("Deaths per month", "panel_map", source, choropleths.DEATHS) for (source,) in sources),
        *(("Events per month", "panel_map", source, choropleths.EVENTS) for (source,) in sources),
        *(("Exposure", "exposure_map", fit, choropleths.EXPOSURE) for (fit,) in fits),
    ]
    return [
        Layer(
            f"{title}, {layer} ({name})",
            function,
            group=f"By area: {layer}",
            style=style,
            arguments=(name, layer) if function == "panel_map" else (layer, name),
        )
        for (layer,) in connection.execute(
            "SELECT layer FROM conflict.layer ORDER BY level DESC NULLS LAST, layer"
        )
        for title, function, name, style in kinds
    ]


def _areas(connection: Connection) -> list[Layer]:
    """One layer of countries is the land under everything. Finer layers are drawn over it."""
    rows = connection.execute("""
        SELECT layer, level, layer = (SELECT layer FROM conflict.layer WHERE level = 0 ORDER BY loaded_at LIMIT 1)
        FROM conflict.layer ORDER BY 3, level DESC, layer
    """)
    layers = []
    for name, level, is_land in rows:
        style = STYLES["area"]
        if is_land:
            style = replace(style, renderer=Single(Fill(LAND, 1, BORDER, 0.3)), label="upper(name)")
        elif level:
            style = replace(style, renderer=Single(Fill(PROVINCE, 0, PROVINCE, 0.2 / level)))
        layers.append(Layer(name, "area", _equals("layer", name), is_land or level == 1, "Borders", style))
    return layers
