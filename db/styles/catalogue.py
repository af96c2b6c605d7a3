"""The default style of each layer in schema `conflict`. To style a new layer, add it to STYLES."""

from conflictgis.db.styles.palette import BORDER, COOL_TO_WARM, EVENT_KINDS, HEAT, HOLLOW, INK, MUTED, ZONE
from conflictgis.db.styles.qml import Categories, Days, Fill, Line, Marker, Ranges, Single, Style

PERIOD = Days("valid_from", "valid_to")
# A key of EVENT_KINDS for a row of event_location. It is valid both in QGIS and in SQL.
EVENT_KIND = (
    "CASE WHEN is_centroid THEN 'centroid' WHEN geo_precision > 3 THEN 'vague' "
    "WHEN type_of_violence IN (1, 2, 3) THEN concat(type_of_violence, '') ELSE 'other' END"
)


def _event_classes(kinds: list[str], deaths: str | None = None) -> dict[str, tuple[str, Marker]]:
    classes = {}
    for key in kinds:
        label, colour = EVENT_KINDS[key]
        if key in HOLLOW:
            marker = Marker(colour, 0, colour, 0.2, HOLLOW[key], size_by=deaths)
        else:
            marker = Marker(colour, size_by=deaths)
        classes[key] = (label, marker)
    return classes


def _events(kind: str, deaths: str, title: str, time: Days, kinds: list[str]) -> Style:
    return Style(Categories(kind, _event_classes(kinds, deaths)), title, time, largest_first=deaths)


def event_locations(kinds: list[str]) -> Style:
    return _events(
        EVENT_KIND,
        "deaths_share",
        "concat(to_string(date_start), ' ', actor_1, ' - ' || actor_2)",
        Days("date_start", "valid_to"),
        kinds,
    )


ZONE_CLASSES = {
    "upper": ("Upper 95% zone", Fill(ZONE, 0.05, ZONE, 0.2, "dot")),
    "estimate": ("Zone", Fill(ZONE, 0.09, ZONE, 0.22)),
    "lower": ("Lower 95% zone", Fill(ZONE, 0.15, ZONE, 0.2, "dash")),
}
_ZONE = Single(ZONE_CLASSES["estimate"][1])
_EVENT_DATE = Days("event_date", "event_date", is_end_inclusive=True)
_GRID = Single(Fill(MUTED, 0, MUTED, 0.08))

STYLES = {
    "event_location": event_locations(list(EVENT_KINDS)),
    "ged": _events(
        EVENT_KIND.replace("is_centroid", "where_prec > 5").replace("geo_precision", "where_prec"),
        "best",
        "dyad_name",
        Days("date_start", "date_end", is_end_inclusive=True),
        list(EVENT_KINDS),
    ),
    "scad": _events(
        "if(is_centroid, 'centroid', 'other')",
        "deaths_share",
        "actor1",
        Days("startdate", "enddate", is_end_inclusive=True),
        ["other", "centroid"],
    ),
    "acled": _events(
        "if(geo_precision > 2, 'vague', 'other')", "fatalities", "actor1", _EVENT_DATE, ["other", "vague"]
    ),
    "icews": Style(
        Categories(
            "if(coalesce(city, district) IS NOT NULL, 'other', if(province IS NULL, 'centroid', 'vague'))",
            _event_classes(["other", "vague", "centroid"]),
        ),
        "event_text",
        _EVENT_DATE,
    ),
    "spillover": Style(
        Categories(
            "CASE WHEN is_window_complete IS NULL THEN 'stale' WHEN is_centroid THEN 'centroid' "
            "WHEN is_spillover_located THEN 'yes' WHEN is_spillover THEN 'by centroid' "
            "WHEN is_window_complete THEN 'no' ELSE 'unknown' END",
            {
                "yes": ("Within 250 km and 90 days of an earlier event", Marker("#d5451b", 0.5, size_mm=1.2)),
                "by centroid": ("The same, but only of a centroid", Marker("#eda800", 0.9, size_mm=1.8)),
                "no": ("No such event", Marker("#0072b2", 0.9, size_mm=1.8)),
                "unknown": ("None found, but the window predates the data", Marker(MUTED, 0.9, size_mm=1.8)),
                "centroid": (EVENT_KINDS["centroid"][0], Marker(INK, 0, INK, 0.2, "diamond", 1.8)),
                "stale": ("Not refreshed yet", Marker(MUTED, 0, MUTED, 0.2)),
            },
        ),
        "location_id",
        Days("date_start", "valid_to"),
        largest_first="is_spillover_located",
    ),
    "zone": Style(_ZONE, "dyad_name", largest_first="area_km2"),
    "zone_period": Style(_ZONE, "dyad_name", PERIOD, largest_first="area_km2"),
    "fitted_zone": Style(Categories("bound", ZONE_CLASSES), "group_name", PERIOD, largest_first="area_km2"),
    "point_feature": Style(Single(Marker(INK, 0.9, shape="square", size_mm=1.2)), "coalesce(name, code)"),
    "line_feature": Style(Single(Line("#8c6d46")), "coalesce(name, code)"),
    "priogrid": Style(_GRID, "gid", max_scale=15_000_000),
    "h3": Style(_GRID, "h3_cell", max_scale=15_000_000),
    "area": Style(Single(Fill(BORDER, 0, BORDER)), "coalesce(name, code)", PERIOD),
    "suspect_location": Style(Single(Marker("#cc00aa", 0.8, shape="triangle", size_mm=3)), "reason"),
    # Nearly every cell is forecast to be calm, and leaving those out keeps the map beneath in view.
    "forecast": Style(Ranges("deaths_mean", (0.5, 2, 10, 50), HEAT, floor=0.1), "gid", PERIOD),
    "forecast_area": Style(
        Ranges("deaths_mean", (1, 5, 25, 100), HEAT, opacity=1, outline=BORDER),
        "coalesce(name, code)",
        PERIOD,
        largest_first="step",
    ),
    "hotspot": Style(
        Categories(
            "kind",
            {
                "hot": ("Hot spot", Fill("#d5451b")),
                "cold": ("Cold spot", Fill("#0072b2")),
                "neither": ("Neither", Fill("#f2f0eb", 0.15)),
            },
        ),
        "coalesce(name, code)",
        PERIOD,
    ),
    "validation_area": Style(
        Categories(
            "if(is_default, reported_by, NULL)",
            {
                "reference only": ("Under-reported: only the reference has events", Fill("#d5451b")),
                "source only": ("Only the source has events", Fill("#eda800")),
                "both": ("Both have events", Fill("#92c5de")),
                "neither": ("Neither has", Fill("#f2f0eb", 0.5)),
            },
        ),
        "coalesce(name, code)",
    ),
}
ERROR_FIELD = Style(Ranges("field_mean", (-0.75, -0.25, 0.25, 0.75), COOL_TO_WARM), "coalesce(name, code)")
