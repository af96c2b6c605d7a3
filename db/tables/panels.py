"""What panels keep ready."""

from typing import Any

from sqlalchemy import ForeignKey, Identity, Index
from sqlalchemy.dialects.postgresql import DATEMULTIRANGE
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, STORE, Base, BigInt, SmallInt


class CellCountry(Base):
    """The days on which a country of a level 0 layer holds more of a grid cell than any other."""

    __tablename__ = "cell_country"
    __table_args__ = (Index(None, "layer", "gid"), {"schema": STORE})

    cell_country_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    gid: Mapped[int]
    land_share: Mapped[float]
    gw_code: Mapped[SmallInt | None]
    layer: Mapped[str] = mapped_column(ForeignKey(f"{PUBLIC}.layer.layer", ondelete="CASCADE"))
    days: Mapped[Any] = mapped_column(DATEMULTIRANGE)
