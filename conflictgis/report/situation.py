"""What a report shows: one month of a selection, as the rows of public SQL calls."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from psycopg import sql
from psycopg.rows import namedtuple_row

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.maps.subject import Subject, find_subject
from conflictgis.periods import first_and_last_day
from conflictgis.report.job import ReportOptions
from conflictgis.selection import Events, selection_text

N_YEARS = 5

# Of the admin layers that hold about the most of the events, the finest. Without events, of those with the countries.
_FINEST_LAYER = """
    WITH held AS (
        SELECT layer, count(*) AS n FROM conflict.location_area JOIN conflict.selected_locations(%s) USING (location_id)
        GROUP BY layer
    ), candidate AS (
        SELECT layer, level, coalesce(n, 0) AS n FROM conflict.layer AS l LEFT JOIN held USING (layer)
        WHERE level > 0 AND (n > 0 OR layer IN (SELECT layer FROM conflict.area WHERE gw_code = ANY (%s::integer[])))
    )
    SELECT layer FROM candidate ORDER BY n >= 0.9 * max(n) OVER () DESC, level DESC, n DESC, layer LIMIT 1
"""
# Those that its file names, else those of more than a stray few of the events in it.
_COUNTRIES_OF_LAYER = """
    WITH code AS (
        SELECT coalesce(
            (SELECT array_agg(gw_code) FROM conflict.area WHERE layer = %(layer)s AND gw_code IS NOT NULL),
            (SELECT array_agg(gw_code) FROM (
                SELECT gw_code, count(*) / sum(count(*)) OVER () AS share
                FROM conflict.location_area JOIN conflict.event_location USING (location_id)
                WHERE layer = %(layer)s GROUP BY gw_code) AS coded WHERE share > 0.01)) AS gw_codes
    )
    SELECT array_agg(DISTINCT name) FROM conflict.country, code WHERE gw_code = ANY (gw_codes) AND valid_to IS NULL
"""


@dataclass(frozen=True)
class Answer:
    """The rows of one query, which is kept as users can paste it."""

    query: str
    function: str
    columns: list[str]
    rows: list[Any]


@dataclass
class Situation:
    subject: Subject
    month: date
    layer: str | None
    km: float
    answers: dict[str, Answer] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.subject.title}, {self.month:%B %Y}"

    @property
    def total(self) -> Any:
        return self.rows("Months")[-1]

    @property
    def has_deaths(self) -> bool:
        """False for a source that gives no tolls, whose quiet months would otherwise show 0."""
        busy = [month for month in self.rows("Months") if month.events]
        return not busy or any(month.deaths is not None for month in busy)

    def rows(self, name: str) -> list[Any]:
        return self.answers[name].rows if name in self.answers else []

    @property
    def spanning_events(self) -> list[Any]:
        return [event for event in self.rows("Events") if not event.is_within_month]

    @property
    def own_events(self) -> list[Any]:
        return [event for event in self.rows("Events") if event.is_within_month]

    def areas(self, **values: Any) -> list[Any]:
        """Those whose columns have these values, deadliest first."""
        chosen = [a for a in self.rows("Areas") if all(getattr(a, k) == v for k, v in values.items())]
        return sorted(chosen, key=lambda area: (-(area.deaths or 0), -(area.events or 0)))

    def ask(self, connection: Connection, name: str, function: str, *arguments: Any, where: str = "") -> None:
        query = f"SELECT * FROM {_call(connection, function, *arguments)}" + f" WHERE {where}" * bool(where)
        cursor = connection.cursor(row_factory=namedtuple_row).execute(query.encode())
        columns = [column.name for column in cursor.description or ()]
        self.answers[name] = Answer(query, f"conflict.{function}", columns, cursor.fetchall())


def _call(connection: Connection, function: str, *arguments: Any) -> str:
    literals = (sql.quote(str(a) if isinstance(a, date) else a, connection).strip() for a in arguments)
    return f"conflict.{function}({', '.join(literals)})"


def read_situation(connection: Connection, events: Events | None, options: ReportOptions) -> Situation:
    """Call it in one snapshot, so that a load cannot come between the figures."""
    subject, layer = _subject_and_layer(connection, events, options)
    source = subject.source
    month = scalar(
        connection, "SELECT conflict_store.report_month(%s, %s)", [source, _first_day(options.month)]
    )
    this = Situation(subject, month, layer, options.km)
    if layer:
        this.ask(connection, "Areas", "area_changes", source, layer, month)
        if not any(area.is_covered for area in this.rows("Areas")):
            raise UsageError(f"The layer {layer} has no area in the countries that are selected and covered.")
        this.ask(connection, "Left out", "panel_left_out", source, layer, "month", month, month)
    else:
        this.hints.append(
            "For figures by area, load admin units with `conflictgis load areas FILE --level 2`."
        )
    this.ask(connection, "Months", "monthly_totals", source, month, 12 * (N_YEARS - 1) + month.month)
    this.ask(connection, "Years", "year_to_date", source, month, N_YEARS)
    this.ask(connection, "Actors", "month_actors", source, month)
    this.ask(connection, "Events", "month_events", source, layer, month)
    _ask_for_people(connection, this)
    this.ask(connection, "Forecast", "month_forecast", source, layer, month)
    if not this.rows("Forecast"):
        del this.answers["Forecast"]
        unit = f" --unit {layer}" if layer else ""
        this.hints.append(
            f"For a forecast, run `conflictgis forecast{unit} --origin {month:%Y-%m}` on these events."
        )
    this.ask(connection, "Sources", "selected_releases", selection_text(source, to=f"{month:%Y-%m}"))
    return this


def _ask_for_people(connection: Connection, this: Situation) -> None:
    source, days = this.subject.source, first_and_last_day(f"{this.month:%Y-%m}")
    this.ask(connection, "People", "people_near", source, this.km, *days)
    if this.layer and scalar(connection, "SELECT (conflict_store.census(NULL)).variables"):
        areas = _call(connection, "area_changes", source, this.layer, this.month)
        where = f"area_id IN (SELECT area_id FROM {areas})"
        this.ask(connection, "People by area", "people_near", source, this.km, *days, this.layer, where=where)
    if this.rows("People")[0].people is None:
        this.hints.append(
            "For all the people near events, load a fine population with `conflictgis load raster`."
        )
    for name in ("People", "People by area"):
        # Zeros alone would only say that no event is placed well enough.
        if not any(row.people for row in this.rows(name)):
            this.answers.pop(name, None)


def _subject_and_layer(
    connection: Connection, events: Events | None, options: ReportOptions
) -> tuple[Subject, str | None]:
    """The layer follows from the countries, or the country from a layer that lies in just one."""
    subject = find_subject(connection, events, options.title)
    if options.layer is None:
        return subject, scalar(connection, _FINEST_LAYER, [subject.source, subject.gw_codes])
    connection.execute("SELECT conflict_store.require_layer(%s)", [options.layer])
    countries = (
        [] if subject.gw_codes else scalar(connection, _COUNTRIES_OF_LAYER, {"layer": options.layer}) or []
    )
    if len(countries) == 1:
        subject = find_subject(
            connection, selection_text(subject.source, country=countries[0]), options.title
        )
    return subject, options.layer


def _first_day(month: str | None) -> date | None:
    if month is not None and not re.fullmatch(r"\d{4}-\d\d?(-\d\d?)?", month.strip()):
        raise UsageError(f'"{month}" is not a month. Write it like 2026-01.')
    return None if month is None else first_and_last_day(month)[0]
