"""Dated zones rest on the past alone: against a plain loop, and against files that are cut short."""

import json
from datetime import date

import numpy as np
import pyproj
import pytest
import shapely

from conflictgis.analytics.zones import lattice, recent
from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row

SPHERE = pyproj.Geod(a=6371.0088, f=0)
EPOCH = date(1970, 1, 1)


def plain_score(events, longitude, latitude, day):
    """The manual's formula. An event is its longitude, latitude, last day and deaths."""
    places, floor = {}, 0.5 ** (1096 / 365)
    for lon, lat, ended, deaths in events:
        if 0 <= day - ended <= 1096:
            place = round(lon * 20) / 20, round(lat * 20) / 20
            weight = (1 + np.log(1 + deaths)) * (0.5 ** ((day - ended) / 365) - floor) / (1 - floor)
            places[place] = places.get(place, 0) + weight
    weights = np.log1p(list(places.values()))
    km = np.array([SPHERE.inv(longitude, latitude, *place)[2] for place in places])
    kernel = np.maximum((1 + (km / 10) ** 2) ** -1.5 - (1 + 7.5**2) ** -1.5, 0)
    return weights @ kernel / np.sqrt(2 + weights.sum()) / 0.02


@pytest.mark.parametrize("centre", [(45, 5), (180, -17), (-179.6, 0), (10, 72), (0, 89.7)])
def test_polygons_follow_the_formula_anywhere(centre):
    generator = np.random.default_rng(0)

    def around(count):
        starts = (np.full(count, float(value)) for value in centre)
        return SPHERE.fwd(*starts, generator.uniform(0, 360, count), generator.rayleigh(50, count))[:2]

    (longitude, latitude), days = around(30), generator.integers(0, 2000, 30)
    history = recent.History(lattice.nearest_nodes(longitude, latitude), days, np.ones(30))
    events = list(zip(longitude, latitude, days, np.zeros(30), strict=True))
    asked = np.arange(1500, 1515)
    position, _, wkb = list(recent.outlines([history], asked))[-1]
    assert [wkb] == [alone for *_, alone in recent.outlines([history], asked[position:])]
    shape, probes = shapely.from_wkb(wkb), around(200)
    scores = np.array([plain_score(events, *probe, asked[position]) for probe in zip(*probes, strict=True)])
    is_inside = shapely.intersects_xy(shape, *probes)
    assert shape.is_valid and shapely.box(-180, -90, 180, 90).covers(shape) and 0.1 < is_inside.mean() < 0.9
    assert (np.abs(scores[is_inside != (scores >= 1)] - 1) < 0.1).all()


def test_in_zone_follows_the_formula_on_any_day(db, war):
    rows = war(1, 80, drift=2, days=1400)
    load_ged(db, rows, covers_countries=["all"])
    refresh(db)
    events = [
        (row["longitude"], row["latitude"], (date.fromisoformat(row["date_end"]) - EPOCH).days, row["best"])
        for row in rows
    ]
    probes = rows_of(
        db,
        """SELECT x, y, day - DATE '1970-01-01', conflict.in_zone(1, ST_Point(x, y, 4326), day)
           FROM generate_series(0, 299) AS n,
                LATERAL (SELECT 44.5::float8 + n % 29 / 10.0 AS x, 4.3::float8 + n % 13 / 9.0 AS y,
                                DATE '2019-01-01' + n * 3 AS day) AS probe""",
    )
    expected = [plain_score(events, *probe[:3]) >= 1 for probe in probes]
    assert [probe[3] for probe in probes] == expected and 0.1 < np.mean(expected) < 0.9


@pytest.mark.parametrize(
    "settings",
    [{}, {"step": "month", "replicates": 3}, {"method": "hull"}, {"step": "month", "trailing_days": 300}],
    ids=["default", "monthly with bounds", "rival", "trailing"],
)
def test_cutting_the_file_at_a_years_end_changes_nothing_earlier(db, new_database, war, settings):
    # The second dyad has its tenth event in 2020, and one event of the first is known to end only in 2020.
    rows = [*war(1, 70, drift=3, days=1000, where_prec=2), *war(2, 15, start="2019-01-01", days=700)]
    rows.append(ged_row(1, date_start="2019-12-20", date_end="2020-01-10", longitude=44, best=900))
    rows += [ged_row(year, dyad_new_id=3, date_start=f"{year}-12-31") for year in (2018, 2019, 2020)]

    def past(connection, last_day):
        polygons = """SELECT group_key, bound, valid_from, valid_to, n_events, gamma, geom FROM conflict.fitted_zone
                      WHERE valid_to <= %s::date + 1 ORDER BY 1, 2, 3"""
        answers = """SELECT conflict.in_zone(1 + n %% 2, ST_Point(44 + n %% 31 / 9.0, 5, 4326), %s::date - n, 'fit')
                     FROM generate_series(0, 290) AS n"""
        exposure = "SELECT * FROM conflict.priogrid_exposure('2018-04-01', %s, 'fit') ORDER BY 1, 2"
        return [rows_of(connection, query, last_day) for query in (polygons, answers, exposure)]

    load_ged(db, rows, covers_countries=["all"])
    fit_zones(db, ZoneSettings(**settings), "fit", workers=1)
    for last_day in ("2018-12-31", "2019-12-31"):
        with new_database() as url, connect(url) as cut:
            load_ged(cut, [row for row in rows if row["date_end"] <= last_day], covers_countries=["all"])
            fit_zones(cut, ZoneSettings(**settings), "fit", workers=1)
            polygons, answers, exposure = past(cut, last_day)
        assert [polygons, answers, exposure] == past(db, last_day)
    assert polygons and exposure and set(answers) == {(True,), (False,), (None,)}


def test_a_place_counts_only_once_its_whole_event_has_ended(db):
    rows = [scad_row(id, "2010-01-15") for id in range(1, 11)]
    rows += [scad_row(11, "2010-03-01", longitude=4), scad_row(11, "2010-03-01", "2010-05-20", sublocal=2)]
    load_scad(db, [*rows, scad_row(12, "2010-12-31")])
    fit_zones(db, ZoneSettings("scad", "all"), "fit", workers=1)
    query = "SELECT conflict.in_group_zone('scad', 'POINT(4 9.1)', %s, 'fit')"
    assert [rows_of(db, query, date(2010, 5, day))[0][0] for day in (19, 20)] == [False, True]


def test_a_rival_does_not_take_an_uncovered_year_for_a_peaceful_one(db, war):
    for dyad, year in ((1, 2010), (2, 2014)):
        rows = [row | {"dyad_new_id": 1} for row in war(dyad, start=f"{year}-01-01", days=729)]
        load_ged(db, rows, file_name=f"{year}.csv", covers_countries=["all"])
    fit_zones(db, ZoneSettings(method="hull"), workers=1)
    query = "SELECT conflict.in_zone(1, %s, %s, 'hull')"
    answers = [
        rows_of(db, query, point, day)[0][0]
        for day in ("2014-06-01", "2015-06-01")
        for point in ("POINT(45 5)", "POINT(30 5)")
    ]
    assert answers == [None, None, True, False]


def test_a_zone_fades_when_the_fighting_stops(db, war):
    load_ged(db, [*war(1, start="2010-01-01", days=360), *war(2, 9, start="2011-01-01", days=2100)])
    refresh(db)
    years, areas = zip(
        *rows_of(
            db, "SELECT extract(year FROM valid_from)::int, area_km2 FROM conflict.zone_period ORDER BY 1"
        ),
        strict=True,
    )
    assert years == (2010, 2011, 2012) and areas[0] > areas[1] > areas[2]


def test_refresh_neither_fits_nor_writes_earlier_years_again(db, war, monkeypatch):
    rows = war(1, 80, days=1400)
    load_ged(db, [row for row in rows if row["date_end"] < "2021-03"], version="21.1")
    refresh(db)
    versions = (
        "SELECT valid_from, xmin::text FROM conflict_store.zone_polygon WHERE valid_from < '2021-01-01'"
    )
    before, fitted, outlines = rows_of(db, versions), [], recent.outlines
    monkeypatch.setattr(recent, "outlines", lambda *given: fitted.extend(given[1]) or outlines(*given))
    load_ged(db, rows, version="22.1")
    refresh(db)
    assert sorted(rows_of(db, versions)) == sorted(before) and len(before) == 3
    assert fitted == [(date(2021, 12, 31) - EPOCH).days]

    state = "SELECT * FROM conflict.fitted_zone ORDER BY 1"
    load_ged(db, [rows[30] | {"longitude": 47}], version="23.1")
    refresh(db)
    revised = rows_of(db, state)
    refresh(db, rebuild=True)
    assert rows_of(db, state) == revised and len(set(rows_of(db, versions)) & set(before)) == 1


def test_land_area_leaves_out_the_sea(db, war, tmp_path):
    load_ged(db, war(1))
    refresh(db)
    assert rows_of(db, "SELECT land_km2, conflict.land_km2(geom) FROM conflict.zone") == [(None, None)]
    border = {
        "type": "Feature",
        "properties": {"ISO_A3": "SOM"},
        "geometry": shapely.box(40, 0, 45, 10).__geo_interface__,
    }
    (tmp_path / "borders.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [border]}))
    load_areas(db, tmp_path / "borders.geojson", "countries", LayerOptions(code="ISO_A3", level=0))
    refresh(db)
    [(stored, asked, area, expected)] = rows_of(
        db,
        """SELECT land_km2, conflict.land_km2(geom), area_km2,
                  ST_Area(ST_Intersection(geom, ST_MakeEnvelope(40, 0, 45, 10, 4326))::geography) / 1e6
           FROM conflict.zone""",
    )
    assert [stored, asked] == pytest.approx([expected] * 2, rel=0.005) and stored < 0.7 * area
