"""A team's own log, edited each week."""

import openpyxl
import psycopg
import pytest
import shapely

import conflictgis
from conflictgis import UsageError
from conflictgis.selection import selection_text
from tests.samples import ged_row, load_ged, load_layer, rows_of, write_csv


def entry(ref, killed=1, day="2026-01-15", **changes):
    place = {"Pcode": "", "Lat": 2.5, "Lon": 45.5}
    return {
        "Ref": ref,
        "Date": day,
        **place,
        "Killed": killed,
        "Victims": "civilians",
        "Notes": "secret",
        **changes,
    }


@pytest.fixture(scope="module")
def shared(new_database):
    with new_database() as url, conflictgis.connect(url) as api:
        yield api


@pytest.fixture
def api(shared, request, new_database):
    """Layers cannot be loaded twice in one transaction."""
    if "area" in request.node.name:
        with new_database() as url, conflictgis.connect(url) as api:
            yield api
        return
    with shared.connection.transaction(force_rollback=True):
        yield shared


@pytest.fixture
def load(api, tmp_path):
    def load(name, rows, **options):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        options = {"source": "log", "id": "Ref", "deaths": "Killed", "in_country": "Somalia"} | options
        return api.load("events", write_csv(path, rows), **options)

    return load


def tolls(api, source="log", **keys):
    query = "SELECT source_event_id, deaths FROM conflict.selected_events(%s)"
    return dict(rows_of(api.connection, query, selection_text(source, **keys)))


WEEK_1 = [entry("R1", 4), entry("R2"), entry("R3"), entry("R4", 7, "2026-01-30")]
WEEK_2 = [entry("R1", 11), entry("R2"), entry("R3")]
STATE_1, STATE_2 = {"R1": 4, "R2": 1, "R3": 1, "R4": 7}, {"R1": 11, "R2": 1, "R3": 1}


def test_an_overwritten_file_is_a_new_version_and_can_be_put_back(api, load):
    first = load("log.csv", WEEK_1).release_id
    assert (load("log.csv", WEEK_2).changes.n_withdrawn, tolls(api)) == (1, STATE_2)
    assert not load("log.csv", WEEK_2).is_new
    assert rows_of(api.connection, "SELECT sum(deaths) FROM conflict.event_as_of(%s)", first) == [(13,)]
    assert (load("log.csv", WEEK_1).release_id, tolls(api)) == (first, STATE_1)


def test_another_file_only_adds_and_updates_until_it_supersedes(api, load):
    load("week1.csv", WEEK_1)
    load("week2.csv", WEEK_2)
    assert tolls(api) == STATE_1 | STATE_2
    load("feb/week1.csv", [entry("R2", 5), entry("F1", day="2026-02-02")])
    load("week1.csv", WEEK_1)
    assert tolls(api) == STATE_1 | STATE_2 | {"R2": 5, "F1": 1}
    load("week2.csv", WEEK_2, supersede=True)
    assert tolls(api) == STATE_2 | {"R2": 5, "F1": 1}
    assert "found no earlier copy" in str(load("march.csv", [entry("M1")], supersede=True).lines())


def test_rows_moved_to_another_file_stay(api, load):
    load("log.csv", WEEK_1)
    load("archive.csv", WEEK_1[3:])
    load("log.csv", WEEK_2)
    assert tolls(api) == STATE_1 | STATE_2


def test_a_typo_does_not_withdraw_its_event(api, load):
    load("log.csv", WEEK_1)
    for killed in (2, 3):
        load("log.csv", [entry("R1", day="15th"), entry("R2", killed), entry("R3")])
        assert tolls(api) == {"R1": 4, "R2": killed, "R3": 1}
    load("log.csv", WEEK_2)
    assert (tolls(api), list(api.releases()["state"]).count("active")) == (STATE_2, 1)


@pytest.mark.parametrize("kept", [slice(0, 1), slice(0, 30), slice(40, 41)])
def test_a_version_that_lacks_much_is_stopped(api, load, kept):
    rows = [entry(f"R{n}") for n in range(41)]
    load("log.csv", rows[:40])
    with pytest.raises(UsageError, match=r"of the 40 events.*--replace"):
        load("log.csv", rows[kept])
    assert len(tolls(api)) == 40
    load("log.csv", rows[kept], replace=True)
    assert len(tolls(api)) == len(rows[kept])


def test_a_log_without_ids_can_be_corrected(api, load):
    rows = [entry("", n) for n in range(20)]
    load("log.csv", rows, id="")
    load("log.csv", [entry("", 100 + n) for n in range(8)] + rows[8:], id="")
    assert sum(tolls(api).values()) == sum(range(20)) + 800


def test_tolls_in_words_and_ranges_from_a_workbook(api, tmp_path):
    written = {
        "a": 4,
        "b": "unknown",
        "c": "2-3",
        "d": "5 \u2013 9",
        "e": "10+",
        "f": "?",
        "g": "3-2",
        "h": "2 of 5",
    }
    book = openpyxl.Workbook()
    for row in [entry(""), *(entry(*pair).values() for pair in written.items())]:
        book.active.append(list(row))
    book.save(tmp_path / "log.xlsx")
    report = api.load("events", tmp_path / "log.xlsx", source="log", id="Ref", deaths="Killed")
    assert report.n_rejected == 2 and "Tolls in words, taken as unknown: 1." in report.notes
    best = {"a": 4, "b": None, "c": 2, "d": 5, "e": 10, "f": None}
    assert tolls(api) == tolls(api, deaths="low") == best
    assert tolls(api, deaths="high") == best | {"c": 3, "d": 9}


def test_a_row_without_a_point_is_placed_in_its_area(api, load):
    horseshoe = shapely.box(40, 0, 43, 3) - shapely.box(41, 1, 42, 3)
    rows = [entry(code, Pcode=code, Lat="", Lon="unknown") for code in ("so11", "SO1", "SO99")]
    rows += [entry(f"point{n}", Pcode="SO1") for n in range(3)]
    assert load("log.csv", rows).n_rejected == 3
    load_layer(api.connection, "districts", {"SO11": horseshoe}, level=2)
    load_layer(api.connection, "regions", {"SO1": shapely.box(40, 0, 50, 5)}, level=1)
    assert load("log.csv", rows).n_rejected == 1
    assert not load("log.csv", rows).is_new
    placed = api.locations("log").set_index("source_event_id")
    assert placed["geo_precision"][["so11", "SO1", "point0"]].tolist() == [3, 4, 1]
    assert horseshoe.contains(placed.geometry["so11"])


def test_a_name_of_two_areas_is_not_guessed(api, load):
    for layer, level in (("districts", 2), ("regions", 1)):
        load_layer(api.connection, layer, {"Bay": shapely.box(40, 0, 41, 1)}, level=level)
    rows = [{"Ref": 1, "Date": "2026-01-15", "Killed": 1, "Where": " bay"}]
    with pytest.raises(UsageError, match="names several areas"):
        load("log.csv", rows, area="Where")
    assert load("log.csv", rows, area="Where", layer="regions").n_events == 1


def test_only_kept_columns_are_stored_and_they_can_be_chosen_by(api, load, tmp_path):
    rows = [entry("R1", Victims="police"), entry("R2"), entry("R3"), entry("R4", day="soon")]
    load("log.csv", rows, keep="Victims")
    assert tolls(api, columns={"victims": "Police"}) == {"R1": 1}
    assert load("log.csv", [entry("R1"), *rows[1:]], keep="Victims").changes.n_changed == 1
    assert list(api.query("event_column")["value"]) == ["civilians"] * 3
    with (path := write_csv(tmp_path / "more.csv", [entry("R5"), entry("R6")])).open("a") as file:
        file.write("R7,secret\n")
    assert api.load("events", path, source="other").n_rejected == 1
    assert not tables_with(api, "secret")
    with pytest.raises(UsageError, match='no single column "Victim"'):
        load("log.csv", rows, keep="Victim")


def tables_with(api, text):
    tables = """SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND relname <> 'priogrid'
                AND relnamespace::regnamespace::text IN ('conflict', 'conflict_store')"""
    return [
        table
        for (table,) in rows_of(api.connection, tables)
        if rows_of(api.connection, f"SELECT FROM {table} AS t WHERE strpos(t::text, %s) > 0", text)
    ]


def test_a_log_and_ged_count_a_shared_event_once(api, load):
    load_ged(api.connection, [ged_row(1, date_start="2026-01-15", longitude=45.52, latitude=2.5, best=5)])
    load("log.csv", [entry("R1", 4), entry("R2", 2, Lon=42)], keep="Victims")
    assert tolls(api, ["ged", "log"]) == {"1": 5, "R2": 2}
    assert tolls(api, [{"source": "log", "columns": {"Victims": "civilians"}}, "ged"]) == {"R1": 4, "R2": 2}


def test_a_purge_leaves_no_trace_and_names_what_it_breaks(new_database, tmp_path):
    def load(name, rows):
        options = {"id": "Ref", "deaths": "Killed", "actor_1": "Victims", "dyad": "Notes", "keep": "Notes"}
        return api.load("events", write_csv(tmp_path / name, rows), source="log", **options).release_id

    with new_database() as url, conflictgis.connect(url) as api:
        first = load("a.csv", WEEK_1)
        api.save_selection("before", "log", pin=True)
        leak = {"Victims": "Informant", "Notes": "Informant"}
        rows = [entry(f"Informant{n}", Lon=10 + n % 4 / 10, Lat=n / 10, **leak) for n in range(12)]
        purged = load("b.csv", [*rows, entry("R1", 99), entry("Informant", day="soon", **leak)])
        api.save_selection("paper", "log", pin=True)
        api.fit_zones("log", by="all", method="hull", name="hulls")
        run_id = api.spillover("log", grid_km=50, grid_days=30, shuffles=1).run_id
        last = load("c.csv", [entry("R9")])

        api.connection.execute(
            "CREATE TABLE mine (id integer REFERENCES conflict.release ON DELETE CASCADE);"
            f"INSERT INTO mine VALUES ({purged})"
        )
        with pytest.raises(UsageError, match="Rows of mine refer"):
            api.purge_release(purged)
        api.connection.execute("DROP TABLE mine")

        preview = api.purge_release(purged, dry_run=True)
        assert tables_with(api, "Informant")
        assert api.purge_release(purged) == preview
        assert (preview.broken_pins, preview.fits, preview.run_ids) == (["paper"], ["hulls"], [run_id])
        assert not tables_with(api, "Informant") and len(api.query("h3")) == 1
        assert not rows_of(api.connection, "SELECT FROM pg_stats AS s WHERE strpos(s::text, 'Informant') > 0")
        assert (tolls(api), tolls(api, "before")) == (STATE_1 | {"R9": 1}, STATE_1)
        for query in ("selected_events('paper')", f"event_as_of({last})"):
            with pytest.raises(psycopg.Error, match="has been purged"):
                api.query(f"SELECT * FROM conflict.{query}")

        for release_id in (first, last):
            api.purge_release(release_id)
        load("a.csv", WEEK_2)
        assert tolls(api) == STATE_2
