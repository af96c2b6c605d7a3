"""Grids and polygon layers, and the links from locations to them."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey, Identity, Index, PrimaryKeyConstraint, func
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import (
    PUBLIC,
    STORE,
    Base,
    BigInt,
    MultiPolygon,
    Polygon,
    SmallInt,
    spatial_index,
)


class PrioGrid(Base):
    __tablename__ = "priogrid"
    __table_args__ = (spatial_index(), {"schema": PUBLIC})

    gid: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    grid_row: Mapped[SmallInt]
    grid_col: Mapped[SmallInt]
    longitude: Mapped[float]
    latitude: Mapped[float]
    area_km2: Mapped[float]
    geom: Mapped[Polygon]


class H3Cell(Base):
    __tablename__ = "h3"
    __table_args__ = (spatial_index(), {"schema": PUBLIC})

    h3_id: Mapped[BigInt] = mapped_column(primary_key=True, autoincrement=False)
    h3_cell: Mapped[str] = mapped_column(unique=True)
    area_km2: Mapped[float]
    geom: Mapped[MultiPolygon]


class Layer(Base):
    __tablename__ = "layer"
    __table_args__ = ({"schema": PUBLIC},)

    layer: Mapped[str] = mapped_column(primary_key=True)
    level: Mapped[SmallInt | None]
    file_name: Mapped[str]
    sha256: Mapped[str]
    options: Mapped[dict[str, Any]]
    loaded_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Area(Base):
    __tablename__ = "area"
    __table_args__ = (Index(None, "layer", "code"), spatial_index(), {"schema": PUBLIC})

    area_id: Mapped[BigInt] = mapped_column(primary_key=True, autoincrement=False)
    layer: Mapped[str] = mapped_column(ForeignKey(Layer.layer))
    code: Mapped[str]
    name: Mapped[str | None]
    gw_code: Mapped[SmallInt | None]
    valid_from: Mapped[date | None]
    valid_to: Mapped[date | None]
    area_km2: Mapped[float]
    repair: Mapped[str | None]
    properties: Mapped[dict[str, Any]]
    geom: Mapped[MultiPolygon]


class AreaPiece(Base):
    """An area cut into small polygons, which make spatial joins fast however detailed its border."""

    __tablename__ = "area_piece"
    __table_args__ = (spatial_index(), {"schema": STORE})

    piece_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    area_id: Mapped[BigInt] = mapped_column(ForeignKey(Area.area_id, ondelete="CASCADE"), index=True)
    layer: Mapped[str]
    geom: Mapped[Polygon]


class Outline(Base):
    """Today's countries, roughly drawn and cut into pieces: all of them for the layer '', else what that layer lacks.

    The ids are negative, so no area's piece has one.
    """

    __tablename__ = "outline"
    __table_args__ = (spatial_index(), {"schema": STORE})

    piece_id: Mapped[BigInt] = mapped_column(Identity(increment=-1), primary_key=True)
    layer: Mapped[str]
    gw_code: Mapped[SmallInt | None]
    geom: Mapped[Polygon]


class LocationArea(Base):
    __tablename__ = "location_area"
    __table_args__ = ({"schema": PUBLIC},)

    location_id: Mapped[BigInt] = mapped_column(primary_key=True)
    area_id: Mapped[BigInt] = mapped_column(primary_key=True, index=True)
    distance_km: Mapped[float]
    is_precise_enough: Mapped[bool]
    layer: Mapped[str]
    method: Mapped[str]


class AreaLink(Base):
    """The links of every release's rows. location_area repeats those of the current ones."""

    __tablename__ = "area_link"
    __table_args__ = (
        PrimaryKeyConstraint("release_id", "layer", "location_id", "area_id"),
        {"schema": STORE},
    )

    location_id: Mapped[BigInt]
    area_id: Mapped[BigInt]
    distance_km: Mapped[float]
    release_id: Mapped[int]
    is_precise_enough: Mapped[bool]
    layer: Mapped[str]
    method: Mapped[str]
