"""Changes to the current events that are more likely mistakes than meant. Raising rolls them back."""

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

LARGE_SHARE = 0.1
HANDFUL_OF_EVENTS = 5
HANDFUL_OF_DEATHS = 25
# Candidate data is expected to lose events, above all those with a placeholder for an actor.
LARGE_SHARE_OF_CANDIDATES = 0.25
MANY_CANDIDATES = 100
_GONE = """
    SELECT f.* FROM pg_temp.flipped AS f
    WHERE f.was_current AND f.is_first AND NOT EXISTS (
        SELECT FROM pg_temp.flipped AS came WHERE came.event_id = f.event_id AND NOT came.was_current)
"""
_REMEDY = "Nothing was changed. Give --replace to withdraw them, or --add to keep them."


def refuse_ties(connection: Connection, release_id: int) -> None:
    """Two releases of the same rank must agree, since nothing says which of them is right."""
    tie = connection.execute(
        """SELECT new.file_name, old.release_id, old.file_name, new.version = old.version, new.version, new.as_of,
                  count(*), min(c.source_event_id)
           FROM conflict.release AS new
           JOIN conflict.release AS old USING (source, as_of, is_candidate, is_complete, is_active)
           CROSS JOIN conflict.compare_releases(old.release_id, new.release_id) AS c
           WHERE new.release_id = %s AND old.release_id <> new.release_id AND is_active
             AND old.revised_at IS NOT DISTINCT FROM new.revised_at
             AND (c.change = 'changed' OR is_complete AND c.is_in_shared_coverage)
           GROUP BY new.release_id, old.release_id ORDER BY 2 LIMIT 1""",
        [release_id],
    ).fetchone()
    if tie:
        name, old_id, old_name, is_same_version, version, as_of, n_events, example = tie
        label = f"version ({version})" if is_same_version else f"date ({as_of})"
        raise UsageError(
            f"{name} has the same {label} as release {old_id} ({old_name}), but differs on {n_events:,} of the "
            f"events, such as {example}. If it is a corrected copy, load it with --supersede, or first run "
            f"`conflictgis release disable {old_id}`. Otherwise give its --version or --as-of."
        )


def refuse_large_retirement(connection: Connection, release_id: int) -> None:
    """A file that only looks whole may be a cut-off download or a filtered copy."""
    losses = connection.execute(
        f"""WITH gone AS MATERIALIZED (
               {_GONE} AND f.release_id IN (SELECT release_id FROM conflict.release WHERE NOT is_candidate)
           ), loss AS (
               SELECT gw_code, count(*) AS events, coalesce(sum(event_deaths), 0) AS deaths FROM gone GROUP BY 1
           ), earlier AS (
               SELECT l.gw_code, min(l.country) AS country, count(*) AS events, sum(l.event_deaths) AS deaths
               FROM conflict.release AS r
               JOIN conflict_store.release_extent AS extent USING (release_id)
               JOIN conflict_store.location AS l ON l.source = r.source
               LEFT JOIN pg_temp.flipped AS f ON (f.release_id, f.record_number) = (l.release_id, l.record_number)
               WHERE r.release_id = %(release_id)s AND r.is_complete AND EXISTS (SELECT FROM gone) AND l.is_first
                 AND coalesce(f.was_current, l.is_current)
                 AND l.release_id IN (SELECT release_id FROM conflict.release WHERE NOT is_candidate)
                 AND conflict_store.covers(extent, l.gw_code, l.event_date_end)
               GROUP BY 1
           )
           SELECT coalesce(earlier.country, earlier.gw_code::text, 'no country'), loss.events, earlier.events,
                  loss.deaths, coalesce(earlier.deaths, 0),
                  loss.events > greatest(%(events)s, %(share)s * earlier.events)
                  OR loss.deaths > greatest(%(deaths)s, %(share)s * earlier.deaths) AS is_large
           FROM loss JOIN earlier ON coalesce(earlier.gw_code, 0) = coalesce(loss.gw_code, 0)
           ORDER BY loss.events DESC, 1""",
        {
            "release_id": release_id,
            "share": LARGE_SHARE,
            "events": HANDFUL_OF_EVENTS,
            "deaths": HANDFUL_OF_DEATHS,
        },
    ).fetchall()
    if large := [loss for loss in losses if loss[-1]]:
        shown = [
            f"{c}: {n:,} of {of:,} events and {d:,} of {of_d:,} deaths" for c, n, of, d, of_d, _ in large[:3]
        ]
        more = f"; and {len(large) - 3} more countries" if len(large) > 3 else ""
        raise UsageError(
            f"{_file_name(connection, release_id)} looks like the whole data set, but lacks many older events "
            f"({'; '.join(shown)}{more}). It may be cut off or filtered. {_REMEDY}"
        )
    unknown = (
        "SELECT min(record_number) FROM conflict.rejected_row WHERE release_id = %s AND event_id IS NULL"
    )
    n_lost = sum(loss[1] for loss in losses) + _refuse_loss_of_candidates(connection, release_id)
    if n_lost and (record := scalar(connection, unknown, [release_id])):
        raise UsageError(
            f"{_file_name(connection, release_id)} lacks {n_lost:,} older events, which "
            f"may be among its rows without a readable id, such as record {record}. {_REMEDY}"
        )


def _refuse_loss_of_candidates(connection: Connection, release_id: int) -> int:
    """A final release may code its year anew, so only its size can tell. Returns the number of events withdrawn."""
    [(is_candidate, n_withdrawn, n_lost, n_earlier, n_own)] = connection.execute(
        f"""WITH gone AS MATERIALIZED ({_GONE}), earlier AS MATERIALIZED (
                SELECT l.event_date_end, l.event_id IN (SELECT event_id FROM gone) AS is_gone,
                       coalesce(d.is_placeholder, false) AS is_placeholder
                FROM pg_temp.flipped AS f
                JOIN conflict.release AS r USING (release_id)
                JOIN conflict_store.location AS l USING (source, release_id, record_number)
                LEFT JOIN conflict_store.dyad AS d USING (release_id, dyad_id)
                WHERE f.was_current AND f.is_first AND r.is_candidate
            )
            SELECT (SELECT is_candidate FROM conflict.release WHERE release_id = %(id)s),
                   count(*) FILTER (WHERE is_gone), count(*) FILTER (WHERE is_gone AND NOT is_placeholder),
                   count(*) FILTER (WHERE NOT is_placeholder),
                   (SELECT count(*) FROM conflict_store.location AS own WHERE own.release_id = %(id)s AND own.is_first
                      AND own.event_date_end >= (SELECT min(event_date_end) FROM earlier))
            FROM earlier HAVING (SELECT is_complete FROM conflict.release WHERE release_id = %(id)s)""".encode(),
        {"id": release_id},
    ).fetchall() or [(False, 0, 0, 0, 0)]
    if (
        n_lost > max(HANDFUL_OF_EVENTS, LARGE_SHARE_OF_CANDIDATES * n_earlier)
        if is_candidate
        else n_earlier - n_own > max(MANY_CANDIDATES, n_earlier / 2)
    ):
        raise UsageError(
            f"{_file_name(connection, release_id)} lacks {n_lost:,} of the {n_earlier:,} candidate events that it "
            f"should replace. It may be cut off or filtered. {_REMEDY}"
        )
    return int(n_withdrawn)


def refuse_part_of_a_product(connection: Connection, release_id: int) -> None:
    """The publisher's own file is whole if the last of its kind was. One that is not has been cut off."""
    if scalar(
        connection,
        r"""SELECT true FROM conflict.release AS new JOIN conflict.release AS old USING (source, is_candidate)
            WHERE new.release_id = %s AND NOT new.is_complete AND old.is_complete
              AND (NOT is_candidate OR new.version ~ '(\.\d+){3}')""",
        [release_id],
    ):
        raise UsageError(
            f"{_file_name(connection, release_id)} lacks many countries or months, so it may be cut off. "
            "Nothing was changed. If it is right, load it with `conflictgis load`."
        )


def refuse_shrunken_version(
    connection: Connection, release_id: int, old_ids: list[int], has_ids: bool
) -> None:
    """A log that was saved while filtered, or overwritten with another month's, would lose its events."""
    [(n_before, deaths_before, n_lost, deaths_lost, n_new, deaths_new, n_unreadable)] = connection.execute(
        f"""SELECT * FROM
               (SELECT count(*), coalesce(sum(event_deaths), 0) FROM conflict_store.location
                WHERE release_id = ANY (%(old)s) AND is_first GROUP BY release_id ORDER BY 1 DESC LIMIT 1) AS earlier,
               (SELECT count(*), coalesce(sum(event_deaths), 0) FROM ({_GONE}) AS gone) AS lost,
               (SELECT count(*), coalesce(sum(event_deaths), 0) FROM pg_temp.flipped
                WHERE NOT was_current AND is_first
                  AND event_id NOT IN (SELECT event_id FROM pg_temp.flipped WHERE was_current)) AS added,
               (SELECT count(*) FILTER (WHERE release_id = %(new)s) - count(*) FILTER (WHERE release_id = ANY (%(old)s))
                FROM conflict.rejected_row WHERE event_id IS NULL) AS unreadable""".encode(),
        {"old": old_ids, "new": release_id},
    )
    is_another_file = n_lost > max(1, n_before / 2) or (has_ids and 0 < n_lost == n_before)
    if not has_ids:
        # A corrected row looks like one event gone and another come.
        n_lost, deaths_lost = (
            (n_lost, deaths_lost) if is_another_file else (n_lost - n_new, deaths_lost - deaths_new)
        )
    remedy = (
        "Nothing was changed. Give --replace to withdraw them, or --add without --supersede to keep them."
    )
    lacks = (
        f"{_file_name(connection, release_id)} lacks {n_lost:,} of the {n_before:,} events and {deaths_lost:,} of the "
        f"{deaths_before:,} deaths of its earlier version."
    )
    if (
        is_another_file
        or n_lost > max(HANDFUL_OF_EVENTS, LARGE_SHARE * n_before)
        or deaths_lost > max(HANDFUL_OF_DEATHS, LARGE_SHARE * deaths_before)
    ):
        raise UsageError(f"{lacks} It may be cut off, filtered or another file. {remedy}")
    if n_lost > 0 and n_unreadable > 0:
        raise UsageError(f"{lacks} They may be among its rows without a readable id. {remedy}")


def refuse_unmatched_overlap(connection: Connection, release_id: int) -> None:
    """Without ids, a corrected row cannot be told from a new event, and both would count."""
    if n_events := scalar(
        connection, "SELECT count(*) FROM conflict_store.lacking(%s::integer)", [release_id]
    ):
        raise UsageError(
            f"{_file_name(connection, release_id)} has no --id column, and lacks {n_events:,} loaded events of its "
            "countries and years. Give --add if it holds further events, or --supersede if it is a corrected copy."
        )


def refuse_reused_ids(connection: Connection, release_id: int, replaced_ids: list[int]) -> None:
    """Files that each number their rows from 1 would overwrite one another's events, or pass for new versions."""
    reuse = connection.execute(
        """SELECT release_id, file_name, n_moved FROM conflict.release JOIN (
               SELECT old.release_id, count(*) AS n_shared, count(*) FILTER (
                   WHERE old.date_start <> new.date_start
                     AND (old.longitude, old.latitude) <> (new.longitude, new.latitude)) AS n_moved
               FROM conflict_store.location AS new JOIN conflict_store.location AS old USING (source, event_id)
               WHERE new.release_id = %s AND old.release_id <> new.release_id GROUP BY 1
           ) AS shared USING (release_id)
           WHERE (is_active OR release_id = ANY (%s::integer[])) AND n_moved > greatest(1, n_shared / 2) ORDER BY 1""",
        [release_id, replaced_ids],
    ).fetchone()
    if reuse:
        raise UsageError(
            f"{reuse[2]:,} ids of {_file_name(connection, release_id)} stand for another day and place in release "
            f'{reuse[0]} ({reuse[1]}). If each file numbers its own rows, give --id "". If they are the same '
            "events, give --add, or --supersede for a new version of that file."
        )


def _file_name(connection: Connection, release_id: int) -> str:
    return str(
        scalar(connection, "SELECT file_name FROM conflict.release WHERE release_id = %s", [release_id])
    )
