"""Styles of areas by period: panels, exposure and forecasts."""

from collections.abc import Sequence
from math import inf

from conflictgis.db.styles.palette import BORDER, LAND, PROVINCE, SHADES
from conflictgis.db.styles.qml import Fill, Steps, Style, Timestamps

_NO_DATA = -1


def _choropleth(column: str, limits: Sequence[float], noun: str) -> Style:
    labels = ["0", *(f"up to {limit:g}" for limit in limits), f"over {limits[-1]:g}"]
    classes = {
        limit: (label + noun, Fill(colour, 1, PROVINCE, 0.1))
        for limit, label, colour in zip([0, *limits, inf], labels, (LAND, *SHADES), strict=True)
    }
    hatched = "No data", Fill(BORDER, 0.7, PROVINCE, 0.1, pattern="b_diagonal")
    # Without the slider, all periods would lie on top of each other.
    value = f"if(@map_start_time IS NOT NULL OR is_latest, coalesce({column}, {_NO_DATA}), NULL)"
    steps = Steps(value, {_NO_DATA: hatched, **classes})
    return Style(steps, "coalesce(name, code)", Timestamps("valid_from", "valid_to"))


DEATHS = _choropleth("deaths", (3, 10, 30, 100), " deaths")
EVENTS = _choropleth("events", (1, 3, 10, 30), " events")
EXPOSURE = _choropleth("100 * share", (10, 30, 60, 90), "% in a zone")
