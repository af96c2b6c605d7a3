"""Layers of points and lines, such as towns, clinics and roads."""

from datetime import datetime
from typing import Any

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import ForeignKey, func
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, Base, BigInt, Point, spatial_index


class FeatureLayer(Base):
    __tablename__ = "feature_layer"
    __table_args__ = ({"schema": PUBLIC},)

    layer: Mapped[str] = mapped_column(primary_key=True)
    file_name: Mapped[str]
    loaded_at: Mapped[datetime] = mapped_column(server_default=func.now())


class _Feature:
    feature_id: Mapped[BigInt] = mapped_column(primary_key=True, autoincrement=False, sort_order=-1)
    layer: Mapped[str] = mapped_column(ForeignKey(FeatureLayer.layer), index=True, sort_order=-1)
    code: Mapped[str] = mapped_column(sort_order=-1)
    name: Mapped[str | None] = mapped_column(sort_order=-1)
    properties: Mapped[dict[str, Any]] = mapped_column(sort_order=-1)


class PointFeature(_Feature, Base):
    __tablename__ = "point_feature"
    __table_args__ = (spatial_index(), {"schema": PUBLIC})

    geom: Mapped[Point]


class LineFeature(_Feature, Base):
    __tablename__ = "line_feature"
    __table_args__ = (spatial_index(), {"schema": PUBLIC})

    geom: Mapped[WKBElement] = mapped_column(Geometry("MULTILINESTRING", 4326, spatial_index=False))
