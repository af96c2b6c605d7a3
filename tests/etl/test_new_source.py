"""A source that is one module dropped into etl/sources, with the migration that Alembic writes for it."""

import sys
from datetime import date

import pytest
from alembic.autogenerate import produce_migrations
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import MetaData
from typer.testing import CliRunner

import conflictgis
from conflictgis.cli import build_app
from conflictgis.db import migrate
from conflictgis.db.connection import connect
from conflictgis.db.tables.records import add_record_tables
from conflictgis.errors import UsageError
from conflictgis.etl import sources
from conflictgis.schedule.config import read_config
from tests.samples import load_rows, rows_of, write_csv

MODULE = """
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column
from conflictgis.etl.source import Option, Source


class Pirates(Source):
    name = "pirates"
    title = "the piracy register"
    help = "Load attacks on ships."
    options = (Option("ships", "The kinds of ship to load.", "LIST", is_list=True),)
    summary = "Attacks on ships."
    citation = "The Harbour Office (2021). Piracy register."
    columns = (
        Column("ref", "code", "The register's number."),
        Column("day", "date", "The day of the attack."),
        Column("ship", "text", "The kind of ship."),
        Column("killed", "integer", "Crew killed."),
        Column("country", "text"),
        Column("longitude", "float"),
        Column("latitude", "float"),
    )
    required = ("ref", "day", "longitude", "latitude")
    id_column = "ref"

    def __init__(self, ships=None):
        self.ships = ships

    def wanted(self, text):
        return pc.is_in(text["ship"], pa.array(self.ships)).combine_chunks() if self.ships else None

    def locations(self, rows):
        return {
            "source_event_id": rows["ref"],
            "date_start": rows["day"],
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": pa.repeat(1, len(rows)),
            "country": rows["country"],
            "deaths": rows["killed"],
        }
"""
ROWS = [
    {
        "Ref": ref,
        "Day": "2020-03-04",
        "Ship": ship,
        "Killed": n,
        "Country": "Somalia",
        "Longitude": 49,
        "Latitude": 6,
    }
    for ref, ship, n in [("A1", "tanker", 2), ("A2", "dhow", 3), ("A3", "yacht", 4)]
]


@pytest.fixture
def add_module(tmp_path, monkeypatch):
    def add(text):
        (tmp_path / "pirates.py").write_text(text)
        monkeypatch.setattr(sources, "__path__", [*sources.__path__, str(tmp_path)])

    yield add
    sys.modules.pop(f"{sources.__name__}.pirates", None)


def autogenerate_and_apply(db):
    add_record_tables(models := MetaData())
    with migrate.sqlalchemy_connection(db) as wrapped:
        options = {"include_name": lambda name, kind, _: kind != "table" or name == "pirates_record"}
        context = MigrationContext.configure(wrapped, opts=migrate.CONTEXT_OPTIONS | options)
        changes = produce_migrations(context, models).upgrade_ops.ops
        [create_table] = [change for change in changes if change.table_name == "pirates_record"]
        Operations(context).invoke(create_table)


def test_a_module_and_its_migration_give_a_reader_a_view_and_a_citation(db, database_url, add_module):
    add_module(MODULE)
    autogenerate_and_apply(db)
    connect(database_url).close()
    load_rows(db, sources.new_source("pirates", ships="tanker, dhow"), ROWS)

    assert rows_of(db, "SELECT ref, day, ship, ST_X(geom) FROM conflict.pirates ORDER BY 1") == [
        ("A1", date(2020, 3, 4), "tanker", 49),
        ("A2", date(2020, 3, 4), "dhow", 49),
    ]
    assert rows_of(db, "SELECT sum(killed) FROM conflict.pirates_as_of(1)") == [(5,)]
    assert rows_of(
        db, "SELECT source, gw_code, region, sum(deaths) FROM conflict.event GROUP BY 1, 2, 3"
    ) == [("pirates", 520, "Africa", 5)]
    comments = dict(
        rows_of(
            db,
            """SELECT attname, col_description(attrelid, attnum) FROM pg_attribute
               WHERE attrelid = 'conflict.pirates'::regclass""",
        )
    )
    assert comments["killed"] == "Crew killed." and all(comments.values())
    assert "Piracy register" in str(rows_of(db, "SELECT conflict.citation('pirates')"))
    with pytest.raises(UsageError, match="load pirates"):
        load_rows(db, sources.new_source("ged"), ROWS)


def test_its_command_and_config_entry_take_its_options(db, database_url, add_module, tmp_path):
    add_module(MODULE.replace('summary = "Attacks on ships."', ""))
    path = write_csv(tmp_path / "register.csv", ROWS)
    assert (
        "The kinds of ship to load." in CliRunner().invoke(build_app(), ["load", "pirates", "--help"]).output
    )
    words = ["load", "pirates", str(path), "--ships", "dhow,yacht", "--db", database_url]
    assert CliRunner().invoke(build_app(), words).exit_code == 0
    assert rows_of(db, "SELECT sum(deaths) FROM conflict.event") == [(7,)]

    config = tmp_path / "sources.toml"
    config.write_text('[[source]]\nkind = "pirates"\nfile = "register.csv"\nships = ["tanker"]')
    [entry] = read_config(config).sources
    with conflictgis.connect(database_url) as database:
        database.load(entry.kind, path, **entry.options)
    assert rows_of(db, "SELECT sum(deaths) FROM conflict.event") == [(2,)]


def test_without_columns_of_its_own_it_needs_no_migration(db, add_module):
    add_module(MODULE.replace('summary = "Attacks on ships."', ""))
    load_rows(db, sources.new_source("pirates"), ROWS)
    assert rows_of(db, "SELECT source, sum(deaths) FROM conflict.event GROUP BY 1") == [("pirates", 9)]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("gde", {}, "not a kind of source. Use one of: acled"),
        ("ged", {"cameo": "18"}, "`load ged` has no option --cameo"),
        ("events", {"source": None}, "`load events` needs --source"),
    ],
)
def test_mistaken_options(kind, options, message):
    with pytest.raises(UsageError, match=message):
        sources.new_source(kind, **options)
