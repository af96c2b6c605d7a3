"""The publishers' own columns, one table per source, for every release."""

from sqlalchemy import BigInteger, Boolean, Column, Date, Double, Integer, Table, Text

from conflictgis.db.layouts import LAYOUTS
from conflictgis.db.tables.base import STORE, Base

TYPES = {
    "bigint": BigInteger,
    "boolean": Boolean,
    "code": Text,
    "date": Date,
    "float": Double,
    "integer": Integer,
    "text": Text,
}

for _source, _layout in LAYOUTS.items():
    Table(
        f"{_source}_record",
        Base.metadata,
        Column("release_id", Integer, primary_key=True),
        Column("record_number", Integer, primary_key=True),
        *(Column(name, TYPES[kind]()) for name, kind in _layout.items()),
        schema=STORE,
    )
