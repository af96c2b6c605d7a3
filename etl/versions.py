"""New versions of a file: which releases one replaces, and what becomes of their rows."""

import hashlib
import os
from pathlib import Path

from conflictgis.db.query import Connection, scalar

# The other active releases of a source, with how many of their events a release has too. Each sheet is a file.
_OTHERS = """
    SELECT old.release_id, old.n_events, old.file_name = new.file_name AS has_same_name,
           old.origins @> ARRAY[%(origin)s] AS has_same_origin, old.sha256 = new.sha256 AS has_same_bytes,
           old.version = new.version OR (old.as_of, old.is_candidate) = (new.as_of, new.is_candidate) AS has_same_rank,
           old.version = new.version AS has_same_version,
           (SELECT count(*) FROM (
                SELECT event_id FROM conflict_store.location WHERE (source, release_id) = (new.source, old.release_id)
                INTERSECT
                SELECT event_id FROM conflict_store.location WHERE (source, release_id) = (new.source, new.release_id)
            ) AS shared) AS n_shared
    FROM conflict.release AS new JOIN conflict.release AS old USING (source)
    WHERE new.release_id = %(release_id)s AND old.release_id <> new.release_id AND old.is_active
      AND (old.read_options -> 'sheet') IS NOT DISTINCT FROM (new.read_options -> 'sheet')
"""
SAME_BYTES = "has_same_bytes"
SAME_LOG = "has_same_origin OR has_same_name AND 2 * n_shared > n_events"
SUPERSEDED_LOG = f"{SAME_LOG} OR 2 * n_shared > n_events OR has_same_name AND n_shared > 0"
REISSUED = "has_same_name AND has_same_version"
SUPERSEDED = "has_same_name OR has_same_rank AND n_shared > 0"


def origin_of(path: Path) -> str:
    """Tells a file that was overwritten from another of the same name, without showing readers its folder."""
    return hashlib.sha256(os.fsencode(path.absolute())).hexdigest()[:16]


def earlier(connection: Connection, release_id: int, test: str, origin: str = "") -> list[int]:
    """`test` is one of the conditions above."""
    query = f"SELECT release_id FROM ({_OTHERS}) AS other WHERE {test} ORDER BY 1"
    return [
        old for (old,) in connection.execute(query.encode(), {"release_id": release_id, "origin": origin})
    ]


def most_alike(connection: Connection, release_id: int) -> list[int]:
    """The one release that shares the most events with this one, if any does."""
    query = f"SELECT release_id FROM ({_OTHERS}) AS other WHERE n_shared > 0 ORDER BY n_shared DESC, 1 DESC LIMIT 1"
    return [old for (old,) in connection.execute(query.encode(), {"release_id": release_id, "origin": ""})]


def disable(connection: Connection, release_ids: list[int]) -> list[int]:
    connection.execute(
        "UPDATE conflict.release SET is_active = false WHERE release_id = ANY (%s)", [release_ids]
    )
    return release_ids


def replace_log(connection: Connection, release_id: int, old_ids: list[int]) -> list[int]:
    """Disable the earlier versions, and return those that were.

    One stays active if it has an event whose new row was rejected. Its other events are then withdrawn by name.
    """
    needed = scalar(
        connection,
        """SELECT ARRAY(SELECT DISTINCT l.release_id FROM conflict_store.current_location AS l
                        JOIN conflict.rejected_row AS rejected USING (event_id)
                        WHERE l.release_id = ANY (%(old)s) AND rejected.release_id = %(new)s AND NOT EXISTS (
                            SELECT FROM conflict_store.location AS own
                            WHERE (own.release_id, own.event_id) = (%(new)s, l.event_id)))""",
        {"old": old_ids, "new": release_id},
    )
    disabled = disable(connection, [old for old in old_ids if old not in needed])
    connection.execute(
        """INSERT INTO conflict_store.withdrawal (release_id, event_id)
           SELECT %(new)s, event_id FROM (
               SELECT event_id FROM conflict_store.location WHERE release_id = ANY (%(needed)s)
               EXCEPT
               SELECT event_id FROM conflict.rejected_row WHERE release_id = %(new)s
               EXCEPT
               SELECT event_id FROM conflict_store.location JOIN conflict.release USING (release_id, source)
               WHERE source = conflict_store.source_of(%(new)s) AND is_active AND release_id <> ALL (%(needed)s)
           ) AS lacking ON CONFLICT DO NOTHING""",
        {"needed": needed, "new": release_id},
    )
    return disabled


def note_origin(connection: Connection, release_id: int, origin: str) -> bool:
    """Returns whether the last file that was loaded from there had other content."""
    last = scalar(
        connection,
        """SELECT other.release_id FROM conflict.release AS own JOIN conflict.release AS other USING (source)
           WHERE own.release_id = %s AND other.origins @> ARRAY[%s]
             AND (other.read_options -> 'sheet') IS NOT DISTINCT FROM (own.read_options -> 'sheet')
           ORDER BY other.revised_at DESC NULLS LAST, other.release_id DESC""",
        [release_id, origin],
    )
    connection.execute(
        "UPDATE conflict.release SET origins = array_remove(origins, %s) || ARRAY[%s] WHERE release_id = %s",
        [origin, origin, release_id],
    )
    return last not in (None, release_id)


def rank_as_newest(connection: Connection, release_id: int) -> None:
    """In a log the newest load wins, unless its user has dated it."""
    connection.execute(
        """UPDATE conflict.release AS own SET is_active = true, revised_at = clock_timestamp(),
               as_of = CASE WHEN declared ? 'as_of' THEN as_of ELSE greatest(current_date, (
                   SELECT max(as_of) FROM conflict.release WHERE source = own.source AND release_id <> own.release_id))
               END
           WHERE release_id = %s""",
        [release_id],
    )


def rank_as_first_read(connection: Connection, release_id: int, reading_ids: list[int]) -> None:
    """The same bytes, read with other options, are no newer than they were."""
    connection.execute(
        """UPDATE conflict.release AS own SET revised_at = first.revised_at, origins = own.origins || first.origins,
               as_of = CASE WHEN own.declared ? 'as_of' THEN own.as_of ELSE first.as_of END
           FROM conflict.release AS first WHERE own.release_id = %s AND first.release_id = %s""",
        [release_id, reading_ids[-1]],
    )
