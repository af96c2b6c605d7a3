"""SQLAlchemy classes for the public tables and views. Use them in `Database.session`."""

from datetime import date

from sqlalchemy import ForeignKey, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from conflictgis.db.tables.base import PUBLIC, Base, BigInt, Point, SmallInt
from conflictgis.db.tables.countries import Country, Indicator
from conflictgis.db.tables.jobs import Run
from conflictgis.db.tables.places import Area, LocationArea, PrioGrid
from conflictgis.db.tables.releases import Release
from conflictgis.db.tables.results import Estimate, Score

__all__ = [
    "Actor",
    "Area",
    "Country",
    "Dyad",
    "Estimate",
    "Event",
    "EventActor",
    "EventLocation",
    "Indicator",
    "LocationArea",
    "PrioGrid",
    "Release",
    "Run",
    "Score",
]


class View(DeclarativeBase):
    """Apart from the tables' metadata, so that migrations do not see the views."""

    metadata = MetaData(schema=PUBLIC)
    type_annotation_map = Base.type_annotation_map


class Dyad(View):
    __tablename__ = "dyad"

    dyad_id: Mapped[BigInt] = mapped_column(primary_key=True)
    source: Mapped[str]
    name: Mapped[str | None]
    conflict_id: Mapped[BigInt | None]
    conflict_name: Mapped[str | None]
    type_of_violence: Mapped[SmallInt | None]
    is_placeholder: Mapped[bool]


class Actor(View):
    __tablename__ = "actor"

    actor_id: Mapped[BigInt] = mapped_column(primary_key=True)
    source: Mapped[str]
    name: Mapped[str]
    kind: Mapped[str]


class _EventColumns:
    source: Mapped[str]
    source_event_id: Mapped[str]
    release_id: Mapped[int]
    date_start: Mapped[date]
    date_end: Mapped[date]
    date_precision: Mapped[SmallInt | None]
    region: Mapped[str | None]
    country: Mapped[str | None]
    gw_code: Mapped[SmallInt | None]
    event_type: Mapped[str | None]
    type_of_violence: Mapped[SmallInt | None]
    dyad_id: Mapped[BigInt | None] = mapped_column(ForeignKey(Dyad.dyad_id))
    conflict_id: Mapped[BigInt | None]
    actor_1: Mapped[str | None]
    actor_2: Mapped[str | None]


class Event(_EventColumns, View):
    __tablename__ = "event"

    event_id: Mapped[BigInt] = mapped_column(primary_key=True)
    is_candidate: Mapped[bool]
    n_locations: Mapped[int]
    deaths: Mapped[int | None]

    dyad: Mapped[Dyad | None] = relationship(viewonly=True)
    locations: Mapped[list[EventLocation]] = relationship(viewonly=True)
    actors: Mapped[list[EventActor]] = relationship(viewonly=True)


class EventActor(View):
    __tablename__ = "event_actor"

    event_id: Mapped[BigInt] = mapped_column(ForeignKey(Event.event_id), primary_key=True)
    source: Mapped[str]
    actor_id: Mapped[BigInt] = mapped_column(ForeignKey(Actor.actor_id), primary_key=True)
    name: Mapped[str]
    kind: Mapped[str]
    side: Mapped[SmallInt] = mapped_column(primary_key=True)
    role: Mapped[str]


class EventLocation(_EventColumns, View):
    __tablename__ = "event_location"

    location_id: Mapped[BigInt] = mapped_column(primary_key=True)
    event_id: Mapped[BigInt] = mapped_column(ForeignKey(Event.event_id))
    valid_to: Mapped[date]
    longitude: Mapped[float]
    latitude: Mapped[float]
    geo_precision: Mapped[SmallInt]
    is_centroid: Mapped[bool]
    priogrid_gid: Mapped[int]
    h3_cell: Mapped[str]
    deaths_share: Mapped[float | None]
    geom: Mapped[Point]

    event: Mapped[Event] = relationship(viewonly=True)
