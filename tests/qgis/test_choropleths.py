"""Areas by period: their rows against the panel, and their colours on real QGIS's slider."""

import pytest

from conflictgis.db import embedded
from conflictgis.db.connection import connect
from conflictgis.db.styles.palette import HEAT, LAND, SHADES
from conflictgis.qgis.job import write_qgis
from tests.qgis.sample import load_sample
from tests.samples import ged_row, load_ged, load_layer, rows_of

DISTRICTS = {
    "Busy": "POLYGON((44.9 4.9, 45.7 4.9, 45.7 5.5, 44.9 5.5, 44.9 4.9))",
    "Quiet": "POLYGON((41 1, 42 1, 42 2, 41 2, 41 1))",
}
INSIDE = {"Busy": [45.2, 5.1, 45.3, 5.2], "Quiet": [41.4, 1.4, 41.5, 1.5]}
# For Busy and Quiet, in January and February 2021.
FORECAST = """
    WITH fit AS (
        INSERT INTO conflict_store.forecast_fit
            (run_id, model, source, violence, is_backtest, trained_to, unit, unit_ids)
        SELECT (SELECT min(run_id) FROM conflict.run), 'trees', 'ged', 'all', false, '2020-12-01', layer,
               array_agg(area_id ORDER BY name)
        FROM conflict.area WHERE layer = 'districts' GROUP BY layer RETURNING run_id
    )
    INSERT INTO conflict_store.forecast_month (run_id, month_id, step, log_deaths, origin_deaths, deaths_mean)
    SELECT run_id, 492 + step, step, '{0,0}', '{0,0}', ARRAY[deaths, 0.2]
    FROM fit, (VALUES (1, 3), (2, 300)) AS month (step, deaths)
"""


@pytest.fixture(scope="module")
def database_url(new_database):
    with new_database() as url:
        with connect(url) as db:
            load_ged(db, [ged_row(50, date_start="2020-02-10", best=500)], file_name="massacre.csv")
            load_ged(db, [ged_row(51, longitude=41.1, latitude=1.1, dyad_new_id=9)], file_name="shot.csv")
            load_layer(db, "districts", DISTRICTS, level=2)
            load_sample(db)
            db.execute(FORECAST)
        yield url


def test_the_rows_unfold_to_the_panel_and_leave_no_time_out(db):
    months = "from_date => '2017-01-01', to_date => '2022-12-31', zero_fill => true"
    expected = rows_of(
        db, f"SELECT name, period_start, events, deaths FROM conflict.panel('ged', 'districts', {months})"
    )
    unfolded = """
        SELECT name, month::date, events, deaths
        FROM conflict.panel_map('ged', 'districts'),
             generate_series(timestamp '2017-01-01', '2022-12-01', '1 month') AS month
        WHERE tsrange(valid_from, valid_to) @> month
    """
    assert sorted(rows_of(db, unfolded)) == sorted(expected)
    assert {deaths for *_, deaths in expected} == {None, 0, 1, 500}

    columns = "SELECT area_id, valid_from::date, share FROM conflict."
    assert sorted(rows_of(db, f"{columns}exposure_map('districts') WHERE share IS NOT NULL")) == sorted(
        rows_of(
            db, f"{columns}area_exposure('districts', '2000-01-01', '2030-01-01') WHERE share IS NOT NULL"
        )
    )
    for rows in ("panel_map('ged', 'districts')", "exposure_map('districts')"):
        assert rows_of(db, f"SELECT count(*) = count(DISTINCT area_period_id) FROM conflict.{rows}") == [
            (True,)
        ]


def test_each_step_of_the_slider_shows_just_its_month(db, database_url, qgis, tmp_path):
    if not embedded.serves(database_url):
        pytest.skip("only the embedded server's reader has a known password")
    write_qgis(db, database_url, tmp_path / "map.qgs", None, None, False)
    qgis("open_project", tmp_path / "map.qgs")
    january, february, march = qgis("slider_frames", 12, 13, 14)
    assert [january, february] == [["2020-01-01", "2020-02-01"], ["2020-02-01", "2020-03-01"]]

    def colours(layer, area, days):
        return set(qgis("colours", layer, INSIDE[area], days))

    deaths, exposure = "Deaths per month, districts (ged)", "Exposure, districts (default)"
    assert [colours(deaths, "Busy", days) for days in (january, february, march)] == [
        {LAND},
        {SHADES[-1]},
        {LAND},
    ]
    assert colours("Events per month, districts (ged)", "Busy", february) == {SHADES[0]}
    assert colours(deaths, "Busy", None) == {LAND}, "without the slider, the last month alone"

    june = ["2019-06-01", "2019-07-01"]
    assert colours(exposure, "Busy", june) <= set(SHADES[2:]) and colours(exposure, "Quiet", june) <= {LAND}
    for layer in (deaths, exposure):
        hatched = colours(layer, "Busy", ["2023-01-01", "2023-02-01"])
        assert len(hatched) > 1 and not hatched & {LAND, *SHADES}

    forecast = "Forecast of deaths per month, districts"
    months = qgis("slider_frames", 23, 24, 25)
    assert [colours(forecast, "Busy", days) for days in (*months, None)] == [
        {"#ffffff"},
        {HEAT[1]},
        {HEAT[4]},
        {HEAT[1]},
    ]
    assert colours(forecast, "Quiet", months[2]) == {HEAT[0]}
