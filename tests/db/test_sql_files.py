"""Rules for the files in db/sql."""

import re
from importlib.resources import files
from pathlib import Path

FOLDER = Path(str(files("conflictgis.db") / "sql"))
CODE = {
    name: re.sub(r"--.*", "", (FOLDER / name).read_text("utf-8"))
    for name in (FOLDER / "order.txt").read_text().split()
}
DEFINED = r"(?:CREATE OR REPLACE \w+ |declare_type\(')(conflict(?:_store)?\.\w+)"


def test_the_order_lists_every_file():
    assert sorted(CODE) == sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.sql"))


def test_no_file_uses_a_later_one():
    defined_later = set(re.findall(DEFINED, "".join(CODE.values())))
    for name, code in CODE.items():
        defined_later -= set(re.findall(DEFINED, code))
        assert not defined_later & set(re.findall(r"conflict(?:_store)?\.\w+", code)), name


def test_only_migrations_alter_tables():
    altering = r"ALTER TABLE conflict(?!_store\.location ATTACH PARTITION)"
    assert [name for name, code in CODE.items() if re.search(altering, code)] == []


def test_analyses_read_events_through_selections():
    touching = {name for name, code in CODE.items() if re.search(r"\bis_current\b", code)}
    assert touching == {"selections/reading.sql", "releases/current.sql", "releases/staging.sql"}
