"""Hot spots by unit and period."""

from datetime import date

from sqlalchemy import Identity
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import STORE, Base, BigInt
from conflictgis.db.tables.results import run_key


class Hotspot(Base):
    """`unit_id` is a gid where `is_cell`, else an area_id."""

    __tablename__ = "hotspot"
    __table_args__ = ({"schema": STORE},)

    hotspot_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    run_id: Mapped[int] = run_key()
    is_cell: Mapped[bool]
    unit_id: Mapped[BigInt]
    valid_from: Mapped[date]
    valid_to: Mapped[date]
    value: Mapped[float]
    value_around: Mapped[float]
    z: Mapped[float | None]
    p_value: Mapped[float]
    q_value: Mapped[float]
    kind: Mapped[str]
