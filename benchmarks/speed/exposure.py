"""200,000 births at 20,000 African sites, for 3 distances and 3 windows, against PostGIS and DuckDB."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection, connect

BORDERS, WORLDWIDE = "boundaries/ne_10m_admin_0_countries_deu.zip", "all countries covered"
CELLS = [(km, first, last) for first, last in ((-270, -1), (0, 364), (365, 729)) for km in (10, 25, 50)]
OPTIONS = ["--date=born", "--km=10,25,50", "--window=-270:-1,0:364,365:729", "--overwrite"]
TOTALS = ", ".join(
    f"count(*) FILTER (WHERE km <= {km} AND lag BETWEEN {first} AND {last}) AS events_{n}, "
    f"coalesce(sum(deaths) FILTER (WHERE km <= {km} AND lag BETWEEN {first} AND {last}), 0) AS deaths_{n}"
    for n, (km, first, last) in enumerate(CELLS)
)
PLAIN_TABLE = """
    CREATE EXTENSION IF NOT EXISTS btree_gist;
    DROP TABLE IF EXISTS plain;
    CREATE TABLE plain AS
    SELECT date_end AS day, deaths_share AS deaths, geom::geography AS place FROM conflict.event_location;
    CREATE INDEX ON plain USING gist (place, day)
"""
BIRTHS = """
    CREATE TABLE births (id integer, longitude float8, latitude float8, born date,
                         geom geometry GENERATED ALWAYS AS (ST_Point(longitude, latitude, 4326)) STORED)
"""
# Weighing by id checks each row's numbers without timing their transfer.
PRODUCT = """
    SELECT sum(events), sum(deaths), sum(events * id::bigint) FILTER (WHERE events > 0)
    FROM conflict.exposure('ged', 'births', on_date => 'born', km => '{10, 25, 50}',
                           windows => '{-270:-1, 0:364, 365:729}')
"""
EVENTS, DEATHS = (" + ".join(f"{total}_{n}" for n in range(len(CELLS))) for total in ("events", "deaths"))
JOIN = f"""
    SELECT sum({EVENTS}), sum({DEATHS}), sum(({EVENTS}) * id) FROM births, LATERAL (
        SELECT {TOTALS} FROM (
            SELECT ST_Distance(geom::geography, place, false) / 1000 AS km, day - born AS lag, deaths FROM plain
            WHERE day BETWEEN born - 270 AND born + 729 AND ST_DWithin(geom::geography, place, 50000, false)
            OFFSET 0) AS near) AS totals
"""
# Distinct sites meet distinct places by a hash join on cells, and then those places' events.
DUCKDB = f"""
    SET enable_progress_bar = false;
    CREATE TABLE births AS FROM read_csv('{{births}}');
    COPY (
        WITH event AS MATERIALIZED (
            SELECT longitude AS lon, latitude AS lat, date_end::date AS day, best AS deaths FROM read_csv('{{events}}')
        ), place AS (
            SELECT lon, lat, floor(lon * 1.6)::int + east AS x, floor(lat * 2)::int + north AS y
            FROM (SELECT DISTINCT lon, lat FROM event), range(-1, 2) AS e (east), range(-1, 2) AS n (north)
        ), near AS MATERIALIZED (
            SELECT longitude, latitude, lon, lat, 2 * 6371.0088 * asin(sqrt(sin(radians(lat - latitude) / 2) ^ 2
                   + cos(radians(lat)) * cos(radians(latitude)) * sin(radians(lon - longitude) / 2) ^ 2)) AS km
            FROM (SELECT DISTINCT longitude, latitude FROM births)
            JOIN place ON x = floor(longitude * 1.6)::int AND y = floor(latitude * 2)::int WHERE km <= 50
        ), seen AS MATERIALIZED (
            SELECT longitude, latitude, km, day, deaths FROM near JOIN event USING (lon, lat)
        ), pair AS (
            SELECT id, day - born AS lag, deaths, km FROM births JOIN seen USING (longitude, latitude)
            WHERE day BETWEEN born - 270 AND born + 729
        )
        SELECT births.*, coalesce(COLUMNS('^(events|deaths)_'), 0)
        FROM births LEFT JOIN (SELECT id, {TOTALS} FROM pair GROUP BY id) USING (id) ORDER BY id
    ) TO '{{out}}'
"""


def births(world: pd.DataFrame, degrees: float) -> pd.DataFrame:
    """Ten at each site, over 23 years. The sites are scattered by so many degrees around Africa's event places."""
    rng = np.random.default_rng(0)
    places = world.loc[world["region"] == "Africa", ["longitude", "latitude"]].drop_duplicates()
    sites = places.sample(20_000, replace=True, random_state=0) + rng.normal(0, degrees, (20_000, 2))
    rows = sites.round(5).iloc[np.arange(20_000).repeat(10)].reset_index(drop=True).reset_index(names="id")
    born = pd.Timestamp("1995-01-01") + pd.to_timedelta(rng.integers(23 * 365, size=len(rows)), "D")
    return rows.assign(born=born.date)


def databases(bench: Bench) -> dict[str, str]:
    """The baselines take every place as covered. The other two loads have each site's country looked up."""
    worldwide, bordered = bench.new_database(), bench.world_database()
    command(worldwide, "load", "ged", bench.data / WORLD_FILE, "--covers-countries", "all")
    command(bordered, "load", "areas", bench.data / BORDERS, "--layer=admin0", "--level=0")
    urls = {WORLDWIDE: worldwide, "default load": bench.world_database(), "with borders": bordered}
    for url in urls.values():
        with connect(url) as db:
            db.execute(BIRTHS)
    return urls


def store(db: Connection, rows: pd.DataFrame) -> None:
    db.execute("TRUNCATE births")
    write_rows(db, "births", rows)
    db.execute("VACUUM ANALYZE births")


def cells(path: Path) -> NDArray[np.float64]:
    return pd.read_csv(path).iloc[:, 4:22].to_numpy(float)


def checksums(found: NDArray[np.float64]) -> tuple[float, ...]:
    """What PRODUCT and JOIN give for these events and deaths, which alternate."""
    events = np.nansum(found[:, ::2], axis=1)
    return events.sum(), np.nansum(found[:, 1::2]), events @ np.arange(len(events))


def beside_baselines(
    bench: Bench, urls: dict[str, str], rows: pd.DataFrame, work: str
) -> Iterator[Comparison]:
    given, ours, theirs = (bench.scratch / f"{name}.csv" for name in ("births", "ours", "theirs"))
    rows.to_csv(given, index=False)
    script = DUCKDB.format(births=given, events=bench.data / WORLD_FILE, out=theirs)
    duckdb = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", script]
    duckdb_seconds, _ = timed(partial(subprocess.check_output, duckdb), repeats=2)
    expected, join_seconds = cells(theirs), 0.0
    for load, url in urls.items():
        command_seconds, _ = timed(partial(command, url, "exposure", given, ours, *OPTIONS), repeats=2)
        found = cells(ours)
        is_known = ~np.isnan(found)
        least_known = 1 if load == WORLDWIDE else 0.9
        require_agreement(is_known.mean() >= least_known and (found == expected)[is_known].all(), "exposure")
        with connect(url) as db:
            store(db, rows)
            sql_seconds, answer = timed(partial(checksums_of, db, PRODUCT), repeats=2)
            require_agreement(answer == checksums(found), "exposure in SQL")
            if load == WORLDWIDE:
                db.execute(PLAIN_TABLE)
                db.execute("VACUUM ANALYZE plain")
                join_seconds, answer = timed(partial(checksums_of, db, JOIN))
                require_agreement(answer == checksums(found), "exposure by a join")
        yield Comparison(
            f"{work}, {load}, in SQL", "`ST_DWithin`, btree_gist index", join_seconds, sql_seconds
        )
        yield Comparison(
            f"{work}, {load}, whole command", "DuckDB, from file to file", duckdb_seconds, command_seconds
        )


def checksums_of(db: Connection, query: str) -> tuple[float, ...]:
    return tuple(map(float, db.execute(query.encode()).fetchall()[0]))


def compare(bench: Bench) -> Iterator[Comparison]:
    urls, world = databases(bench), pd.read_csv(bench.data / WORLD_FILE)
    work = "Exposure of 200,000 births some {} km from an event's place"
    yield from beside_baselines(bench, urls, births(world, 0.15), work.format(20))
    yield from beside_baselines(bench, {WORLDWIDE: urls[WORLDWIDE]}, births(world, 1.5), work.format(200))
