from datetime import date

import numpy as np
import pytest
from shapely import box

from conflictgis.analytics.forecast.job import run_forecast
from conflictgis.analytics.forecast.options import CellChoice, ForecastOptions
from conflictgis.analytics.forecast.totals import Totals
from conflictgis.errors import UsageError
from tests.analytics.forecast.synthetic import ged_rows, world
from tests.db.panels.maps import load_borders
from tests.samples import ged_row, load_ged, rows_of

PANEL = world()  # 2010 to 2017
VAGUE = ged_row(900_001, date_start="2017-12-01", where_prec=6, best=100, longitude=45, latitude=5)
KENYA = {"country": "Kenya", "country_id": 501, "longitude": 38.2, "latitude": 1.2}


def test_a_country_is_forecast_on_all_its_deaths_and_mapped(db, tmp_path):
    load_ged(db, [*ged_rows(PANEL), VAGUE])
    load_borders(db, tmp_path, [(520, box(44, 4, 48, 8), None), (501, box(37, 0, 40, 4), None)])
    report = tmp_path / "report.html"
    result = run_forecast(db, ForecastOptions(unit="country", steps="1-2"), report_path=report)
    [first, _] = rows_of(
        db,
        """SELECT name, valid_from, origin_deaths, deaths_low, deaths_mean, deaths_high, ST_Area(geom)
           FROM conflict.forecast_area ORDER BY forecast_id""",
    )
    totals = PANEL.deaths.sum(axis=1)
    assert first[:3] == ("Somalia", date(2018, 1, 1), totals[-1] + 100) and first[6] == 16
    assert first[3] < totals.mean() < first[5] and first[4] == pytest.approx(totals.mean(), rel=0.4)
    assert rows_of(db, "SELECT count(*) FROM conflict.forecast_cell") == [(0,)]
    assert "best simple baseline" in report.read_text() and not result.notes

    with pytest.raises(UsageError, match="covers no country in Kenya"):
        run_forecast(db, ForecastOptions(unit="country", cells=CellChoice(countries=["Kenya"])))


def test_areas_get_the_deaths_of_imprecise_events_too(db, cli, tmp_path):
    load_ged(db, [*ged_rows(PANEL), VAGUE])
    halves = tmp_path / "halves.csv"
    halves.write_text(f'code,wkt\nS,"{box(44, 4, 48, 6)}"\nN,"{box(44, 6, 48, 8)}"\n')
    cli("load", "areas", halves, "--layer", "halves", "--code", "code", "--level", 1, "--in-country", "SOM")
    options = {"unit": "halves", "steps": "1", "track_record": False}
    run_forecast(db, ForecastOptions(**options))
    query = "SELECT code, origin_deaths, deaths_mean FROM conflict.forecast_area ORDER BY code"
    north, south = rows_of(db, query)
    assert north[1] + south[1] == pytest.approx(PANEL.deaths[-1].sum() + 100, abs=1)
    run_forecast(db, ForecastOptions(**options, cells=CellChoice(areas=["S"])))
    assert rows_of(db, query) == [south]


def test_months_before_a_countrys_coverage_are_not_peace(db):
    load_ged(db, ged_rows(PANEL))
    months = [f"{year}-{month:02}-28" for year in (2016, 2017) for month in range(1, 13)]
    rows = [ged_row(900_000 + n, date_start=day, best=7, **KENYA) for n, day in enumerate(months)]
    load_ged(db, rows, file_name="kenya.csv")
    totals = Totals(db, ForecastOptions(unit="country").settled())
    panel, _, left_out = totals.read(PANEL.last_month, PANEL.last_month)
    assert panel.unit_ids.tolist() == [501, 520] and not left_out
    assert (panel.deaths[:, 0] == 7).all() and np.array_equal(panel.deaths[:, 1], PANEL.deaths.sum(axis=1))
    assert panel.can_be_origin(82).tolist() == [False, True] and panel.can_be_origin(83).all()
    panel, _, left_out = totals.read(PANEL.last_month - 18, PANEL.last_month)
    assert panel.unit_ids.tolist() == [520] and left_out == ["Kenya"]
