"""A panel of a tenth of the world file's events, beside the whole panel and beside a list of their ids."""

import json
from collections.abc import Iterator

from benchmarks.harness import Bench, Comparison, require_agreement, timed
from conflictgis.db.connection import connect
from conflictgis.db.query import scalar

# 12% of the events.
TENTH = json.dumps({"source": "ged", "actor": "IS"})
PANEL = "SELECT sum(deaths) FROM conflict.priogrid_month(%s)"
BY_IDS = """
    SELECT sum(deaths) FROM conflict.priogrid_month('ged', event_ids => ARRAY(
        SELECT event_id FROM conflict.event WHERE 'IS' = ANY (string_to_array(actor_1 || ', ' || actor_2, ', '))))
"""


def compare(bench: Bench) -> Iterator[Comparison]:
    with connect(bench.world_database()) as db:
        db.execute("CALL conflict.save_selection('pinned', %s, true)", [TENTH])
        whole_seconds, _ = timed(lambda: scalar(db, PANEL, ["ged"]), repeats=5)
        ids_seconds, by_ids = timed(lambda: scalar(db, BY_IDS), repeats=5)
        seconds, deaths = timed(lambda: scalar(db, PANEL, [TENTH]), repeats=5)
        pinned_seconds, pinned = timed(lambda: scalar(db, PANEL, ["pinned"]), repeats=5)
    require_agreement(deaths == pinned == by_ids, "the actor's deaths")
    work = "One actor's cells by month, 12% of the events"
    yield Comparison(work, "All events", whole_seconds, seconds)
    yield Comparison(work, "A list of its `event_ids`", ids_seconds, seconds)
    yield Comparison("The same, pinned", "All events", whole_seconds, pinned_seconds)
