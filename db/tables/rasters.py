"""Rasters of counts, such as population, kept so that SQL can sum them over any polygon."""

from datetime import datetime

from sqlalchemy import ARRAY, REAL, ForeignKey, Identity, func
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import STORE, Base, SmallInt


class Raster(Base):
    """A file's cells, in degrees from its north-western corner. The files of a variable and year do not overlap."""

    __tablename__ = "raster"
    __table_args__ = ({"schema": STORE},)

    raster_id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    variable: Mapped[str]
    year: Mapped[SmallInt | None]
    file_name: Mapped[str]
    sha256: Mapped[str]
    west: Mapped[float]
    north: Mapped[float]
    cell_width: Mapped[float]
    cell_height: Mapped[float]
    n_columns: Mapped[int]
    n_lines: Mapped[int]
    loaded_at: Mapped[datetime] = mapped_column(server_default=func.now())


class RasterStrip(Base):
    """128 cells of a line as running totals from 0: of their values, and of the cells that have one.

    `sum_before` and `known_before` are those totals for the line up to the strip. Strips without data are left out.
    """

    __tablename__ = "raster_strip"
    __table_args__ = ({"schema": STORE},)

    raster_id: Mapped[int] = mapped_column(ForeignKey(Raster.raster_id, ondelete="CASCADE"), primary_key=True)
    line: Mapped[int] = mapped_column(primary_key=True)
    first_column: Mapped[int] = mapped_column(primary_key=True)
    known_before: Mapped[int]
    sum_before: Mapped[float]
    sums: Mapped[list[float]] = mapped_column(ARRAY(REAL))
    known: Mapped[bytes]
