"""The stored spillover flags."""

from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import STORE, Base, BigInt


class SpilloverFlag(Base):
    """A load deletes the flags of the locations that it revises or retires."""

    __tablename__ = "spillover_flag"
    __table_args__ = ({"schema": STORE},)

    location_id: Mapped[BigInt] = mapped_column(primary_key=True, autoincrement=False)
    is_spillover: Mapped[bool]
    is_spillover_located: Mapped[bool | None]
