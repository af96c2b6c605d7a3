"""Predicted risks of civil war onset."""

from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, Base, SmallInt
from conflictgis.db.tables.results import run_key


class OnsetPrediction(Base):
    __tablename__ = "onset_prediction"
    __table_args__ = ({"schema": PUBLIC},)

    run_id: Mapped[int] = run_key(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    code: Mapped[str] = mapped_column(primary_key=True)
    year: Mapped[SmallInt] = mapped_column(primary_key=True)
    gw_code: Mapped[SmallInt | None]
    risk: Mapped[float]
    is_onset: Mapped[bool | None]
