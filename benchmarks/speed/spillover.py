"""Spillover flags on the world file, against the query that a PostGIS user would write."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Comparison, require_agreement, timed
from conflictgis.db.connection import connect

# The count and the sum of keys together check the flags without timing their transfer.
PRODUCT = "SELECT count(*), sum(location_id) FROM conflict.find_spillover('ged') WHERE is_spillover"
BASELINE = """
    SELECT count(*), sum(id) FROM plain AS a WHERE EXISTS (
        SELECT FROM plain AS b
        WHERE b.day BETWEEN a.day - 90 AND a.day - 1 AND ST_DWithin(a.place, b.place, 250000, false))
"""
# One index on place and day together is the baseline's best case; separate ones are slower.
PLAIN_TABLE = """
    CREATE EXTENSION btree_gist;
    CREATE TABLE plain AS
    SELECT location_id AS id, date_start AS day, geom::geography AS place FROM conflict.event_location;
    CREATE INDEX ON plain USING gist (place, day)
"""


def compare(bench: Bench) -> Iterator[Comparison]:
    with connect(bench.world_database()) as db:
        db.execute(PLAIN_TABLE)
        db.execute("VACUUM ANALYZE plain")
        product_seconds, answer = timed(lambda: db.execute(PRODUCT).fetchone(), repeats=3)
        seconds, expected = timed(lambda: db.execute(BASELINE).fetchone(), repeats=3)
    require_agreement(answer == expected, "the flagged events")
    yield Comparison(
        "Spillover flags, 176,579 events", "`ST_DWithin`, btree_gist index", seconds, product_seconds
    )
