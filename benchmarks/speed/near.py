"""Prior events and events near survey points on the world file, against PostGIS joins and NumPy."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from benchmarks.speed.spillover import PLAIN_TABLE
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import scalar

# The whole self-join takes minutes, so it counts for one event in STEP and its time is scaled up.
STEP = 20
PRIOR = f"""
    SELECT sum(n_prior_events), sum(n_prior_events) FILTER (WHERE location_id % {STEP} = 0)
    FROM conflict.find_prior_events('ged')
"""
SELF_JOIN = f"""
    SELECT sum(n) FROM (
        SELECT a.id, count(b.id) AS n FROM plain AS a
        LEFT JOIN plain AS b ON b.day BETWEEN a.day - 90 AND a.day - 1 AND ST_DWithin(a.place, b.place, 250000, false)
        WHERE a.id % {STEP} = 0 GROUP BY a.id
    ) AS counted
"""
SURVEY = """
    CREATE TABLE survey AS
    SELECT location_id AS id, ST_Translate(geom, 0.11, 0.07) AS geom, date_start + 200 AS day
    FROM conflict.event_location WHERE region = 'Africa' AND location_id % 4 = 0;
    ANALYZE survey
"""
NEAR = "SELECT count(*), sum(location_id) FROM survey, conflict.events_near('ged', geom, day)"
PLAIN_NEAR = """
    SELECT count(*), sum(e.id) FROM survey AS s
    JOIN plain AS e ON e.day BETWEEN s.day - 365 AND s.day AND ST_DWithin(s.geom::geography, e.place, 50000, false)
"""
# Spread over the globe, so most lie thousands of kilometres from any event.
FAR_POINTS = """
    CREATE TABLE far AS
    SELECT id, ST_Point(id * 137.508 % 360 - 180, asind(id / 2800.0 - 0.9), 4326) AS geom,
           DATE '1995-01-01' + id * 7919 % 9000 AS date
    FROM generate_series(1, 5000) AS id
"""
NEAREST = "SELECT sum(nearest_km) FROM conflict.exposure('ged', 'far', nearest => true)"
PLAIN_NEAREST = """
    SELECT sum((SELECT ST_Distance(place, geom::geography, false) / 1000 FROM plain
                WHERE day BETWEEN date - 365 AND date - 1 ORDER BY place <-> geom::geography LIMIT 1)) FROM far
"""


def sweep_by_day(db: Connection) -> int:
    events = read_frame(
        db,
        """SELECT date_start - DATE '1980-01-01' AS day, radians(longitude) AS lon, radians(latitude) AS lat
           FROM conflict.event_location ORDER BY 1""",
    )
    days, lon, lat = (events[name].to_numpy() for name in events)
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    total = 0
    for day in np.unique(days):
        first, today, tomorrow = np.searchsorted(days, [day - 90, day, day + 1])
        total += int((points[today:tomorrow] @ points[first:today].T >= np.cos(250 / 6371.0088)).sum())
    return total


def compare(bench: Bench) -> Iterator[Comparison]:
    url = bench.new_database()
    # The baselines take every place as covered.
    command(url, "load", "ged", bench.data / WORLD_FILE, "--covers-countries", "all")
    with connect(url) as db:
        db.execute(PLAIN_TABLE)
        db.execute("VACUUM ANALYZE plain")
        work = "Prior-event counts, 176,579 events"
        product_seconds, [(total, sampled)] = timed(lambda: db.execute(PRIOR.encode()).fetchall(), repeats=2)
        seconds, [(expected,)] = timed(lambda: db.execute(SELF_JOIN.encode()).fetchall())
        require_agreement(sampled == expected, "the prior events")
        yield Comparison(
            work, f"`ST_DWithin` self-join, scaled from 1 in {STEP}", seconds * STEP, product_seconds
        )
        seconds, expected = timed(lambda: sweep_by_day(db), repeats=2)
        require_agreement(total == expected, "the prior events")
        yield Comparison(work, "NumPy sweep by day, outside the database", seconds, product_seconds)

        db.execute(SURVEY)
        product_seconds, answer = timed(lambda: db.execute(NEAR).fetchone(), repeats=3)
        seconds, expected = timed(lambda: db.execute(PLAIN_NEAR).fetchone(), repeats=3)
        require_agreement(answer == expected, "the events near the points")
        yield Comparison(
            "Events near survey points in Africa", "`ST_DWithin`, btree_gist index", seconds, product_seconds
        )

        db.execute(FAR_POINTS)
        product_seconds, total_km = timed(lambda: scalar(db, NEAREST), repeats=2)
        seconds, expected_km = timed(lambda: scalar(db, PLAIN_NEAREST), repeats=2)
        require_agreement(abs(total_km / expected_km - 1) < 1e-6, "the nearest events")
        yield Comparison(
            "Nearest event to 5,000 points all over the globe",
            "`<->`, btree_gist index",
            seconds,
            product_seconds,
        )
