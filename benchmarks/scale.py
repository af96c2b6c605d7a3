"""Time each feature on inputs of other sizes and shapes, and print its seconds, growth and memory."""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psycopg

sys.path.insert(0, str(Path(__file__).parent.parent))

import conflictgis
from benchmarks.harness import SCAD_FILES, WORLD_FILE, Bench, command, open_bench, timed
from benchmarks.inputs import INPUTS
from benchmarks.memory import sampling
from benchmarks.speed.map_requests import request

LIMIT_SECONDS = 60
IRAQ = (38.8, 29.0, 48.6, 37.4)
SURVEY = """
    CREATE TABLE survey AS
    SELECT location_id AS id, dyad_id, ST_Translate(geom, 0.11, 0.07) AS geom, date_start + 200 AS day
    FROM conflict.event_location WHERE source = 'ged' ORDER BY md5(location_id::text) LIMIT 1000
"""
QUERIES = {
    "`find_spillover`": "SELECT count(is_spillover) FROM conflict.find_spillover('ged')",
    "`spillover_grid`, 5 x 5": "SELECT count(*) FROM conflict.spillover_grid('ged')",
    "`find_prior_events`, counts": "SELECT sum(n_prior_events) FROM conflict.find_prior_events('ged')",
    "`find_prior_events`, nearest": "SELECT avg(nearest_km) FROM conflict.find_prior_events('ged')",
    "`priogrid_month`": "SELECT sum(deaths) FROM conflict.priogrid_month('ged')",
    "`panel`, provinces by month, zero-filled": """
        SELECT sum(deaths) FROM conflict.panel('ged', 'admin1', zero_fill => true)""",
    "`panel_features`, provinces by year": """
        SELECT sum(ring2_lagged) FROM conflict.panel_features('ged', 'admin1', 'year')""",
    "`panel_distance`, provinces by year": """
        SELECT avg(nearest_km) FROM conflict.panel_distance('ged', 'admin1', 'year')""",
    "`panel`, provinces by year, spread": """
        SELECT sum(deaths) FROM conflict.panel('ged', 'admin1', 'year', places => 'spread')""",
    "`panel` of one actor's cells": """
        SELECT sum(deaths) FROM conflict.panel('{"source": "ged", "actor": "Civilians"}')""",
    "`panel_lags`, provinces by year": "SELECT count(*) FROM conflict.panel_lags('ged', 'admin1', 'year')",
    "`gi_star`, provinces by year": "SELECT count(*) FROM conflict.gi_star('ged', 'admin1', 'year')",
    "`people_near` Somalia's events of a year": """
        SELECT count(*) FROM conflict.people_near(
            '{"source": "ged", "country": "Somalia"}', 10, '2018-01-01', '2018-12-31', 'admin1')""",
    "`count_events_near`, 1,000 points": """
        SELECT sum(events) FROM survey, conflict.count_events_near('ged', geom, day)""",
    "`exposure`, 1,000 points": "SELECT sum(events) FROM conflict.exposure('ged', 'survey', on_date => 'day')",
    "`exposure` with `nearest`": """
        SELECT avg(nearest_km)
        FROM conflict.exposure('ged', 'survey', on_date => 'day', km => '{1}', nearest => true)""",
    "`link_events`, with SCAD": "SELECT count(*) FROM conflict.link_events('ged', 'scad')",
    "`in_zone`, 1,000 points": """
        SELECT count(*) FROM survey JOIN conflict.zone USING (dyad_id)
        WHERE conflict.in_zone(dyad_id, survey.geom, day)""",
    "`area_exposure`, provinces, 10 years": """
        SELECT sum(share) FROM conflict.area_exposure('admin1', '2001-01-01', '2010-12-31')""",
    "`neighbours` of provinces": "SELECT count(*) FROM conflict.neighbours('admin1')",
}


class Cost(NamedTuple):
    """`seconds` is None for a query that passed the limit."""

    seconds: float | None
    megabytes: float


def steps(bench: Bench, events: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    url = bench.new_database()
    run = partial(command, url)
    borders = bench.data / "boundaries"
    yield "`load ged`", partial(run, "load", "ged", events, "--version=21.1", "--covers-countries=all")
    run("load", "scad", *(bench.data / name for name in SCAD_FILES))
    provinces = (borders / "ne_10m_admin_1.shp.zip", "--layer=admin1", "--code=adm1_code", "--level=1")
    yield "`load areas`, 4,511 provinces", partial(run, "load", "areas", *provinces)
    countries = (borders / "ne_10m_admin_0_countries_deu.zip", "--layer=admin0", "--level=0")
    yield "`load areas`, 250 countries", partial(run, "load", "areas", *countries)
    people = bench.data / "rasters/som_ppp_2020_1km_Aggregated_UNadj.tif"
    run("load", "raster", people, "--variable=population")
    yield "`refresh`", partial(run, "refresh")
    yield "`export` to GeoParquet", partial(run, "export", "event_location", events.with_suffix(".parquet"))
    country = "Somalia" if events.stem == "small" else "Iraq"
    yield "`map` of a country", partial(run, "map", events.with_suffix(".png"), f"--country={country}")
    month = "--month=2007-06"
    yield (
        "`report` of a country",
        partial(run, "report", events.with_suffix(".html"), f"--country={country}", month),
    )
    yield "`selection save --pin`", partial(run, "selection", "save", "pinned", "--min-deaths=1", "--pin")
    with conflictgis.connect(url) as api:
        db = api.connection
        db.execute(SURVEY)
        db.execute(f"SET statement_timeout = '{LIMIT_SECONDS}s'".encode())
        for name, query in QUERIES.items():
            yield name, partial(db.execute, query.encode())
        yield (
            "Python: a year as a GeoDataFrame",
            partial(api.query, "SELECT * FROM conflict.ged WHERE year = 2006"),
        )
        columns = ["location_id", "deaths_share", "is_centroid"]
        yield (
            "QGIS's request for Iraq's events",
            partial(request, db, "conflict.event_location", columns, IRAQ),
        )


def measure(bench: Bench, work: Callable[[], object]) -> Cost:
    with sampling(bench.scratch / "home") as megabytes:
        try:
            seconds = timed(work)[0]
        except psycopg.errors.QueryCanceled:
            seconds = None
    return Cost(seconds, max(megabytes))


def cells(costs: dict[str, Cost]) -> list[str]:
    times = [f"{cost.seconds:.2f}" if cost.seconds else f"over {LIMIT_SECONDS}" for cost in costs.values()]
    tenth, large = (costs[name].seconds if name in costs else None for name in ("tenth", "large"))
    growth = f"{large / tenth:.1f}" if tenth and large else ""
    return [*times, growth, f"{max(cost.megabytes for cost in costs.values()):,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=INPUTS, default=list(INPUTS))
    arguments = parser.parse_args()
    world = pd.read_csv(arguments.data_folder / WORLD_FILE, parse_dates=["date_start", "date_end"])
    table: dict[str, dict[str, Cost]] = {}
    for name in arguments.only:
        with open_bench(arguments.data_folder) as bench:
            events = bench.scratch / f"{name}.csv"
            INPUTS[name](world).to_csv(events, index=False)
            for feature, work in steps(bench, events):
                cost = table.setdefault(feature, {})[name] = measure(bench, work)
                print(f"{name}: {feature}: {cost}", file=sys.stderr)
    heads = [*map(str.title, arguments.only), "Large / Tenth", "Most MB"]
    print(f"| Seconds | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for feature, costs in table.items():
        print(f"| {feature} | {' | '.join(cells(costs))} |")


if __name__ == "__main__":
    main()
