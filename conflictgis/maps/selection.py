"""Turning what a user typed into the events and zone fits to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.periods import first_and_last_day

# The locations `l` of a Selection, whose fields are the parameters.
IS_SELECTED = """
    l.source = %(source)s AND l.date_start BETWEEN %(first_day)s AND %(last_day)s
    AND (%(dyad_id)s::bigint IS NULL OR l.dyad_id = %(dyad_id)s)
    AND (%(country)s::text IS NULL OR l.gw_code = %(gw_code)s OR l.country = %(country)s)
"""


@dataclass(frozen=True)
class Selection:
    title: str
    source: str
    dyad_id: int | None
    country: str | None
    gw_code: int | None
    first_day: date
    last_day: date
    fits: list[str]


def select(
    connection: Connection,
    source: str | None = None,
    dyad: str | None = None,
    country: str | None = None,
    start: str | None = None,
    end: str | None = None,
    fits: Sequence[str] = (),
    rivals: bool = False,
) -> Selection:
    first_day = first_and_last_day(start)[0] if start else date.min
    last_day = first_and_last_day(end)[1] if end else date.max
    if first_day > last_day:
        raise UsageError("--from is later than --to. Swap them.")
    if source:
        connection.execute("SELECT conflict_store.require_source(%s)", [source])
    dyad_id = dyad_name = gw_code = None
    if dyad is not None:
        dyad_id, dyad_name, source = _find_dyad(connection, dyad, source)
    source = source or _usual_source(connection)
    if country is not None:
        country, gw_code = _find_country(connection, country, source)
    title = ", in ".join(filter(None, (dyad_name, country))) or "All events"
    chosen = _find_fits(connection, source, fits, rivals, is_of_dyad=dyad is not None)
    return Selection(title, source, dyad_id, country, gw_code, first_day, last_day, chosen)


def _usual_source(connection: Connection) -> str:
    query = "SELECT source FROM conflict.release WHERE is_active ORDER BY source <> 'ged', source LIMIT 1"
    if not (source := scalar(connection, query)):
        raise UsageError("No events are loaded. Run `conflictgis load ged FILE` first.")
    return str(source)


def _find_dyad(connection: Connection, text: str, source: str | None) -> tuple[int, str, str]:
    """By id, by whole name, or by a part of only one name."""
    rows = connection.execute(
        """SELECT dyad_id, coalesce(name, 'Dyad ' || dyad_id), source FROM conflict.dyad
           WHERE source = coalesce(%(source)s, source)
             AND (dyad_id::text = %(text)s OR %(text)s !~ '^[0-9]*$' AND strpos(lower(name), lower(%(text)s)) > 0)
           ORDER BY name, dyad_id""",
        {"text": text, "source": source},
    ).fetchall()
    rows = [row for row in rows if row[1].casefold() == text.casefold()] or rows
    if not rows:
        raise UsageError(f"No dyad has the id or name {text!r}. The table conflict.dyad lists them.")
    if len(rows) > 1:
        listed = "; ".join(f"{dyad_id} {name}" for dyad_id, name, _ in rows[:8]) + "; ..." * (len(rows) > 8)
        raise UsageError(f"{len(rows)} dyads match {text!r}. Give the id of one: {listed}")
    return rows[0][0], rows[0][1], rows[0][2]


def _find_country(connection: Connection, text: str, source: str) -> tuple[str, int | None]:
    """By the source's own name for it, or by a usual name, ISO code or Gleditsch-Ward code."""
    coded = connection.execute(
        """SELECT country, gw_code FROM conflict.event_location WHERE source = %s AND country IS NOT NULL
           GROUP BY 1, 2 ORDER BY count(*) DESC, 1""",
        [source],
    ).fetchall()
    code = Crosswalk(connection).find(text)
    matches = [row for row in coded if row[0].casefold() == text.casefold()]
    matches += [row for row in coded if code is not None and row[1] == code]
    if not matches:
        raise UsageError(
            f"The source {source} has no events in a country called {text!r}. "
            "Give a name from conflict.event, or an ISO or Gleditsch-Ward code."
        )
    return matches[0][0], matches[0][1]


def _find_fits(
    connection: Connection, source: str, named: Sequence[str], rivals: bool, is_of_dyad: bool
) -> list[str]:
    query = """SELECT name FROM conflict.zone_fit WHERE source = %s AND (grouping = 'dyad' OR NOT %s)
               AND trailing_days IS NULL ORDER BY name <> 'default', name"""
    stored = [name for (name,) in connection.execute(query, [source, is_of_dyad or rivals])]
    for name in named:
        if name not in stored:
            raise UsageError(
                f"No static fit named {name!r} suits these events. Those that do: {', '.join(stored) or 'none'}."
            )
    if rivals and len(stored) < 2:
        raise UsageError(
            "No rival zoning is stored. Fit one first, as in `conflictgis zones fit --method hull`."
        )
    return stored if rivals else list(dict.fromkeys(named)) or [name for name in stored if name == "default"]
