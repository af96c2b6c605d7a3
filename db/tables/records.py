"""The publishers' own columns, one table per source, for every release."""

from sqlalchemy import BigInteger, Boolean, Column, Date, Double, Integer, MetaData, Table, Text

from conflictgis.db import layouts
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


def add_record_tables(metadata: MetaData) -> None:
    for layout in layouts.declared():
        Table(
            f"{layout.source}_record",
            metadata,
            Column("release_id", Integer, primary_key=True),
            Column("record_number", Integer, primary_key=True),
            *(Column(c.name, TYPES[c.kind]()) for c in layout.columns if isinstance(c, layouts.Column)),
            schema=STORE,
        )


add_record_tables(Base.metadata)
