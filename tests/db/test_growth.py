"""No function's work grows with the square of the data. Work is the rows that its plans handle, so no clock is read."""

import json
import random
from datetime import date, timedelta

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from shapely import box

from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db import embedded
from conflictgis.db.connection import connect
from tests.db.panels.maps import load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

# Four times the countries, each like the others: linear work grows 4 times, and quadratic work 16 times.
SIZES, MOST_GROWTH = (3, 12), 6
COUNTRIES = (432, 433, 434, 435, 436, 437, 438, 439, 450, 451, 452, 461)
MONTH = "'2020-06-01'"
CALLS = {
    "selected_events": "'ged'",
    "selected_locations": """'[{"source": "ged", "actor": "Side A"}, {"releases": [1]}]'""",
    "selected_actors": "'ged'",
    "selected_coverage": "'ged'",
    "selected_links": "'ged', 'districts'",
    "selected_releases": "'ged'",
    "actor_pairs": "'ged'",
    "event_as_of": "1",
    "compare_releases": "1, 2",
    "panel": "'ged', 'districts', zero_fill => true, places => 'spread'",
    "priogrid_month": "'ged', zero_fill => true",
    "panel_left_out": "'ged', 'districts'",
    "panel_features": "'ged', 'districts'",
    "panel_distance": "'ged', 'districts', 'quarter'",
    "panel_map": "'ged', 'districts'",
    "presence": "'ged', 'districts', '2020-01-01', '2020-12-31'",
    "country_year": "'ged'",
    "neighbours": "'districts'",
    "overlay_layers": "'districts', 'provinces'",
    "find_spillover": "'ged', 50",
    "spillover_rates": "'ged', 50",
    "spillover_grid": "'ged', '{10, 50}'",
    "find_prior_events": "'ged', 50",
    "link_events": "'ged', 'ged'",
    "exposure": "'ged', 'survey', id => 'id', geom => 'geom', on_date => 'day', nearest => true",
    "area_exposure": "'districts', '2020-01-01', '2020-12-31', 'hull'",
    "mean_priogrid_exposure": "2020, 2020, 'hull'",
    "panel_lags": "'ged', 'districts', 'quarter', km => '{30}'",
    "gi_star": "'ged', 'districts'",
    "near_pairs": "'ged'",
    "people_near": "'ged', 30, '2020-06-01', '2020-06-30', 'provinces'",
    "area_changes": f"'ged', 'districts', {MONTH}",
    "monthly_totals": f"'ged', {MONTH}",
    "year_to_date": f"'ged', {MONTH}",
    "month_actors": f"'ged', {MONTH}",
    "month_events": f"'ged', 'districts', {MONTH}",
}
ONCE_PER_ROW = {
    "events_near": "SELECT * FROM survey, conflict.events_near('ged', geom, day)",
    "count_events_near": "SELECT * FROM survey, conflict.count_events_near('ged', geom, day)",
    "is_covered": "SELECT conflict.is_covered('ged', geom, day, day) FROM survey",
}
QUERIES = {name: f"SELECT * FROM conflict.{name}({given})" for name, given in CALLS.items()} | ONCE_PER_ROW
# These only pass on what the functions above give, or a stored forecast.
TOO_SMALL_TO_MATTER = {"citation", "last_complete_month", "month_forecast"}


def fill(db, folder, n_countries):
    wests = {code: 4 * n for n, code in enumerate(COUNTRIES[:n_countries])}
    load_borders(db, folder, [(code, box(x, 0, x + 2, 2), None) for code, x in wests.items()])
    for layer, level, side in (("provinces", 1, 1), ("districts", 2, 0.25)):
        steps = [n * side for n in range(round(2 / side))]
        corners = [(west + x, y) for west in wests.values() for x in steps for y in steps]
        load_layer(db, layer, {f"{x} {y}": box(x, y, x + side, y + side) for x, y in corners}, level=level)
    rows = []
    for code, west in wests.items():
        rng = random.Random(0)
        for n in range(250):
            place = {"longitude": west + rng.uniform(0, 2), "latitude": rng.uniform(0, 2), "country_id": code}
            day = date(2019, 1, 1) + timedelta(rng.randrange(731))
            kind = {"dyad_new_id": code * 10 + n % 5, "where_prec": 4 if n % 10 == 0 else 1}
            rows.append(ged_row(code * 1000 + n, date_start=day, **place, **kind))
    load_ged(db, rows, version="21.1")
    load_ged(db, [row | {"best": 2} for row in rows[::3]], version="22.1")
    fit_zones(db, ZoneSettings(method="hull"), "hull", workers=1)
    db.execute("""
        INSERT INTO conflict.indicator_variable (layer, variable, file_name) VALUES ('districts', 'population', '');
        INSERT INTO conflict.indicator (layer, variable, code, value)
        SELECT layer, 'population', code, 1000 FROM conflict.area WHERE layer = 'districts';
        CREATE TABLE survey AS SELECT location_id AS id, geom, date_start AS day FROM conflict.event_location
        WHERE location_id % 25 = 1
    """)


@pytest.fixture(scope="module")
def sessions(new_database, postgis_url, tmp_path_factory):
    if not embedded.serves(postgis_url):
        pytest.skip("auto_explain needs the embedded server's superuser")
    with new_database() as small, new_database() as large:
        admins = []
        for url, size in zip((small, large), SIZES, strict=True):
            with connect(url) as db:
                fill(db, tmp_path_factory.mktemp("borders"), size)
                address = make_conninfo(embedded.admin_url(), dbname=db.info.dbname)
            admins.append(psycopg.connect(address, autocommit=True))
            admins[-1].execute("""
                LOAD 'auto_explain'; SET auto_explain.log_analyze = on; SET auto_explain.log_timing = off;
                SET auto_explain.log_nested_statements = on; SET auto_explain.log_format = json;
                SET auto_explain.log_level = notice; SET auto_explain.log_min_duration = 0
            """)
        yield admins
        for admin in admins:
            admin.close()


def rows_handled(node):
    per_loop = sum(value for key, value in node.items() if key.startswith(("Actual Rows", "Rows Removed")))
    return (1 + per_loop) * node["Actual Loops"] + sum(map(rows_handled, node.get("Plans", [])))


def work(session, query):
    plans = []

    def note(notice):
        plans.append(json.loads(notice.message_primary.partition("plan:")[2])["Plan"])

    session.add_notice_handler(note)
    try:
        assert session.execute(query.encode()).rowcount > 0
    finally:
        session.remove_notice_handler(note)
    return sum(map(rows_handled, plans))


def growth(sessions, query):
    small, large = (work(session, query) for session in sessions)
    return large / small


@pytest.mark.parametrize("function", QUERIES)
def test_work_grows_with_the_data_and_not_its_square(sessions, function):
    assert growth(sessions, QUERIES[function]) < MOST_GROWTH


def test_a_square_would_be_caught(sessions):
    pairs = "SELECT count(*) FROM survey AS a JOIN survey AS b ON a.day < b.day"
    assert growth(sessions, pairs) > 2 * MOST_GROWTH


def test_every_function_of_a_selection_is_measured(db):
    query = "SELECT proname FROM pg_proc WHERE pronamespace = 'conflict'::regnamespace AND proargnames[1] = 'source'"
    assert {name for (name,) in rows_of(db, query)} - QUERIES.keys() == TOO_SMALL_TO_MATTER
