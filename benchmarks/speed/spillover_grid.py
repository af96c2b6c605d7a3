"""The 5 x 5 sensitivity grid against the flags of its widest cell, and of each cell in turn.

The grid should cost at most three times its widest cell, which is a ratio of 0.33 or more in that row.
"""

from collections.abc import Iterator

from benchmarks.harness import Bench, Comparison, require_agreement, timed
from conflictgis.analytics.spillover.queries import GRID_DAYS, GRID_KM
from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import scalar

GRID = "SELECT n_flagged FROM conflict.spillover_grid(%s) ORDER BY km, days"
CELL = "SELECT count(*) FROM conflict.find_spillover(%s, %s, %s) WHERE is_spillover"


def compare(bench: Bench) -> Iterator[Comparison]:
    for source, url in (("scad", bench.scad_database()), ("ged", bench.world_database())):
        with connect(url) as db:
            yield from _compare_on(db, source)


def _compare_on(db: Connection, source: str) -> Iterator[Comparison]:
    cells = [(source, km, days) for km in GRID_KM for days in GRID_DAYS]
    seconds, grid = timed(lambda: db.execute(GRID, [source]).fetchall(), repeats=3)
    widest_seconds, _ = timed(lambda: scalar(db, CELL, cells[-1]), repeats=3)
    each_seconds, expected = timed(lambda: [(scalar(db, CELL, cell),) for cell in cells])
    require_agreement(grid == expected, "the grid")
    work = f"Spillover grid, 5 x 5, {scalar(db, 'SELECT count(*) FROM conflict.event_location'):,} locations"
    yield Comparison(work, "`find_spillover` on the widest cell alone", widest_seconds, seconds)
    yield Comparison(work, "`find_spillover` on each cell", each_seconds, seconds)
