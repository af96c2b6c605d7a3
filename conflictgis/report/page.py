"""The report as one HTML page that needs no network."""

from importlib.metadata import version

import jinja2

from conflictgis.db.connection import Connection
from conflictgis.maps.embedding import EmbeddedMap, embed_map
from conflictgis.maps.shading import Shading
from conflictgis.report import wording
from conflictgis.report.situation import Situation
from conflictgis.report.trend import draw_trend
from conflictgis.selection import selection_text

_PRECISIONS = {
    3: "its district",
    4: "its province",
    5: "a loose area",
    6: "its country",
    7: "the sea or the air",
}


def draw_page(connection: Connection, situation: Situation) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("conflictgis.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        f.__name__: f
        for f in (wording.whole, wording.mean, wording.roughly, wording.counted, wording.name_of)
    }
    measures, months = _measures(situation), situation.rows("Months")
    return environment.get_template("page.html").render(
        this=situation,
        total=situation.total,
        measures=measures,
        headlines=wording.headlines(situation),
        trend=draw_trend(months, measures) if any(month.is_covered for month in months[:-1]) else None,
        map=_map(connection, situation, measures),
        tones=wording.TONES,
        rule=wording.RULE,
        limits=wording.limits(situation),
        left_out_text=wording.left_out_text(situation),
        spanning_text=wording.spanning_text(situation),
        precisions=_PRECISIONS,
        version=version("conflictgis"),
    )


def _measures(situation: Situation) -> dict[str, str]:
    """The columns that the source can fill, with their labels."""
    measures = {"events": "Events"}
    if situation.has_deaths:
        measures["deaths"] = f"{wording.toll_noun(situation)}s".capitalize()
    if situation.total.civilian_deaths is not None and situation.subject.toll != "civilians":
        measures["civilian_deaths"] = "Civilian deaths"
    return measures


def _map(connection: Connection, situation: Situation, measures: dict[str, str]) -> EmbeddedMap | None:
    shading = None
    if situation.layer:
        areas = situation.rows("Areas")
        is_known = "deaths" in measures and all(area.deaths is not None for area in areas if area.events)
        column = "deaths" if is_known else "events"
        shading = Shading(situation.layer, measures[column], {a.area_id: getattr(a, column) for a in areas})
    elif not situation.own_events:
        return None
    # A marker has its event's whole toll, which for one that spans months would contradict the report.
    marked = [event.event_id for event in situation.own_events] if situation.spanning_events else None
    month = f"{situation.month:%Y-%m}"
    source = selection_text(situation.subject.source, from_=month, to=month, event_ids=marked)
    return embed_map(connection, source, shading, situation.title)
