"""Which stored forecast a report shows."""

import json

import shapely

import conflictgis
from tests.analytics.forecast.synthetic import ged_rows, world
from tests.db.panels.maps import load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

QUICK = {"steps": "1", "track_record": False, "draws": 20}


def test_only_a_current_forecast_of_the_same_events_is_shown(database_url, tmp_path):
    def shown(month=None, **limits):
        query = "SELECT name, unit, deaths_mean FROM conflict.month_forecast(%s, 'halves', %s)"
        return rows_of(db, query, json.dumps({"source": "ged", **limits}), month)

    with conflictgis.connect(database_url) as database:
        db = database.connection
        load_layer(
            db, "halves", {"South": shapely.box(44, 4, 48, 6), "North": shapely.box(44, 6, 48, 8)}, level=1
        )
        load_ged(db, ged_rows(world()), covers_to="2017-12-31")
        load_borders(db, tmp_path, [(520, shapely.box(40, 0, 51, 11), None)])
        assert shown() == []

        database.forecast(report=tmp_path / "forecast.html", **QUICK)
        stored = rows_of(db, "SELECT deaths_mean FROM conflict.forecast ORDER BY 1 DESC LIMIT 4")
        assert [(unit, deaths) for _, unit, deaths in shown()[:4]] == [
            ("priogrid", deaths) for (deaths,) in stored
        ]
        assert sorted(name for name, _, _ in shown()[:4]) == ["North", "South", "South", "South"]

        database.forecast(report=tmp_path / "forecast.html", unit="halves", **QUICK)
        stored = rows_of(db, "SELECT name, layer, deaths_mean FROM conflict.forecast_area ORDER BY 3 DESC")
        assert shown() == shown(country="Somalia", violence=1) == stored
        assert shown(min_deaths=3) == shown("2017-11-01") == []
        assert database.report(tmp_path / "report.xlsx", layer="halves").title == "Somalia, December 2017"
        database.report(tmp_path / "report.html")
        section = (tmp_path / "report.html").read_text("utf-8").partition("Forecast for January 2018")[2]
        assert section.index("South") < section.index("North") < section.index("</section>")

        load_ged(db, [ged_row(10**6, date_start="2017-12-05")], covers_to="2017-12-31")
        assert shown() == []
        assert "conflictgis forecast --unit halves" in database.report(tmp_path / "report.xlsx").hints[-1]
