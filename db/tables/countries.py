"""The country crosswalk, which db/sql/common/countries.sql fills, and variables of countries, cells and areas."""

from datetime import date, datetime

from sqlalchemy import Computed, Index, func
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, Base, SmallInt


class Country(Base):
    __tablename__ = "country"
    __table_args__ = ({"schema": PUBLIC},)

    country_id: Mapped[int] = mapped_column(
        Computed("gw_code::integer * 1000 + coalesce(cow_code, 0)", persisted=True), primary_key=True
    )
    gw_code: Mapped[SmallInt]
    name: Mapped[str]
    cow_code: Mapped[SmallInt | None]
    iso3: Mapped[str | None]
    iso_numeric: Mapped[SmallInt | None]
    first_year: Mapped[SmallInt | None]
    last_year: Mapped[SmallInt | None]
    valid_from: Mapped[date | None]
    valid_to: Mapped[date | None]


class Indicator(Base):
    __tablename__ = "indicator"
    __table_args__ = (
        Index(None, "layer", "variable", "code", "year", unique=True, postgresql_nulls_not_distinct=True),
        {"schema": PUBLIC},
    )

    layer: Mapped[str]
    code: Mapped[str]
    year: Mapped[SmallInt | None]
    variable: Mapped[str]
    value: Mapped[float | None]
    label: Mapped[str | None]
    gw_code: Mapped[SmallInt | None]

    # A static variable has no year, so the table cannot have this primary key itself.
    __mapper_args__ = {"primary_key": ["layer", "variable", "code", "year"]}  # noqa: RUF012


class IndicatorVariable(Base):
    __tablename__ = "indicator_variable"
    __table_args__ = ({"schema": PUBLIC},)

    layer: Mapped[str] = mapped_column(primary_key=True)
    variable: Mapped[str] = mapped_column(primary_key=True)
    file_name: Mapped[str]
    loaded_at: Mapped[datetime] = mapped_column(server_default=func.now())
    stat: Mapped[str | None]
