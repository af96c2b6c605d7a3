"""Events of all sources and releases in one layout. The public views show the current rows."""

from datetime import date

from sqlalchemy import Index, Integer, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import STORE, Base, BigInt, Point, SmallInt, spatial_index
from conflictgis.db.tables.releases import release_key

CURRENT = text("is_current")


class Source(Base):
    """`revision` rises whenever the source's current state may have changed."""

    __tablename__ = "source"
    __table_args__ = ({"schema": STORE},)

    source: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int]
    # The releases that its current rows come from, the highest last.
    release_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer), server_default="{}")


class SourceChange(Base):
    """The start dates of the locations that came or went in one revision, for incremental refreshes."""

    __tablename__ = "source_change"
    __table_args__ = ({"schema": STORE},)

    source: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    first_date: Mapped[date]
    last_date: Mapped[date]


class Location(Base):
    """An event-location pair as one release has it. The `is_first` row of an event also stands for the event.

    Partitioned by source, so that a first load builds its indexes in bulk and still blocks no reader.
    """

    __tablename__ = "location"
    __table_args__ = (
        Index(None, "location_id", "source", unique=True, postgresql_where=CURRENT),
        Index(None, "event_id"),
        Index(None, "date_start", postgresql_where=CURRENT),
        Index(None, "dyad_id", postgresql_where=CURRENT),
        Index(None, "priogrid_gid", "event_date_end", "is_current"),
        Index(
            "location_long_event_idx",
            "priogrid_gid",
            "event_date_end",
            "event_date_start",
            postgresql_where=text("event_date_start < event_date_end"),
        ),
        Index(None, "source", postgresql_where=text("is_current AND is_centroid")),
        spatial_index(postgresql_where=CURRENT),
        {"schema": STORE, "postgresql_partition_by": "LIST (source)"},
    )

    # Fixed-width columns come first: PostgreSQL reads them without walking the row.
    release_id: Mapped[int] = mapped_column(primary_key=True)
    date_start: Mapped[date]
    location_id: Mapped[BigInt]
    event_id: Mapped[BigInt]
    longitude: Mapped[float]
    latitude: Mapped[float]
    is_current: Mapped[bool]
    is_first: Mapped[bool]
    is_centroid: Mapped[bool]
    geo_precision: Mapped[SmallInt]
    date_end: Mapped[date]
    priogrid_gid: Mapped[int]
    # Rows arrive in this order, which makes it the cheapest key to index.
    record_number: Mapped[int] = mapped_column(primary_key=True)
    event_date_start: Mapped[date]
    event_date_end: Mapped[date]
    n_locations: Mapped[int]
    event_deaths: Mapped[int | None]
    deaths_share: Mapped[float | None]
    dyad_id: Mapped[BigInt | None]
    conflict_id: Mapped[BigInt | None]
    gw_code: Mapped[SmallInt | None]
    type_of_violence: Mapped[SmallInt | None]
    date_precision: Mapped[SmallInt | None]
    source: Mapped[str] = mapped_column(primary_key=True)
    geom: Mapped[Point]
    h3_cell: Mapped[str]
    source_event_id: Mapped[str]
    region: Mapped[str | None]
    country: Mapped[str | None]
    event_type: Mapped[str | None]
    actor_1: Mapped[str | None]
    actor_2: Mapped[str | None]
    event_deaths_low: Mapped[int | None]
    event_deaths_high: Mapped[int | None]
    event_deaths_civilians: Mapped[int | None]
    lineup_id: Mapped[int | None]


class DyadVersion(Base):
    __tablename__ = "dyad"
    __table_args__ = ({"schema": STORE},)

    release_id: Mapped[int] = release_key()
    dyad_id: Mapped[BigInt] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    conflict_id: Mapped[BigInt | None]
    conflict_name: Mapped[str | None]
    type_of_violence: Mapped[SmallInt | None]
    is_placeholder: Mapped[bool]
