"""Panels and their features for Africa, against the SQL that a PostGIS user would write."""

import warnings
from collections.abc import Iterator

import pandas as pd

import conflictgis
from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed

SETUP = """
    CREATE TABLE africa AS SELECT gid, geom FROM conflict.priogrid WHERE gid = ANY ('{%s}');
    CREATE INDEX ON africa USING gist (geom);
    CREATE TABLE months AS
    SELECT generate_series(TIMESTAMP '1989-01-01', '2020-12-01', '1 month')::date AS month;
    CREATE TABLE plain AS
    SELECT geom, date_trunc('month', date_end::timestamp)::date AS month, deaths_share AS deaths
    FROM conflict.event_location;
    CREATE INDEX ON plain USING gist (geom)
"""
# These sums read every column and check the rows without timing their transfer.
CHECK = """SELECT count(*), sum(gid::bigint * events), sum((month - DATE '1989-01-01') * deaths) FROM ({}) AS panel"""
PANEL = """
    SELECT gid, month, events, deaths FROM (SELECT array_agg(gid) AS gids FROM africa) AS cells,
    conflict.priogrid_month('ged', '1989-01-01', '2020-12-31', zero_fill => true, gids => cells.gids)
"""
# The last two tests give a point on an edge to one cell.
INSIDE = "ST_Intersects(a.geom, e.geom) AND ST_X(e.geom) < ST_XMax(a.geom) AND ST_Y(e.geom) < ST_YMax(a.geom)"
PLAIN_PANEL = f"""
    SELECT a.gid, m.month, count(e.deaths) AS events, coalesce(sum(e.deaths), 0) AS deaths
    FROM africa AS a CROSS JOIN months AS m LEFT JOIN plain AS e ON e.month = m.month AND {INSIDE}
    GROUP BY 1, 2
"""
TUNED_PANEL = f"""
    SELECT gid, month, coalesce(events, 0) AS events, coalesce(deaths, 0) AS deaths
    FROM africa CROSS JOIN months LEFT JOIN (
        SELECT a.gid, e.month, count(*) AS events, sum(e.deaths) AS deaths
        FROM africa AS a JOIN plain AS e ON {INSIDE} GROUP BY 1, 2
    ) AS counted USING (gid, month)
"""
FEATURES = """
    SELECT sum(lagged), sum(moving_sum), sum(periods_since), sum(ring1_lagged), sum(ring2_lagged)
    FROM conflict.panel_features('ged', codes => ARRAY(SELECT gid::text FROM africa))
"""
PLAIN_FEATURES = """
    WITH counted AS (
        SELECT priogrid_gid AS gid, conflict.month_id(date_end) AS t, sum(deaths_share) AS deaths
        FROM conflict.event_location GROUP BY 1, 2
    ), ring AS (
        SELECT gid + north * 720 + east AS gid, t + 1 AS t,
               sum(deaths) FILTER (WHERE greatest(abs(north), abs(east)) = 1) AS ring1,
               sum(deaths) FILTER (WHERE greatest(abs(north), abs(east)) = 2) AS ring2
        FROM counted, generate_series(-2, 2) AS north, generate_series(-2, 2) AS east GROUP BY 1, 2
    )
    SELECT sum(lagged), sum(moving_sum) FILTER (WHERE t > 120), sum(periods_since), sum(ring1), sum(ring2) FROM (
        SELECT t, ring1, ring2, lag(deaths) OVER past AS lagged,
               sum(deaths) OVER (past ROWS BETWEEN 12 PRECEDING AND 1 PRECEDING) AS moving_sum,
               t - max(t) FILTER (WHERE deaths >= 1) OVER (past ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
                   AS periods_since
        FROM africa CROSS JOIN generate_series(109, 492) AS t
        LEFT JOIN counted USING (gid, t) LEFT JOIN ring USING (gid, t)
        WINDOW past AS (PARTITION BY gid ORDER BY t)
    ) AS features
"""


def compare(bench: Bench) -> Iterator[Comparison]:
    url = bench.new_database()
    command(url, "load", "ged", bench.data / WORLD_FILE, "--covers-countries", "all")
    gids = (bench.data / "forecast/africa_10677.csv").read_text().split()[1:]
    with conflictgis.connect(url) as api:
        db = api.connection
        db.execute((SETUP % ",".join(gids)).encode())
        db.execute("VACUUM ANALYZE africa, months, plain")

        def run(query: str, repeats: int) -> tuple[float, object]:
            return timed(lambda: db.execute(query.encode()).fetchone(), repeats)

        product_seconds, answer = run(CHECK.format(PANEL), 3)
        for baseline, query, repeats in [
            ("Cross join, point-in-polygon left join", PLAIN_PANEL, 1),
            ("The same, counting before the cross join", TUNED_PANEL, 3),
        ]:
            seconds, expected = run(CHECK.format(query), repeats)
            require_agreement(answer == expected, "the panel")
            yield Comparison("Africa by cell and month, 4.1 million rows", baseline, seconds, product_seconds)

        (product_seconds, answer), (seconds, expected) = run(FEATURES, 1), run(PLAIN_FEATURES, 1)
        require_agreement(answer == expected, "the features")
        yield Comparison("Its lags, sums and rings", "Window functions", seconds, product_seconds)

        product_seconds, frame = timed(lambda: api.query(PANEL))
        with warnings.catch_warnings(action="ignore"):
            seconds, plain_frame = timed(lambda: pd.read_sql(PANEL, db))  # type: ignore[call-overload]
        require_agreement(frame.deaths.equals(plain_frame.deaths), "the frame")
        yield Comparison("That panel as a DataFrame", "`pandas.read_sql`", seconds, product_seconds)
