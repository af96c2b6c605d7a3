"""What a panel can place, and spreading the rest."""

import numpy as np
import pandas as pd
import psycopg
import pytest
from pytest import approx
from shapely import box

from conflictgis.db.bulk import read_frame
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.ged import Ged
from tests.db.panels.maps import gid_of, load_borders
from tests.db.people.rasters import load_cells
from tests.db.selections.asking import save
from tests.samples import ged_row, load_file, load_ged, load_layer, rows_of, write_csv

YEAR = {"covers_from": "2020", "covers_to": "2020"}
DISTRICTS = {"a": box(40, 0, 40.5, 1), "b": box(40.5, 0, 42, 1), "c": box(42, 0, 44, 1)}


def at(id, longitude, month, best=0, **changes):
    return ged_row(
        id, longitude=longitude, latitude=0.3, date_start=f"2020-{month:02}-10", best=best, **changes
    )


def deaths(db, arguments, month):
    query = f"""SELECT code, deaths FROM conflict.panel('ged', {arguments})
                WHERE deaths > 0 AND extract(month FROM period_start) = %s"""
    return dict(rows_of(db, query, month))


@pytest.fixture
def mapped(db, tmp_path):
    load_borders(db, tmp_path, [(520, box(40, 0, 44, 1), None), (530, box(44, 0, 46, 1), None)])
    load_layer(db, "provinces", {"west": box(40, 0, 42, 1), "east": box(42, 0, 44, 1)}, level=1)
    load_layer(db, "districts", DISTRICTS, level=2)
    return db


def test_weights_follow_earlier_events_else_people_else_land(mapped):
    db, spread = mapped, "'districts', places => 'spread'"
    precise = [at(1, 40.2, 2), at(2, 40.2, 2), at(3, 41, 3), at(4, 43, 3), at(5, 41, 9), at(6, 41, 9)]
    vague = [at(7, 41, 1, 8, where_prec=4), at(8, 41, 4, 30, where_prec=4), at(9, 41, 5, 40, where_prec=6)]
    load_ged(db, precise + vague, **YEAR)
    assert deaths(db, spread, 1) == approx({"a": 2, "b": 6})
    assert deaths(db, spread, 4) == approx({"a": 20, "b": 10})
    assert deaths(db, spread, 5) == approx({"a": 20, "b": 10, "c": 10})
    db.execute("""
        INSERT INTO conflict.indicator_variable (layer, variable, file_name)
        VALUES ('districts', 'population', 'a.csv');
        INSERT INTO conflict.indicator (layer, variable, code, value)
        VALUES ('districts', 'population', 'a', 700), ('districts', 'population', 'b', 100)
    """)
    assert deaths(db, spread, 1) == approx({"a": 7, "b": 1})
    cells = deaths(db, "places => 'spread'", 1)
    assert len(cells) == 8 and list(cells.values()) == approx([1] * 8, rel=0.001)
    totals = (
        "SELECT sum(events), sum(events_share), sum(deaths), min(placed_share) FROM conflict.panel('ged', {})"
    )
    for unit in ("priogrid", "districts", "provinces"):
        [(_, *sums)] = rows_of(db, totals.format(f"'{unit}', places => 'spread'"))
        assert sums == approx([9, 78, 1])
    assert rows_of(db, totals.format(spread))[0][0] == 6


def test_a_layer_that_lacks_part_of_a_region_does_not_get_its_deaths(mapped):
    db = mapped
    load_layer(db, "some", {code: DISTRICTS[code] for code in "ab"}, level=2)
    load_layer(db, "parks", DISTRICTS)
    load_ged(db, [at(1, 41, 1), at(2, 41, 2, 5, where_prec=4), at(3, 41, 2, 15, where_prec=6)], **YEAR)
    query = "SELECT code, deaths, placed_share FROM conflict.panel('ged', 'some', places => 'spread') WHERE deaths > 0"
    assert rows_of(db, query) == [("b", 5, 0.25)]
    with pytest.raises(psycopg.Error, match="not over a layer without"):
        deaths(db, "'parks', places => 'spread'", 1)


def test_a_countrys_deaths_add_up_across_border_cells(mapped):
    db = mapped
    rows = [at(1, 43, 1, 10), at(2, 44.2, 1, 5), at(3, 41, 1, 5, where_prec=4), at(4, 41, 2, 7, where_prec=6)]
    load_ged(db, [*rows, at(5, 43, 1, 100, country_id=530), at(6, 45, 1, 300, country_id=530)], **YEAR)
    total = """SELECT (SELECT sum(deaths) FROM conflict.panel('ged', {0})),
                      (SELECT sum(deaths) FROM conflict.panel_left_out('ged', {0}))"""
    assert rows_of(db, total.format("gw_codes => '{520}'")) == [(15, 12)]
    assert rows_of(db, total.format(f"codes => '{{{gid_of(45, 0.3)}}}'")) == [(300, 127)]
    shares = """SELECT DISTINCT gw_code, extract(month FROM month), placed_share
                FROM conflict.priogrid_month('ged', '2020-01-01', '2020-03-01', true) ORDER BY 1, 2"""
    assert rows_of(db, shares) == [
        (520, 1, 0.75),
        (520, 2, 0),
        (520, 3, 1),
        *((530, n, 1) for n in (1, 2, 3)),
    ]


def test_blurred_events_are_recovered_better_than_by_an_even_spread(db, real_data, tmp_path):
    """A fifth of Somalia's precise events are blurred to their province, and looked for in its districts."""
    events = pd.read_csv(real_data / "ged/ged211_world_subset.csv.gz").query("country_id == 520")
    for level in (1, 2):
        path = real_data / f"boundaries/SOM_adm{level}.geojson"
        load_areas(db, path, f"level{level}", LayerOptions(code=f"admin{level}Pcode", level=level))
    is_blurred = np.random.default_rng(0).random(len(events)) < 0.2
    events.assign(where_prec=np.where(is_blurred, 4, 1)).to_csv(tmp_path / "blurred.csv", index=False)
    load_events(db, Ged(), tmp_path / "blurred.csv")

    def by_district(places):
        query = f"""SELECT code, year, events_share
                    FROM conflict.panel('ged', 'level2', 'year', places => '{places}', zero_fill => true)"""
        return read_frame(db, query).set_index(["code", "year"])["events_share"].fillna(0)

    precise = by_district("precise")
    true, spread = by_district("all") - precise, by_district("spread") - precise
    # A district's p-code begins with its province's.
    even = true.groupby([true.index.get_level_values("code").str[:4], "year"]).transform("mean")
    assert spread.sum() == approx(true.sum(), rel=0.02)
    assert ((spread - true) ** 2).sum() < 0.6 * ((even - true) ** 2).sum()


def test_a_panel_of_one_country_has_no_empty_areas_of_others(mapped, tmp_path):
    db, somalia = mapped, '{"source": "ged", "country": "Somalia"}'
    load_ged(db, [at(1, 40.2, 2, 5), at(2, 45, 2, 9, country_id=530, country="Ethiopia")], **YEAR)
    shapes = {"busy": box(40, 0, 41, 1), "calm": box(41, 0, 44, 1), "abroad": box(44, 0, 46, 1)}
    load_layer(db, "world", shapes | {"unknown": box(60, 0, 61, 1)}, level=1)
    deaths = "SELECT code, deaths FROM conflict.panel(%s, 'world', 'year', zero_fill => true)"
    assert dict(rows_of(db, deaths, "ged")) == {"busy": 5, "calm": 0, "abroad": 9, "unknown": None}
    assert dict(rows_of(db, deaths, somalia)) == {"busy": 5, "calm": 0, "unknown": None}
    db.execute("UPDATE conflict.area SET gw_code = 520 WHERE code = 'busy'")
    assert dict(rows_of(db, deaths, somalia)) == {"busy": 5, "calm": 0}
    drawn = "SELECT code, sum(deaths) FROM conflict.panel_map(%s, 'world') WHERE is_latest GROUP BY 1"
    assert dict(rows_of(db, drawn, somalia)) == {"busy": 0, "calm": 0, "abroad": None, "unknown": None}


def test_a_pin_keeps_the_people_that_it_spreads_by(mapped, tmp_path):
    load_ged(mapped, [at(7, 41, 1, 80, where_prec=4)], **YEAR)

    def load_tile(name, west, people):
        load_cells(
            mapped, tmp_path / name, np.full((20, 20), people), west=west, north=1, size=0.05, year=2020
        )

    def load_figures(a, b):
        figures = write_csv(
            tmp_path / "people.csv", [{"code": "a", "population": a}, {"code": "b", "population": b}]
        )
        load_file(mapped, "indicators", figures, layer="districts", code="code", replace=True)

    changes = [
        (lambda: (load_tile("west.tif", 40, 2.0), load_tile("east.tif", 41, 2.0)), 20),
        (lambda: load_tile("west.tif", 40, 6.0), 30),
        (lambda: load_figures(700, 100), 70),
        (lambda: load_figures(500, 300), 50),
    ]
    in_a = "SELECT deaths FROM conflict.panel(%s, 'districts', places => 'spread') WHERE code = 'a'"
    for n, (change, _) in enumerate(changes):
        change()
        save(mapped, f"pin{n}", "ged", pin=True)
    load_tile("east.tif", 41, 9.0)
    for n, (_, expected) in enumerate(changes):
        assert rows_of(mapped, in_a, f"pin{n}") == [(approx(expected, rel=0.001),)]
        mapped.execute("CALL conflict.drop_selection(%s)", [f"pin{n}"])
    assert rows_of(mapped, "SELECT conflict_store.kept_populations()") == []
    assert rows_of(mapped, in_a, "ged") == [(approx(50),)]
