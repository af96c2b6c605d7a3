"""What all tables share."""

from datetime import date, datetime
from typing import Annotated, Any, ClassVar, NewType

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import BigInteger, Date, DateTime, Double, Index, MetaData, SmallInteger, Text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, mapped_column

PUBLIC = "conflict"
STORE = "conflict_store"

BigInt = NewType("BigInt", int)
SmallInt = NewType("SmallInt", int)
Point = Annotated[WKBElement, mapped_column(Geometry("POINT", 4326, spatial_index=False))]
Polygon = Annotated[WKBElement, mapped_column(Geometry("POLYGON", 4326, spatial_index=False))]
MultiPolygon = Annotated[WKBElement, mapped_column(Geometry("MULTIPOLYGON", 4326, spatial_index=False))]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_name)s_key",
            "ix": "%(table_name)s_%(column_0_name)s_idx",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        BigInt: BigInteger,
        SmallInt: SmallInteger,
        date: Date,
        datetime: DateTime(timezone=True),
        dict[str, Any]: JSONB,
        float: Double,
        str: Text,
    }


def spatial_index(**options: Any) -> Index:
    return Index(None, "geom", postgresql_using="gist", **options)
