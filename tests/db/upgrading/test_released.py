"""A database and a backup that a release made open whole, with users' objects on every public function and view."""

import re
from collections import Counter
from typing import NamedTuple

import pytest

from conflictgis.db import backup, roles, schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.refresh import refresh
from tests.db.upgrading.released import COMMITS, Release
from tests.samples import ged_row, load_ged, rows_of

POINT, BOX = "ST_Point(45.8, 5.5, 4326)", "ST_MakeEnvelope(45.2, 5.2, 46.2, 5.7, 4326)"
ARGUMENTS = {
    "acled_as_of": "5",
    "area_distance": "'admin1', 45, 2",
    "area_exposure": "'admin1'",
    "area_km2": BOX,
    "citation": "'ged'",
    "compare_releases": "1, 2",
    "count_events_near": f"'ged', {POINT}, '2020-09-01'",
    "country_year": "variables => '{gdp}'",
    "event_as_of": "1",
    "event_location_as_of": "2, alone => true",
    "events_near": f"'ged', {POINT}, '2020-09-01', km => 80",
    "find_prior_events": "'ged'",
    "find_spillover": "'ged', 100, 60",
    "ged_as_of": "1",
    "haversine_km": "0, 0, 1, 1",
    "icews_as_of": "6",
    "in_group_zone": f"'1', {POINT}, '2020-03-01'",
    "in_zone": f"1, {POINT}",
    "latest_run": "'load ged'",
    "link_events": "'ged', 'acled'",
    "max_precision": "1",
    "mean_area_exposure": "'admin1', 2019, 2020",
    "mean_priogrid_exposure": "2019, 2020",
    "month_id": "'1990-01-01'",
    "neighbours": "'admin1'",
    "overlay_area": f"{BOX}, 'admin1'",
    "overlay_layers": "'admin0', 'admin1'",
    "overlay_priogrid": BOX,
    "panel": "'ged', 'admin1', 'year', zero_fill => true",
    "panel_distance": "'ged', 'admin1'",
    "panel_features": "'ged', 'admin1'",
    "panel_left_out": "'ged', max_precision => 1",
    "presence": "'ged', 'admin1', '2019-01-01', '2020-12-31'",
    "priogrid_exposure": "",
    "priogrid_gid": "45, 5",
    "priogrid_month": "'ged', event_ids => '{2, 3, 4}'",
    "scad_as_of": "4",
    "spillover_grid": "'ged'",
    "spillover_rates": "'ged'",
    "transfer": "'people', 'admin1', 'admin0', 'sum'",
}
ARGUMENTS |= {  # Since 0.2.0
    "actor_pairs": "'ged'",
    "area_changes": "'paper', 'admin1', '2020-02-01'",
    "area_people": "'admin1'",
    "change_of": "9, '{1, 2, 1}'",
    "exposure": "'paper', 'mine.homes'",
    "exposure_map": "'admin1'",
    "gi_star": "'paper', 'admin1'",
    "indicator_years": "'population', 'admin1', 2020, 2021",
    "is_covered": f"'paper', {POINT}, '2020-01-01', '2020-02-01'",
    "is_stale": "1",
    "land_km2": BOX,
    "last_complete_month": "'paper'",
    "month_actors": "'ged', '2020-02-01'",
    "month_events": "'ged', 'admin1', '2020-02-01'",
    "month_forecast": "'ged'",
    "monthly_totals": "'deadly'",
    "near_pairs": "'ged', 100, 60",
    "nearest_feature": f"'towns', {POINT}",
    "panel_lags": "'paper', 'admin1', places => 'spread'",
    "panel_map": "'ged', 'admin1'",
    "people_in": BOX,
    "people_near": "'paper', 30",
    "selected_actors": "'paper'",
    "selected_coverage": "'both'",
    "selected_events": "'both'",
    "selected_links": "'paper', 'admin1'",
    "selected_locations": "'deadly'",
    "selected_releases": "'paper'",
    "unit_geography": "'admin1', capitals => 'towns'",
    "wake_counts": "'deadly', 'log', 'ged', '{50}', '{30}'",
    "worse_from": "'{1, 2, 1}'",
    "year_to_date": "'ged'",
    "zone_overlap": "'1', '1', 'default'",
}
NEED_A_SLOW_MODEL = {"month_forecast"}
# 0.2.0 could not fill a materialized view from these.
NEEDED_A_SEARCH_PATH = {"exposure_map", "panel_map"}
CALLS = {name: f"SELECT * FROM conflict.{name}({arguments})" for name, arguments in ARGUMENTS.items()}
CALLS["agreement"] = "SELECT (conflict.agreement(deaths > 3, deaths > 5)).* FROM conflict.event"

# By release, the columns that a later one changes on purpose, as the changelog says. None stands for all rows.
FLAGS = ["is_spillover", "is_spillover_located"]
CHANGED = {"0.2.0": {}}
CHANGED["0.1.0"] = CHANGED["0.2.0"] | {
    "area_exposure": ["people"],
    "mean_area_exposure": ["people"],
    "release": ["as_of"],
    "spillover": FLAGS,
    "find_spillover": FLAGS,
    "find_prior_events": ["n_prior_events"],
}

RELATIONS = """
    SELECT oid::regclass::text, ARRAY(SELECT attname::text FROM pg_attribute
                                      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
    FROM pg_class AS c WHERE relnamespace::regnamespace::text = ANY (%s) AND relkind IN ('r', 'p', 'v', 'm')
                         AND relispopulated
"""
CATALOGUE = """
    SELECT oid::regprocedure::text, CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END, obj_description(oid)
    FROM pg_proc WHERE pronamespace::regnamespace::text LIKE 'conflict%' AND proname !~ '^former_'
    UNION ALL
    SELECT oid::regclass::text, pg_get_viewdef(oid),
           (SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
    FROM pg_class AS c WHERE relnamespace::regnamespace::text LIKE 'conflict%' AND relkind IN ('r', 'p', 'v', 'c')
                         AND NOT relispartition AND NOT (relkind = 'v' AND relname ~ '^selection_(deadly|paper|both)$')
    UNION ALL
    SELECT tgname, pg_get_triggerdef(oid), NULL FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0
"""


class Old(NamedTuple):
    version: str
    calls: dict
    url: str
    backup_file: object
    columns: dict
    rows: dict


def build_on_everything(db, url):
    functions = "SELECT proname FROM pg_proc WHERE pronamespace = 'conflict'::regnamespace AND prokind <> 'p'"
    calls = {name: CALLS[name] for (name,) in db.execute(functions)}
    db.execute("""CREATE SCHEMA mine; CREATE SCHEMA kept; CREATE SCHEMA theirs;
                  GRANT USAGE ON SCHEMA mine TO conflictgis_reader; GRANT ALL ON SCHEMA theirs TO conflictgis_loader""")
    db.execute(f"""CREATE TABLE mine.homes AS SELECT 1 AS id, {POINT} AS geom, '2020-09-01'::date AS date;
                   GRANT USAGE ON SCHEMA mine TO conflictgis_loader;
                   GRANT SELECT ON mine.homes TO conflictgis_reader, conflictgis_loader""")
    for name, _ in rows_of(db, RELATIONS, ["conflict"]):
        db.execute(f"CREATE VIEW {name.replace('conflict.', 'mine.of_')} AS SELECT * FROM {name}")
    with connect_bare(roles_url(url, "loader")) as colleague:
        for name, call in calls.items():
            data = "WITH NO DATA" if name in NEEDED_A_SEARCH_PATH else ""
            db.execute(f"""CREATE VIEW mine.{name} AS {call};
                           CREATE VIEW mine.over_{name} AS SELECT * FROM mine.{name};
                           CREATE MATERIALIZED VIEW kept.{name} AS {call} {data};
                           GRANT SELECT ON mine.over_{name} TO conflictgis_reader""")
            colleague.execute(
                f"CREATE VIEW theirs.{name} AS {call}; GRANT SELECT ON theirs.{name} TO conflictgis"
            )
    db.execute("CREATE TABLE mine.notes AS SELECT area_id, 'seen' AS note FROM conflict.area")
    db.execute("ALTER TABLE mine.notes ADD FOREIGN KEY (area_id) REFERENCES conflict.area")
    return calls


def roles_url(url, kind):
    """Without the upgrade that opening the database would start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schema, "upgrade", lambda connection: None)
        return roles.role_url(kind, url)


def read(db, version, columns):
    """Each relation's rows in the release's columns, as text, with numbers rounded."""
    rows = {}
    for relation, names in columns.items():
        subject = re.sub(r"^\w+\.(over_|of_)?", "", relation)
        if (changed := CHANGED[version].get(subject, ())) is None:
            db.execute(f"SELECT * FROM {relation}")
            continue
        listed = ", ".join(f'"{name}"' for name in names if name not in changed)
        where = {"priogrid": "WHERE gid % 997 = 0", "run": "WHERE job <> 'restore'"}.get(subject, "")
        found = db.execute(f"SELECT {listed} FROM {relation} {where}")
        rows[relation] = Counter(str(list(map(comparable, row))) for row in found)
    return rows


def comparable(value):
    if isinstance(value, int) and 10**12 <= value < 10**12 + 10**6:
        # The keys of ICEWS have gained the date.
        return 2 * 10**11 + (value - 10**12) // 10**5
    return f"{value:.9g}" if isinstance(value, float) else value


def assert_same_rows(db, old):
    now = read(db, old.version, old.columns)
    differences = {
        name: (list(old.rows[name] - rows)[:1], list(rows - old.rows[name])[:1])
        for name, rows in now.items()
        if rows != old.rows[name]
    }
    assert differences == {}


@pytest.fixture(scope="module", params=COMMITS)
def old(request, new_database, tmp_path_factory):
    release = Release(request.param, tmp_path_factory.mktemp("released"))
    with new_database(has_schema=False) as url:
        release.fill(url)
        with connect_bare(url) as db:
            assert schema.stored_stamp(db)[2] == release.version
            calls = build_on_everything(db, url)
            columns = dict(rows_of(db, RELATIONS, ["conflict", "mine", "kept", "theirs"]))
            rows = read(db, release.version, columns)
        assert {name for name in calls if not rows.get(f"mine.{name}", True)} <= NEED_A_SLOW_MODEL
        release.run(url, "db backup old.dump")
        yield Old(release.version, calls, url, release.folder / "old.dump", columns, rows)


@pytest.fixture(scope="module")
def fresh_catalogue(new_database):
    with new_database() as url, connect(url) as db:
        return set(db.execute(CATALOGUE))


@pytest.fixture(scope="module")
def upgraded(old, new_database):
    with new_database(like=old.url) as url, connect(url) as db:
        yield url, db


def test_every_table_view_and_function_gives_the_rows_that_it_gave(old, upgraded):
    assert_same_rows(upgraded[1], old)


def test_it_equals_a_new_database_and_a_second_upgrade_changes_nothing(upgraded, fresh_catalogue):
    _, db = upgraded
    assert set(db.execute(CATALOGUE)) ^ fresh_catalogue == set()
    schema.upgrade(db, reapply=True)
    assert set(db.execute(CATALOGUE)) ^ fresh_catalogue == set()


def test_countries_that_its_borders_lack_are_not_covered(upgraded):
    query = f"SELECT is_covered FROM conflict.count_events_near('ged', {POINT}, '2020-09-01', %s)"
    short_of_kenya, into_kenya = (rows_of(upgraded[1], query, km) for km in (400, 500))
    assert (short_of_kenya, into_kenya) == ([(True,)], [(False,)])


def test_grants_on_users_views_hold(old, upgraded):
    with connect(roles.read_only_url(upgraded[0])) as reader:
        for name in old.calls:
            reader.execute(f"SELECT * FROM mine.over_{name}")


def test_work_goes_on_afterwards(old, upgraded):
    _, db = upgraded
    [(before,)] = rows_of(db, "SELECT sum(deaths) FROM kept.panel")
    load_ged(db, [ged_row(50, best=7)], version="24.1")
    refresh(db)
    for name in old.calls:
        db.execute(f"REFRESH MATERIALIZED VIEW kept.{name}")
    for relation in ("mine.over_panel", "kept.panel", "theirs.panel"):
        assert rows_of(db, f"SELECT sum(deaths) FROM {relation}") == [(before + 7,)]


def test_its_backup_restores_whole(old, new_database, fresh_catalogue):
    with new_database(has_schema=False) as url, connect_bare(url) as db:
        backup.restore(db, old.backup_file)
        assert_same_rows(db, old)
        assert set(db.execute(CATALOGUE)) ^ fresh_catalogue == set()
