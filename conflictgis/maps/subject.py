"""What a map is of: a checked selection, and its title."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.db.styles.palette import EVENT_KINDS
from conflictgis.errors import UsageError
from conflictgis.selection import Events, selection_text, with_default_source

_TOLL_NOUNS = {"best": "death", "low": "death", "high": "death", "civilians": "civilian death"}
_NAMES = """
    SELECT s.sources, s.release_ids, s.pinned IS NOT NULL, s.toll, s.first_day, s.last_day, s.gw_codes,
           s.dyad_ids IS NOT NULL, s.violence,
           ARRAY(SELECT DISTINCT ON (d.dyad_id) coalesce(d.name, 'Dyad ' || d.dyad_id) FROM conflict_store.dyad AS d
                 WHERE d.release_id = ANY (s.release_ids) AND d.dyad_id = ANY (s.dyad_ids)
                 ORDER BY d.dyad_id, array_position(s.release_ids, d.release_id) DESC)
           || ARRAY(SELECT DISTINCT d.conflict_name FROM conflict_store.dyad AS d
                    WHERE d.release_id = ANY (s.release_ids) AND d.conflict_id = ANY (s.conflict_ids)),
           ARRAY(SELECT DISTINCT ON (c.gw_code) c.name FROM conflict.country AS c WHERE c.gw_code = ANY (s.gw_codes))
           || s.uncoded_countries
    FROM conflict_store.selection(%s) AS s
"""


@dataclass(frozen=True)
class Subject:
    """`source` is the selection's text, and the rest is what SQL makes of it."""

    title: str
    source: str
    sources: list[str]
    release_ids: list[int]
    is_pinned: bool
    toll: str
    first_day: date | None
    last_day: date | None
    gw_codes: list[int]
    is_of_dyads: bool

    @property
    def toll_noun(self) -> str:
        return _TOLL_NOUNS[self.toll]

    @property
    def toll_note(self) -> str:
        return f" ({self.toll} estimate)" if self.toll in ("low", "high") else ""


def find_subject(connection: Connection, events: Events | None = None, title: str | None = None) -> Subject:
    source = _completed(connection, events)
    [(*facts, gw_codes, is_of_dyads, violence, names, countries)] = connection.execute(_NAMES, [source])
    if source.lstrip().startswith("{"):
        who = [*_actor_names(connection, source), *filter(None, names)]
        who = who or [f"{EVENT_KINDS[str(n)][0]} violence" for n in violence or () if str(n) in EVENT_KINDS]
        named = ", in ".join(filter(None, ("; ".join(who), ", ".join(countries)))) or "Selected events"
    else:
        named = "All events" if [source] == facts[0] else source
    sources, release_ids, is_pinned, toll, first_day, last_day = facts
    return Subject(
        title or named,
        source,
        sources,
        release_ids,
        is_pinned,
        toll,
        first_day,
        last_day,
        gw_codes or [],
        is_of_dyads,
    )


def _completed(connection: Connection, events: Events | None) -> str:
    """A map also takes a part of a dyad's name, and finds its own source."""
    text = "{}" if events is None else selection_text(events)
    keys = json.loads(selection_text({"source": text}))["source"]
    if not isinstance(keys, dict) or not keys.get("dyad"):
        return with_default_source(events, lambda: _usual_source(connection))
    found = [_find_dyad(connection, dyad, keys.get("source")) for dyad in _listed(keys["dyad"])]
    keys["dyad"] = [dyad for dyad, _ in found]
    return with_default_source(keys, lambda: found[0][1] or _usual_source(connection))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _usual_source(connection: Connection) -> str:
    query = "SELECT source FROM conflict.release WHERE is_active ORDER BY source <> 'ged', source LIMIT 1"
    if not (source := scalar(connection, query)):
        raise UsageError("No events are loaded. Run `conflictgis load ged FILE` first.")
    return str(source)


def _find_dyad(connection: Connection, given: Any, source: Any) -> tuple[Any, str | None]:
    """The dyad as the selection should name it, and its source. SQL judges whatever is not a part of a name."""
    text = str(given)
    rows = connection.execute(
        """SELECT dyad_id, coalesce(name, ''), source FROM conflict.dyad
           WHERE dyad_id::text = %(text)s OR %(text)s !~ '^[0-9]*$' AND strpos(lower(name), lower(%(text)s)) > 0
           ORDER BY source <> 'ged', name, dyad_id""",
        {"text": text},
    ).fetchall()
    rows = [row for row in rows if row[2] == source] or rows
    whole = [row for row in rows if text.casefold() in (str(row[0]), row[1].casefold())]
    if whole or not rows:
        return given, whole[0][2] if whole else None
    if len(rows) > 1:
        listed = "; ".join(f"{dyad_id} {name}" for dyad_id, name, _ in rows[:8]) + "; ..." * (len(rows) > 8)
        raise UsageError(f"{len(rows)} dyads match {text!r}. Give the id of one: {listed}")
    return rows[0][0], rows[0][2]


def _actor_names(connection: Connection, source: str) -> list[str]:
    if not (given := json.loads(source).get("actor")):
        return []
    rows = connection.execute(
        """SELECT DISTINCT name FROM conflict.selected_actors(%(source)s)
           WHERE lower(name) = ANY (%(given)s) OR actor_id::text = ANY (%(given)s) ORDER BY 1""",
        {"source": source, "given": [str(actor).strip().lower() for actor in _listed(given)]},
    )
    return [name for (name,) in rows]
