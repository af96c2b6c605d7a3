"""Zone fits, their groups, models and polygons, and the default fit's overlays."""

from datetime import date

from sqlalchemy import REAL, Double, ForeignKey, Identity, Index, Integer, UniqueConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, STORE, Base, BigInt, MultiPolygon, SmallInt, spatial_index
from conflictgis.db.tables.jobs import Run


class ZoneFit(Base):
    __tablename__ = "zone_fit"
    __table_args__ = ({"schema": PUBLIC},)

    fit_id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    source: Mapped[str]
    grouping: Mapped[str]
    step: Mapped[str]
    method: Mapped[str]
    preset: Mapped[str]
    weights: Mapped[str]
    max_precision: Mapped[SmallInt]
    min_events: Mapped[int]
    replicates: Mapped[int]
    seed: Mapped[BigInt]
    trailing_days: Mapped[int | None]
    layer: Mapped[str | None]
    run_id: Mapped[int] = mapped_column(ForeignKey(Run.run_id))
    dating: Mapped[str | None]
    km: Mapped[float | None]


class ZoneGroup(Base):
    __tablename__ = "zone_group"
    __table_args__ = (
        UniqueConstraint("fit_id", "group_key"),
        Index(None, "dyad_id", "fit_id"),
        {"schema": PUBLIC},
    )

    group_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    fit_id: Mapped[int] = mapped_column(ForeignKey(ZoneFit.fit_id, ondelete="CASCADE"))
    group_key: Mapped[str]
    group_name: Mapped[str | None]
    dyad_id: Mapped[BigInt | None]
    n_events: Mapped[int]
    n_imprecise: Mapped[int]
    outcome: Mapped[str]
    message: Mapped[str | None]
    fingerprint: Mapped[str]
    dated_from: Mapped[date | None]


class ZoneModel(Base):
    """A smoothed fit's support vectors in kernel lengths. The zone is where sum(coefficient * exp(-d²)) >= 1."""

    __tablename__ = "zone_model"
    __table_args__ = ({"schema": STORE},)

    group_id: Mapped[int] = mapped_column(
        ForeignKey(ZoneGroup.group_id, ondelete="CASCADE"), primary_key=True
    )
    first_date: Mapped[date]
    last_date: Mapped[date]
    length_km: Mapped[float | None]
    length_longitude: Mapped[float | None]
    length_latitude: Mapped[float | None]
    length_days: Mapped[float]
    x: Mapped[list[float]] = mapped_column(ARRAY(Double))
    y: Mapped[list[float]] = mapped_column(ARRAY(Double))
    z: Mapped[list[float]] = mapped_column(ARRAY(Double))
    t: Mapped[list[float]] = mapped_column(ARRAY(Double))
    coefficient: Mapped[list[float]] = mapped_column(ARRAY(Double))


class ZoneYear(Base):
    """A year of a group's dated zones, or for year 0 its static zone, with a hash of what they were made from.

    The arrays are for in_zone: the events that count in the year, in order of node, and each day's scale.
    """

    __tablename__ = "zone_year"
    __table_args__ = ({"schema": STORE},)

    group_id: Mapped[int] = mapped_column(
        ForeignKey(ZoneGroup.group_id, ondelete="CASCADE"), primary_key=True
    )
    year: Mapped[int] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    nodes: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    days: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    weights: Mapped[list[float] | None] = mapped_column(ARRAY(REAL))
    scales: Mapped[list[float] | None] = mapped_column(ARRAY(REAL))
    length_km: Mapped[float]


class ZonePolygon(Base):
    __tablename__ = "zone_polygon"
    __table_args__ = (
        Index(None, "group_id", "bound", "valid_from"),
        Index(None, "fit_id", "valid_from"),
        spatial_index(),
        {"schema": STORE},
    )

    fitted_zone_id: Mapped[BigInt] = mapped_column(primary_key=True, autoincrement=False)
    fit_id: Mapped[int]
    group_id: Mapped[int] = mapped_column(ForeignKey(ZoneGroup.group_id, ondelete="CASCADE"))
    valid_from: Mapped[date | None]
    valid_to: Mapped[date | None]
    area_km2: Mapped[float]
    gamma: Mapped[float | None]
    nu: Mapped[float | None]
    n_events: Mapped[int]
    bound: Mapped[str]
    geom: Mapped[MultiPolygon]


class ZonePrioGrid(Base):
    __tablename__ = "zone_priogrid"
    __table_args__ = ({"schema": PUBLIC},)

    zone_id: Mapped[BigInt] = mapped_column(primary_key=True)
    gid: Mapped[int] = mapped_column(primary_key=True, index=True)
    area_km2: Mapped[float | None]
    share: Mapped[float | None]


class ZoneArea(Base):
    __tablename__ = "zone_area"
    __table_args__ = ({"schema": PUBLIC},)

    zone_id: Mapped[BigInt] = mapped_column(primary_key=True)
    area_id: Mapped[BigInt] = mapped_column(
        ForeignKey("conflict.area.area_id", ondelete="CASCADE"), primary_key=True, index=True
    )
    layer: Mapped[str]
    area_km2: Mapped[float | None]
    share: Mapped[float | None]


class OverlaidZone(Base):
    """A zone whose stored overlays are up to date, with the grid ('') or with a layer as it was loaded."""

    __tablename__ = "overlaid_zone"
    __table_args__ = ({"schema": STORE},)

    zone_id: Mapped[BigInt] = mapped_column(primary_key=True)
    layer: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
