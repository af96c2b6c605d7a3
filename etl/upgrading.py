"""Working out anew what 0.1.0 inferred of the files that it loaded. What their users declared stays."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.errors import UsageError
from conflictgis.etl import borders, releases
from conflictgis.etl.area_attributes import country_in
from conflictgis.etl.checking import Checker
from conflictgis.etl.sources import new_source, publishers
from conflictgis.etl.stage import Stage
from conflictgis.reading import TextBatch
from conflictgis.reading.values import Spelling

_DESCRIPTIONS = """
    SELECT release_id, as_of, is_candidate, is_complete, ARRAY(
        SELECT (gw_code, valid_from, valid_to)::text FROM conflict_store.coverage AS c
        WHERE c.release_id = r.release_id ORDER BY 1)::text
    FROM conflict.release AS r
"""


def reconsider_releases(connection: Connection) -> None:
    crosswalk = Crosswalk(connection)
    before = set(connection.execute(_DESCRIPTIONS))
    _code_areas(connection, crosswalk)
    changed = {*_code_rows(connection, crosswalk), *_reread_icews_rejections(connection, crosswalk)}
    borders.apply_borders(connection)
    for release_id, *_ in before:
        # What a user declared may lie wholly outside what is inferred now, and then the old coverage stays.
        with suppress(UsageError):
            releases.describe_again(connection, release_id)
    changed |= {release_id for release_id, *_ in set(connection.execute(_DESCRIPTIONS)) - before}
    # The events of a reused ICEWS id no longer shadow one another.
    shadowed = (
        "SELECT DISTINCT release_id FROM conflict_store.location WHERE source = 'icews' AND NOT is_current"
    )
    changed |= {release_id for (release_id,) in connection.execute(shadowed)}

    of_their_sources = """release_id IN (SELECT release_id FROM conflict.release WHERE source IN (
                              SELECT source FROM conflict.release WHERE release_id = ANY (%s)))"""
    for derived in ("snapshot", "label", "mention"):
        connection.execute(f"DELETE FROM conflict_store.{derived} WHERE {of_their_sources}", [list(changed)])
    releases.resolve_sources(connection, list(changed))


def _code_areas(connection: Connection, crosswalk: Crosswalk) -> None:
    uncoded = connection.execute("SELECT area_id, layer, properties FROM conflict.area WHERE gw_code IS NULL")
    found = [
        (gw_code, area_id, layer)
        for area_id, layer, properties in uncoded
        if (gw_code := country_in({name.lower(): value for name, value in properties.items()}, crosswalk))
    ]
    connection.cursor().executemany(
        "UPDATE conflict.area SET gw_code = %s WHERE (area_id, layer) = (%s, %s)", found
    )
    for layer in {layer for *_, layer in found}:
        connection.execute("CALL conflict_store.assign_cells(%s)", [layer])


def _code_rows(connection: Connection, crosswalk: Crosswalk) -> list[int]:
    """Names that are known now, and those whose brackets were ignored, as in "Congo (Kinshasa)"."""
    in_doubt = "(gw_code IS NULL OR country LIKE '%%(%%' AND source <> ALL (%(publishers)s))"
    scope = {"publishers": list(publishers())}
    names = f"SELECT DISTINCT country, date_start FROM conflict_store.location WHERE {in_doubt} AND country ~ '^\\D'"
    pairs = connection.execute(names, scope).fetchall()
    connection.execute(
        f"""CREATE TEMP TABLE placed AS SELECT release_id, record_number, found.code AS gw_code
            FROM conflict_store.location JOIN unnest(%(names)s::text[], %(days)s::date[], %(codes)s::smallint[])
                AS found (country, date_start, code) USING (country, date_start)
            WHERE {in_doubt} AND found.code <> coalesce(gw_code, 0)""",
        scope
        | {
            "names": [name for name, _ in pairs],
            "days": [day for _, day in pairs],
            "codes": [crosswalk.find(*pair) for pair in pairs],
        },
    )
    return borders.store_placed(connection)


def _reread_icews_rejections(connection: Connection, crosswalk: Crosswalk) -> list[int]:
    """A reused id was taken for a repeated row. The other rejected rows get their new keys."""
    rejections = connection.execute(
        """SELECT release_id, file_name, read_options, array_agg(record_number ORDER BY record_number),
                  json_agg(row_as_read ORDER BY record_number)
           FROM conflict.release JOIN conflict.rejected_row USING (release_id)
           WHERE source = 'icews' AND event_id IS NOT NULL GROUP BY release_id"""
    ).fetchall()
    for release_id, file_name, options, numbers, rows in rejections:
        source = new_source("icews", cameo="all")
        source.crosswalk = crosswalk
        spelling = Spelling(file_name, options.get("date_order"), options.get("decimal_mark"))
        checker = Checker(source, file_name, release_id, spelling)
        stored = "SELECT location_id FROM conflict_store.location WHERE source = 'icews' AND release_id = %s"
        checker.keys_seen = {key for (key,) in connection.execute(stored, [release_id])}
        try:
            batch = checker.check(TextBatch(pa.Table.from_pylist(rows), np.array(numbers), 1.0))
        except UsageError:
            # These few rows may not show the order of day and month. They stay where they can be seen.
            continue
        connection.execute(
            "DELETE FROM conflict.rejected_row WHERE release_id = %s AND event_id IS NOT NULL", [release_id]
        )
        stage = Stage(connection, release_id, source.name)
        stage.send(stage.encode(batch))
        stage.store()
        connection.execute(
            """UPDATE conflict.release SET n_events = n_events + %(n)s, n_locations = n_locations + %(n)s,
                   n_rejected = n_rejected - %(n)s WHERE release_id = %(release_id)s""",
            {"n": len(rows) - len(batch.rejected), "release_id": release_id},
        )
    return [release_id for release_id, *_ in rejections]
