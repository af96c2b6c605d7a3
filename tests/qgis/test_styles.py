"""Layers dragged into real QGIS, and the table that their styles come from."""

import pytest

from conflictgis.db import schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.db.roles import read_only_url
from conflictgis.db.styles.catalogue import STYLES
from conflictgis.db.styles.install import install_styles
from tests.qgis.sample import HERE, load_sample, qgis_uri
from tests.samples import ged_row, load_ged, rows_of

LAYERS = """
    SELECT f_table_name, attname, type FROM geometry_columns
    JOIN pg_attribute ON attrelid = ('conflict.' || f_table_name)::regclass AND attnum = 1
    WHERE f_table_schema = 'conflict'
"""


@pytest.fixture
def db(db):
    """A test's database is a copy under a new name, and QGIS finds styles by that name."""
    assert install_styles(db) is None
    return db


def test_every_layer_opens_styled_for_the_reader(db, database_url, qgis):
    load_sample(db)
    opened = qgis("drag_in_all", qgis_uri(read_only_url(database_url)))
    layers = rows_of(db, LAYERS)
    assert set(opened) == {name for name, _, _ in layers} == set(STYLES), "add it to db/styles/catalogue.py"
    for name, key, shape in layers:
        layer = opened[name]
        [(n_rows, n_keys)] = rows_of(db, f"SELECT count(*), count(DISTINCT {key}) FROM conflict.{name}")
        assert layer["is_valid"], name
        assert (layer["key"], layer["type"].upper(), layer["crs"]) == ([key], shape, "EPSG:4326"), name
        assert layer["count"] == n_rows == n_keys, name
        assert (layer["title"], layer["is_timed"]) == (STYLES[name].title, bool(STYLES[name].time)), name
        assert layer["unknown_columns"] == [], name
        assert not layer["is_editable"], name

    for name in ("event_location", "ged", "scad", "spillover", "zone", "zone_period", "fitted_zone", "area"):
        assert qgis("painted_pixels", name, [38, -2, 52, 12]) > 0, name


def test_a_one_day_event_shows_on_that_day_only(db, database_url, qgis):
    load_sample(db)
    qgis("drag_in_all", qgis_uri(database_url))
    days = ["2020-02-29", "2020-03-01", "2020-03-02", "2020-03-03"]
    for name in ("event_location", "ged", "scad", "spillover"):
        shown = [qgis("painted_pixels", name, HERE, days[n : n + 2]) > 0 for n in range(3)]
        assert shown == [False, True, False], name


def test_size_follows_deaths_and_rough_places_are_set_apart(db, database_url, qgis):
    load_ged(
        db,
        [
            ged_row(1, longitude=10, best=0),
            ged_row(2, longitude=20, best=50, type_of_violence=2),
            ged_row(3, longitude=30, best=900, type_of_violence=3),
            ged_row(4, where_prec=4),
            ged_row(5, where_prec=6),
        ],
    )
    qgis("drag_in_all", qgis_uri(database_url))
    for name in ("event_location", "ged"):
        small, middling, large = (
            qgis("painted_pixels", name, [x - 1, 4.2, x + 1, 6.2]) for x in (10, 20, 30)
        )
        assert 0 < small < middling < large / 4
        assert qgis("legend_labels", name) == {
            "1": ["State-based"],
            "2": ["Non-state"],
            "3": ["One-sided"],
            "4": ["Place known only roughly"],
            "5": ["Nationwide or unknown place"],
        }


def test_an_upgrade_keeps_the_default_that_a_user_saved(db, database_url, qgis):
    qgis("drag_in_all", qgis_uri(database_url))
    assert qgis("save_style", "priogrid", "mine", "grid_row") == ""
    theirs = rows_of(db, "SELECT s::text FROM layer_styles AS s WHERE stylename = 'mine'")
    schema.upgrade(db, reapply=True)
    assert rows_of(db, "SELECT s::text FROM layer_styles AS s WHERE stylename = 'mine'") == theirs
    assert qgis("drag_in_all", qgis_uri(database_url))["priogrid"]["title"] == "grid_row"


def test_a_style_saved_over_ours_is_kept(db):
    db.execute("UPDATE layer_styles SET styleqml = '<qgis/>' WHERE f_table_name = 'zone'")
    schema.upgrade(db, reapply=True)
    assert rows_of(db, "SELECT styleqml::text FROM layer_styles WHERE f_table_name = 'zone'") == [
        ("<qgis/>",)
    ]
    assert rows_of(db, "SELECT count(*) FROM layer_styles") == [(len(STYLES),)]


def test_styles_follow_a_renamed_database_into_an_old_table(db):
    db.execute("ALTER TABLE layer_styles DROP type; UPDATE layer_styles SET f_table_catalog = 'former'")
    schema.upgrade(db, reapply=True)
    query = "SELECT DISTINCT f_table_catalog = current_database(), type FROM layer_styles ORDER BY 2"
    assert rows_of(db, query) == [(True, "Line"), (True, "Point"), (True, "Polygon")]


def test_a_role_that_cannot_write_to_public_still_gets_its_schema(new_database, capsys):
    with new_database(has_schema=False) as url:
        with connect_bare(url) as owner:
            owner.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC, pg_database_owner")
        with connect(url) as db:
            assert rows_of(db, "SELECT count(*), to_regclass('layer_styles') FROM conflict.event") == [
                (0, None)
            ]
    assert "permission denied for schema public" in capsys.readouterr().err
